#include "record/log/branch_log.h"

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

std::shared_ptr<const ProcessCode> BranchLog::DescribeCode(ThreadId thread,
                                                           const Regions& regions) {
  ProcessCode code{std::string(Split(ReadProcFile(thread.pid, "comm"), '\n')[0]), {}};
  for (const MemoryRegion& region : regions) {
    if (!region.executable || IsKernelAddress(region.addresses.begin)) continue;
    code.mappings.push_back({region.addresses.begin, region.addresses.size(), region.offset,
                             region.path.empty() ? "//anon" : region.path,
                             BuildIdOf(thread.tid, region)});
  }
  std::shared_ptr<const ProcessCode> shared = described_[thread.pid].lock();
  if (shared == nullptr || *shared != code) {
    described_[thread.pid] = shared = std::make_shared<const ProcessCode>(std::move(code));
  }
  return shared;
}

void BranchLog::UseCode(pid_t pid, const std::shared_ptr<const ProcessCode>& code) {
  std::shared_ptr<const ProcessCode>& known = written_[pid];
  if (code == known || code->mappings.empty()) return;
  const auto has = [](const ProcessCode& where, const PerfDataWriter::Mapping& mapping) {
    const auto found = std::ranges::lower_bound(where.mappings, mapping.start, {},
                                                &PerfDataWriter::Mapping::start);
    return found != where.mappings.end() && *found == mapping;
  };
  // The lowest mapping is the program itself.
  const bool is_new_image = known == nullptr || !has(*code, known->mappings.front());
  if (is_new_image) writer_.AddExec(pid, code->name);
  for (const PerfDataWriter::Mapping& mapping : code->mappings) {
    if (is_new_image || !has(*known, mapping)) writer_.AddMapping(pid, mapping);
  }
  known = code;
}

void BranchLog::AddStack(ThreadId thread, std::chrono::steady_clock::time_point time,
                         const BranchStack& stack) {
  const RawBranch& newest = stack.branches.back();
  PerfDataWriter::Sample sample{static_cast<uint32_t>(thread.pid),
                                static_cast<uint32_t>(thread.tid),
                                IsKernelAddress(newest.to) ? newest.from : newest.to,
                                {stack.branches.rbegin(), stack.branches.rend()},
                                stack.callers};
  if (call_graph_) sample.call_chain.insert(sample.call_chain.begin(), sample.ip);
  writer_.AdvanceTime(std::chrono::nanoseconds(time.time_since_epoch()).count());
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
