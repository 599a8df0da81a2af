// Records a program's branches in software, on a machine with no branch hardware.

#ifndef FDO_RECORD_RECORDER_H_
#define FDO_RECORD_RECORDER_H_

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"

namespace fdo {

struct RecordOptions {
  std::vector<std::string> command;
  std::string output;
  bool call_graph = false;
  bool every_branch = false;
  std::optional<double> overhead;  // As a fraction of the program's time.

  // With no command, one of these names what to attach to.
  std::vector<int> pids = {};
  std::string cgroup = {};

  std::optional<std::chrono::nanoseconds> max_pause = {};
  std::chrono::nanoseconds delay{0};
  std::optional<std::chrono::nanoseconds> duration = {};
  std::optional<std::chrono::nanoseconds> switch_output = {};  // The length of each recording.
  bool allow_eintr = false;
};

// Runs the command, or attaches, and writes the recording. It returns in a child of the calling
// process; once that child has exited with status 0, the calling process ends as the command did.
void RecordBranches(const RecordOptions& options, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_RECORD_RECORDER_H_
