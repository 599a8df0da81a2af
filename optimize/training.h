// Recording the training command.

#ifndef FDO_OPTIMIZE_TRAINING_H_
#define FDO_OPTIMIZE_TRAINING_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "optimize/shell.h"
#include "optimize/workspace.h"

namespace fdo {

enum class Recorder : uint8_t { kHardware, kSoftware, kTimer };

// The value of --recorder. "auto" is the best that the machine has.
Recorder ChooseRecorder(std::string_view name);

struct TrainingOptions {
  std::string command;
  Recorder recorder = Recorder::kSoftware;
  double seconds = 0;  // A shorter command is repeated for this long.
  int jobs = 1;
  ServiceCommands service = {};
};

// The start of a command that records what follows it into `output`.
std::string RecordCommand(Recorder recorder, bool call_chains, const std::string& output);

// Runs the command on `build` until that has enough samples, and returns the recordings.
std::vector<std::string> Train(Workspace& workspace, const Build& build, bool call_chains,
                               const TrainingOptions& options);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_TRAINING_H_
