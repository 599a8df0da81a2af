// Running other programs, and writing text for a shell.

#ifndef FDO_OPTIMIZE_SHELL_H_
#define FDO_OPTIMIZE_SHELL_H_

#include <string>
#include <string_view>
#include <vector>

#include "base/shell_quote.h"

namespace fdo {

// The first of `names` that is on PATH, or empty.
std::string FindProgram(const std::vector<std::string>& names);

// Thrown after SIGINT, SIGTERM or SIGHUP. It is no Error, so that nothing takes it for a failure of
// the step that was running.
struct Interrupted {};

// From now on those signals end the running command, and make RunShell throw Interrupted.
void CatchInterruptions();

struct Outcome {
  std::string failure;  // "exit status 3", for example. Empty on success.
  double wall_seconds = 0;
  double cpu_seconds = 0;
};

struct Streams {
  std::string log;          // Takes standard error,
  std::string output = {};  // and standard output too unless this is given.
};

// Runs `command` with /bin/sh, with nothing on standard input. A limit of 0 is none.
Outcome RunShell(const std::string& command, const Streams& streams, unsigned limit_seconds = 0);

// The end of a log, to follow a message: each line is indented and has a newline before it.
std::string LogTail(const std::string& log);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_SHELL_H_
