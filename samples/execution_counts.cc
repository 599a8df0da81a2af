#include "samples/execution_counts.h"

#include <algorithm>
#include <tuple>

namespace fdo {
namespace {

auto Ends(const BranchCount& branch) { return std::pair(branch.from, branch.to); }

// Sums of many ranges can pass 2^64 on the way to a saturated count.
__extension__ using WideCount = __int128;

std::vector<Count> RunningSums(const std::vector<WideCount>& steps) {
  std::vector<Count> counts;
  counts.reserve(steps.size() - 1);
  WideCount sum = 0;
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    sum += steps[i];
    counts.push_back(static_cast<Count>(std::min<WideCount>(sum, kMaxCount)));
  }
  return counts;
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

bool EndsRange(const Instruction& instruction, bool code_patches_itself) {
  if (code_patches_itself) return instruction.flow == Flow::kReturn;
  // 32-bit code finds its own address with a call to the next instruction, which is not recorded.
  if (instruction.flow == Flow::kCall && instruction.target == instruction.end()) return false;
  // A jump table can lead to the next instruction, which a software tracer does not see as a jump.
  return instruction.always_branches() && instruction.flow != Flow::kIndirectJump;
}

RangeChecker::RangeChecker(const SampledCode& code) : code_(code) {
  barriers_.reserve(code.functions().size());
  for (const SampledFunction& function : code.functions()) {
    const std::vector<Instruction>& instructions = function.instructions;
    std::vector<uint32_t>& barriers = barriers_.emplace_back(instructions.size());
    for (size_t i = 1; i < instructions.size(); ++i) {
      const bool ends = EndsRange(instructions[i - 1], code.patches_itself()) ||
                        instructions[i - 1].end() != instructions[i].address;
      barriers[i] = barriers[i - 1] + (ends ? 1 : 0);
    }
  }
}

std::optional<InstructionRun> RangeChecker::Check(ElfAddress first, ElfAddress last) const {
  const SampledFunction* function = code_.Find(first);
  if (function == nullptr || last < first) return std::nullopt;
  const std::optional<size_t> begin = function->InstructionAt(first);
  const std::optional<size_t> end = function->InstructionAt(last);
  const std::vector<uint32_t>& barriers = barriers_[code_.IndexOf(*function)];
  if (!begin || !end || barriers[*begin] != barriers[*end]) return std::nullopt;
  return InstructionRun{function, *begin, *end};
}

ExecutionCounts CountExecutions(const SampleCounts& samples, const SampledCode& code) {
  const RangeChecker checker(code);
  ExecutionCounts counts{.functions = std::vector<FunctionCounts>(code.functions().size())};
  std::vector<BranchCount> branches = BranchesWithoutContexts(samples);

  // The change in count from each instruction to the next.
  std::vector<std::vector<WideCount>> steps(code.functions().size());
  for (const RangeCount& range : samples.ranges) {
    if (const std::optional<InstructionRun> run = checker.Check(range.first, range.last)) {
      std::vector<WideCount>& function_steps = steps[code.IndexOf(*run->function)];
      function_steps.resize(run->function->instructions.size() + 1);
      function_steps[run->first] += range.count;
      function_steps[run->last + 1] -= range.count;
      AddTo(counts.used, range.count);
    } else if (code.Find(range.first) == nullptr && code.Find(range.last) == nullptr) {
      AddTo(counts.without_source, range.count);
    } else {
      AddTo(counts.impossible, range.count);
      RemoveDuplicates(range, branches);
    }
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].empty()) counts.functions[i].instructions = RunningSums(steps[i]);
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
