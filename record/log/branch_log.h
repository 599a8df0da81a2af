// The recording that is being written: branch stacks, and the mappings that explain them.

#ifndef FDO_RECORD_LOG_BRANCH_LOG_H_
#define FDO_RECORD_LOG_BRANCH_LOG_H_

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "perf/perf_data_writer.h"
#include "record/process/proc.h"

namespace fdo {

// The code that a process had mapped at some moment.
struct ProcessCode {
  std::string name;
  std::vector<PerfDataWriter::Mapping> mappings;

  friend bool operator==(const ProcessCode&, const ProcessCode&) = default;
};

struct BranchStack {
  std::vector<RawBranch> branches;           // Oldest first.
  std::vector<RuntimeAddress> callers = {};  // After the newest branch; innermost first.
};

class BranchLog {
 public:
  BranchLog(const std::string& path, const std::vector<std::string>& command, bool call_graph);

  bool wants_call_chains() const { return call_graph_; }
  uint64_t stacks() const { return stacks_; }

  // Call it while the process lives, as its files may be gone later.
  std::shared_ptr<const ProcessCode> DescribeCode(ThreadId thread, const Regions& regions);

  // Sets the code that the process's following stacks ran in.
  void UseCode(pid_t pid, const std::shared_ptr<const ProcessCode>& code);

  void AddStack(ThreadId thread, std::chrono::steady_clock::time_point time,
                const BranchStack& stack);

  void Finish() { writer_.Finish(); }

 private:
  const std::string& BuildIdOf(pid_t tid, const MemoryRegion& region);

  PerfDataWriter writer_;
  bool call_graph_;
  uint64_t stacks_ = 0;
  std::unordered_map<pid_t, std::weak_ptr<const ProcessCode>> described_;
  std::unordered_map<pid_t, std::shared_ptr<const ProcessCode>> written_;
  std::map<std::pair<std::string, uint64_t>, std::string> build_ids_;  // By path and inode.
};

}  // namespace fdo

#endif  // FDO_RECORD_LOG_BRANCH_LOG_H_
