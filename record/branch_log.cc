#include "record/branch_log.h"

#include <algorithm>

#include "base/error.h"
#include "base/mapped_file.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

std::vector<std::string> WithToolName(std::vector<std::string> command) {
  command.insert(command.begin(), {"record_branches", "--"});
  return command;
}

}  // namespace

BranchLog::BranchLog(const std::string& path, const std::vector<std::string>& command,
                     bool call_graph)
    : writer_(path, {.call_chains = call_graph, .command_line = WithToolName(command)}),
      call_graph_(call_graph) {}

void BranchLog::NoteRegions(ThreadId thread, const std::vector<MemoryRegion>& regions) {
  std::vector<PerfDataWriter::Mapping> now;
  for (const MemoryRegion& region : regions) {
    if (!region.executable || IsKernelAddress(region.addresses.begin)) continue;
    now.push_back({region.addresses.begin, region.addresses.size(), region.offset,
                   region.path.empty() ? "//anon" : region.path, BuildIdOf(thread.tid, region)});
  }
  std::vector<PerfDataWriter::Mapping>& known = mappings_[thread.pid];
  if (now.empty() || now == known) return;
  // perf has no record for an unmapping. An exec clears them all, and also names the process.
  const auto remains = [&](const auto& mapping) { return std::ranges::count(now, mapping) != 0; };
  if (known.empty() || !remains(known.front())) {
    writer_.AddExec(thread.pid, Split(ReadProcFile(thread.pid, "comm"), '\n')[0]);
    known.clear();
  }
  for (const PerfDataWriter::Mapping& mapping : now) {
    if (std::ranges::count(known, mapping) == 0) writer_.AddMapping(thread.pid, mapping);
  }
  known = std::move(now);
}

void BranchLog::AddStack(ThreadId thread, std::vector<RawBranch> oldest_first,
                         const CallStack& callers) {
  std::ranges::reverse(oldest_first);
  PerfDataWriter::Sample sample{static_cast<uint32_t>(thread.pid),
                                static_cast<uint32_t>(thread.tid), 0, std::move(oldest_first)};
  const RawBranch& newest = sample.branches.front();
  sample.ip = IsKernelAddress(newest.to) ? newest.from : newest.to;
  if (call_graph_) sample.call_chain = callers.ChainFrom(sample.ip);
  writer_.AdvanceTime(
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
  writer_.AddSample(sample);
  ++stacks_;
}

const std::string& BranchLog::BuildIdOf(pid_t tid, const MemoryRegion& region) {
  const auto [entry, is_new] = build_ids_.try_emplace({region.path, region.inode});
  if (!is_new || !region.path.starts_with('/')) return entry->second;
  // The process may have another root directory than ours.
  for (const std::string& path : {region.path, StrCat("/proc/", tid, "/root", region.path)}) {
    if (!IsRegularFile(path)) continue;
    try {
      return entry->second = ElfFile(path).build_id();
    } catch (const Error&) {
      break;  // Code need not come from an ELF file.
    }
  }
  return entry->second;
}

}  // namespace fdo
