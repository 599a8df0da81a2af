#include "code/execution_counts.h"

#include <algorithm>

#include "base/parallel.h"
#include "code/function_decoder.h"

namespace fdo {
namespace {

auto Ends(const BranchCount& branch) { return std::pair(branch.from, branch.to); }

// Sums of many ranges can pass 2^64 on the way to a saturated count.
__extension__ using WideCount = __int128;

// `ranges` start in one function. Only the impossible ones stay among them.
void SumRanges(const RangeChecker& checker, std::vector<const RangeCount*>& ranges,
               FunctionCounts& counts) {
  std::vector<WideCount> steps;  // The change in count from each instruction to the next.
  std::erase_if(ranges, [&](const RangeCount* range) {
    const std::optional<InstructionRun> run = checker.Check(range->first, range->last);
    if (!run) return false;
    steps.resize(run->function->instructions.size() + 1);
    steps[run->first] += range->count;
    steps[run->last + 1] -= range->count;
    counts.range_ends.emplace_back(run->last, range->count);
    return true;
  });
  counts.instructions.reserve(steps.size());
  WideCount sum = 0;
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    sum += steps[i];
    counts.instructions.push_back(static_cast<Count>(std::min<WideCount>(sum, kMaxCount)));
  }
}

std::vector<BranchCount> BranchesWithoutContexts(const SampleCounts& samples) {
  SampleCounts flat{.branches = samples.branches};
  if (flat.branches.empty() || flat.branches.back().context == kRootContext) return flat.branches;
  for (BranchCount& branch : flat.branches) branch.context = kRootContext;
  flat.Normalize();
  return flat.branches;
}

// Some CPUs record the newest branch twice. Between the copies lies a range from the branch's
// target to its source, and where that is impossible it shows how many copies there were.
void RemoveDuplicates(const RangeCount& impossible, std::vector<BranchCount>& branches) {
  const auto ends = std::pair(impossible.last, impossible.first);
  const auto branch = std::ranges::lower_bound(branches, ends, {}, Ends);
  if (branch != branches.end() && Ends(*branch) == ends) {
    branch->count -= std::min(impossible.count, branch->count);
  }
}

}  // namespace

RangeChecker::RangeChecker(const SampledCode& code, int jobs)
    : code_(code), stretches_(code.functions().size()) {
  ParallelFor(jobs, stretches_.size(), [&](size_t function, int) {
    stretches_[function] =
        FindStretches(code.functions()[function].instructions, code.patches_itself());
  });
}

std::optional<InstructionRun> RangeChecker::Check(ElfAddress first, ElfAddress last) const {
  const SampledFunction* function = code_.Find(first);
  if (function == nullptr || last < first) return std::nullopt;
  const std::optional<size_t> begin = function->InstructionAt(first);
  const std::optional<size_t> end = function->InstructionAt(last);
  const std::vector<uint32_t>& stretches = stretches_[code_.IndexOf(*function)];
  if (!begin || !end || stretches[*begin] != stretches[*end]) return std::nullopt;
  return InstructionRun{function, *begin, *end};
}

ExecutionCounts CountExecutions(const SampleCounts& samples, const SampledCode& code, int jobs) {
  ExecutionCounts counts{.functions = std::vector<FunctionCounts>(code.functions().size())};
  std::vector<std::vector<const RangeCount*>> starting_in(code.functions().size());
  std::vector<const RangeCount*> impossible;
  for (const RangeCount& range : samples.ranges) {
    if (const SampledFunction* function = code.Find(range.first)) {
      starting_in[code.IndexOf(*function)].push_back(&range);
    } else if (code.Find(range.last) == nullptr) {
      AddTo(counts.without_source, range.count);
    } else {
      impossible.push_back(&range);
    }
  }
  const RangeChecker checker(code, jobs);
  ParallelFor(jobs, starting_in.size(),
              [&](size_t i, int) { SumRanges(checker, starting_in[i], counts.functions[i]); });
  for (size_t i = 0; i < starting_in.size(); ++i) {
    for (const auto& [last, count] : counts.functions[i].range_ends) AddTo(counts.used, count);
    impossible.insert(impossible.end(), starting_in[i].begin(), starting_in[i].end());
  }

  std::vector<BranchCount> branches = BranchesWithoutContexts(samples);
  for (const RangeCount* range : impossible) {
    AddTo(counts.impossible, range->count);
    RemoveDuplicates(*range, branches);
  }
  for (const BranchCount& branch : branches) {
    if (branch.count == 0) continue;
    if (const SampledFunction* source = code.Find(branch.from)) {
      counts.functions[code.IndexOf(*source)].branches.push_back(branch);
    } else if (const SampledFunction* target = code.Find(branch.to);
               target != nullptr && target->function.entry == branch.to) {
      AddTo(counts.functions[code.IndexOf(*target)].entries_from_outside, branch.count);
    }
  }
  return counts;
}

}  // namespace fdo
