#ifndef FDO_SAMPLES_READ_OPTIONS_H_
#define FDO_SAMPLES_READ_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fdo {

// Which recordings to read, and which of their samples.
struct ReadOptions {
  std::vector<std::string> paths;    // Files, directories of them, or "-".
  std::optional<bool> use_branches;  // Unset: branch stacks if there are usable ones.
  std::string event;                 // Empty: the one with branch stacks, else the most sampled.
  std::vector<uint32_t> pids;        // Empty: every process.
  std::string profiled_binary_name;  // The name that the binary ran under.
  bool ignore_build_id = false;
  bool each_recording_once = false;  // Skip one that an earlier input holds already.
  int jobs = 1;
};

}  // namespace fdo

#endif  // FDO_SAMPLES_READ_OPTIONS_H_
