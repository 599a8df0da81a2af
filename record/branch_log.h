// The recording that is being written: branch stacks, and the mappings that explain them.

#ifndef FDO_RECORD_BRANCH_LOG_H_
#define FDO_RECORD_BRANCH_LOG_H_

#include <chrono>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "perf/perf_data_writer.h"
#include "record/call_stack.h"
#include "record/proc.h"

namespace fdo {

class BranchLog {
 public:
  BranchLog(const std::string& path, const std::vector<std::string>& command, bool call_graph);

  bool wants_call_chains() const { return call_graph_; }
  uint64_t stacks() const { return stacks_; }

  // Writes what is new among the process's mappings of code.
  void NoteRegions(ThreadId thread, const std::vector<MemoryRegion>& regions);

  // `callers` are those after the newest branch.
  void AddStack(ThreadId thread, std::vector<RawBranch> oldest_first, const CallStack& callers);

  void Finish() { writer_.Finish(); }

 private:
  const std::string& BuildIdOf(pid_t tid, const MemoryRegion& region);

  PerfDataWriter writer_;
  bool call_graph_;
  uint64_t stacks_ = 0;
  std::unordered_map<pid_t, std::vector<PerfDataWriter::Mapping>> mappings_;
  std::map<std::pair<std::string, uint64_t>, std::string> build_ids_;  // By path and inode.
};

}  // namespace fdo

#endif  // FDO_RECORD_BRANCH_LOG_H_
