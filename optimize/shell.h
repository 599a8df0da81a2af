// Running other programs, and writing text for a shell.

#ifndef FDO_OPTIMIZE_SHELL_H_
#define FDO_OPTIMIZE_SHELL_H_

#include <sys/resource.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shell_quote.h"

namespace fdo {

// The first of `names` that is on PATH, or empty.
std::string FindProgram(const std::vector<std::string>& names);

// The path of a file that comes with this program, in the build or as installed.
std::string FindCompanion(const std::string& name);

// Thrown after a signal that asks us to end. It is no Error, so that nothing takes it for a failure
// of the step that was running.
struct Interrupted {};

// From now on those signals end the running command, and make RunShell throw Interrupted.
void CatchInterruptions();

struct Outcome {
  std::string failure;  // "exit status 3", for example. Empty on success.
  double wall_seconds = 0;
  double cpu_seconds = 0;
};

// Commands that go before and after a build's work. Both are empty, or neither.
struct ServiceCommands {
  std::string start;
  std::string stop;
};

struct Streams {
  std::string log;          // Takes standard error (if empty, both stay ours),
  std::string output = {};  // and standard output too unless this is given.
};

// For tidying up, which has to run after an interruption too. Another one ends it.
Outcome RunEvenIfInterrupted(const std::string& command, const Streams& streams);

// Runs `command` with /bin/sh, with nothing on standard input. A limit of 0 is none.
Outcome RunShell(const std::string& command, const Streams& streams, unsigned limit_seconds = 0);

// The same for `work`, in a copy of this process.
Outcome RunForked(const std::function<void()>& work, unsigned limit_seconds);

double CpuSeconds(const rusage& usage);

// While one exists, the processes that commands leave behind, such as daemons, become ours.
class Orphans {
 public:
  Orphans();
  Orphans(const Orphans&) = delete;
  Orphans& operator=(const Orphans&) = delete;
  ~Orphans();

  // Their CPU time, or nothing if one has not ended within a second.
  static std::optional<double> WaitForAll();
};

// The end of a log, to follow a message: each line is indented and has a newline before it.
std::string LogTail(const std::string& log);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_SHELL_H_
