#include "record/log/branch_log.h"

#include <algorithm>

#include "base/text.h"
#include "record/log/mapped_build_id.h"
#include "record/log/seen_values.h"

namespace fdo {
namespace {

std::vector<std::string> WithToolName(std::vector<std::string> command) {
  command.insert(command.begin(), {"record_branches", "--"});
  return command;
}

// The build id that `earlier` has for the same file in the same place.
const std::string* KnownBuildId(const ProcessCode* earlier, const MemoryRegion& region) {
  if (earlier == nullptr) return nullptr;
  const auto found = std::ranges::lower_bound(earlier->mappings, region.addresses.begin, {},
                                              &PerfDataWriter::Mapping::start);
  const bool same = found != earlier->mappings.end() && found->start == region.addresses.begin &&
                    found->path == region.path &&
                    earlier->inodes[found - earlier->mappings.begin()] == region.inode;
  return same ? &found->build_id : nullptr;
}

}  // namespace

BranchLog::BranchLog(const std::string& path, const std::vector<std::string>& command,
                     bool call_graph)
    : path_(path),
      writer_(path,
              {.call_chains = call_graph, .values = true, .command_line = WithToolName(command)}),
      call_graph_(call_graph) {}

std::shared_ptr<const ProcessCode> BranchLog::DescribeCode(ThreadId thread,
                                                           const Regions& regions) {
  ProcessCode code{std::string(Split(ReadProcFile(thread.pid, "comm"), '\n')[0]), {}};
  if (described_.size() >= prune_at_) {
    std::erase_if(described_, [](const auto& entry) { return entry.second.expired(); });
    prune_at_ = std::max(prune_at_, 2 * described_.size());
  }
  std::shared_ptr<const ProcessCode> shared = described_[thread.pid].lock();
  for (const MemoryRegion& region : regions) {
    if (!region.executable || IsKernelAddress(region.addresses.begin)) continue;
    const std::string* known = KnownBuildId(shared.get(), region);
    code.mappings.push_back(
        {region.addresses.begin, region.addresses.size(), region.offset,
         region.path.empty() ? "//anon" : region.path,
         known != nullptr ? *known : MappedBuildId(thread.tid, regions, region)});
    code.inodes.push_back(region.inode);
    const PerfDataWriter::Mapping& mapping = code.mappings.back();
    const auto [slots, is_new] =
        size_slots_.try_emplace({mapping.path + mapping.build_id, region.inode, mapping.offset});
    if (is_new) slots->second = FindSizeSlots(thread.tid, mapping);
    for (const uint64_t distance : slots->second)
      code.size_slots.push_back(mapping.start + distance);
  }
  std::ranges::sort(code.size_slots);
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
                                stack.callers,
                                stack.values};
  if (call_graph_) sample.call_chain.insert(sample.call_chain.begin(), sample.ip);
  writer_.AdvanceTime(std::chrono::nanoseconds(time.time_since_epoch()).count());
  writer_.AddSample(sample);
  ++stacks_;
  branches_ += stack.branches.size();
}

void BranchLog::Finish(uint64_t bursts, Duration work, std::optional<double> speed) {
  const uint64_t period = work.count() / std::max<uint64_t>(stacks_, 1);
  // A period of 1 would mean that it is unknown.
  writer_.Finish(
      {{bursts, std::max<uint64_t>(period, 2), static_cast<uint32_t>(speed.value_or(0) * 1e6)}});
}

}  // namespace fdo
