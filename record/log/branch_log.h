// The recording that is being written: branch stacks, and the mappings that explain them.

#ifndef FDO_RECORD_LOG_BRANCH_LOG_H_
#define FDO_RECORD_LOG_BRANCH_LOG_H_

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "perf/perf_data_writer.h"
#include "record/process/memory.h"
#include "record/process/proc.h"

namespace fdo {

// The code that a process had mapped at some moment.
struct ProcessCode {
  std::string name;
  std::vector<PerfDataWriter::Mapping> mappings;
  std::vector<uint64_t> inodes = {};            // Of each mapping's file.
  std::vector<RuntimeAddress> size_slots = {};  // Sorted; see FindSizeSlots.

  friend bool operator==(const ProcessCode&, const ProcessCode&) = default;
};

struct BranchStack {
  std::vector<RawBranch> branches;           // Oldest first.
  std::vector<RuntimeAddress> callers = {};  // After the newest branch; innermost first.
  std::vector<RawValue> values = {};
};

class BranchLog {
 public:
  BranchLog(const std::string& path, const std::vector<std::string>& command, bool call_graph);

  bool wants_call_chains() const { return call_graph_; }
  const std::string& path() const { return path_; }
  uint64_t stacks() const { return stacks_; }
  uint64_t branches() const { return branches_; }

  // Call it while the process lives, as its files may be gone later.
  std::shared_ptr<const ProcessCode> DescribeCode(ThreadId thread, const Regions& regions);

  // Sets the code that the process's following stacks ran in.
  void UseCode(pid_t pid, const std::shared_ptr<const ProcessCode>& code);

  void AddStack(ThreadId thread, std::chrono::steady_clock::time_point time,
                const BranchStack& stack);

  void Finish() { writer_.Finish(); }

  // For stacks that were drawn from `bursts` samples of so much CPU time. `speed` is in taken
  // branches a nanosecond.
  void Finish(uint64_t bursts, Duration work, std::optional<double> speed);

 private:
  std::string path_;
  PerfDataWriter writer_;
  bool call_graph_;
  uint64_t stacks_ = 0;
  uint64_t branches_ = 0;
  size_t prune_at_ = 1024;
  std::unordered_map<pid_t, std::weak_ptr<const ProcessCode>> described_;
  std::unordered_map<pid_t, std::shared_ptr<const ProcessCode>> written_;
  // By the file's path and build id, its inode, and the offset that is mapped.
  std::map<std::tuple<std::string, uint64_t, FileOffset>, std::vector<uint64_t>> size_slots_;
};

}  // namespace fdo

#endif  // FDO_RECORD_LOG_BRANCH_LOG_H_
