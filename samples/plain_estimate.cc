#include "samples/plain_estimate.h"

#include <algorithm>
#include <numeric>

namespace fdo {
namespace {

constexpr Count kScale = 32;

// Whether each instruction starts a basic block. One more entry marks the end.
std::vector<bool> FindBlockStarts(const SampledFunction& function) {
  const std::vector<Instruction>& instructions = function.instructions;
  std::vector<bool> starts(instructions.size() + 1);
  for (size_t i = 0; i < instructions.size(); ++i) {
    const Instruction& instruction = instructions[i];
    const bool falls_through = instruction.flow == Flow::kNext || instruction.is_call();
    if (!falls_through || i + 1 == instructions.size() ||
        instruction.end() != instructions[i + 1].address) {
      starts[i + 1] = true;
    }
    if (instruction.flow == Flow::kJump || instruction.flow == Flow::kConditionalJump) {
      if (const auto target = function.InstructionAt(instruction.target)) starts[*target] = true;
    }
  }
  return starts;
}

void SpreadOverBlocks(const SampledFunction& function, std::vector<Count>& counts) {
  const std::vector<bool> starts = FindBlockStarts(function);
  auto first = counts.begin();
  for (size_t i = 1; i <= counts.size(); ++i) {
    if (!starts[i]) continue;
    const auto end = counts.begin() + i;
    const Count scaled = SaturatingMultiply(std::accumulate(first, end, Count{0}, SaturatingAdd),
                                            kScale);
    std::fill(first, end, scaled == 0 ? 0 : std::max<Count>(scaled / (end - first), 1));
    first = end;
  }
}

void EstimateEntries(const SampledCode& code, ExecutionCounts& counts) {
  for (const SampledFunction& caller : code.functions()) {
    const std::vector<Count>& executed = counts.functions[code.IndexOf(caller)].instructions;
    for (size_t i = 0; i < executed.size(); ++i) {
      const Instruction& call = caller.instructions[i];
      if (executed[i] == 0 || (call.flow != Flow::kCall && call.flow != Flow::kJump)) continue;
      const SampledFunction* callee = code.Find(call.target);
      if (callee != nullptr && callee->function.entry == call.target &&
          (callee != &caller || call.is_call())) {
        AddTo(counts.functions[code.IndexOf(*callee)].least_entries, executed[i]);
      }
    }
  }
  for (const SampledFunction& function : code.functions()) {
    FunctionCounts& own = counts.functions[code.IndexOf(function)];
    if (own.instructions.empty()) continue;
    if (const auto entry = function.InstructionAt(function.function.entry)) {
      own.least_entries = std::max(own.least_entries, own.instructions[*entry]);
    }
    // It ran, though too seldom for a sample to show how often.
    own.least_entries = std::max<Count>(own.least_entries, 1);
  }
}

}  // namespace

ExecutionCounts EstimateExecutions(const SampleCounts& samples, const SampledCode& code) {
  ExecutionCounts counts{.functions = std::vector<FunctionCounts>(code.functions().size())};
  for (const HitCount& hit : samples.hits) {
    const SampledFunction* function = code.Find(hit.address);
    if (function == nullptr || function->instructions.empty()) {
      AddTo(counts.without_source, hit.count);
      continue;
    }
    const std::vector<Instruction>& instructions = function->instructions;
    const auto after = std::ranges::upper_bound(instructions.begin() + 1, instructions.end(),
                                                hit.address, {}, &Instruction::address);
    std::vector<Count>& hits = counts.functions[code.IndexOf(*function)].instructions;
    hits.resize(instructions.size());
    AddTo(hits[after - instructions.begin() - 1], hit.count);
    AddTo(counts.used, hit.count);
  }
  for (const SampledFunction& function : code.functions()) {
    std::vector<Count>& hits = counts.functions[code.IndexOf(function)].instructions;
    if (!hits.empty()) SpreadOverBlocks(function, hits);
  }
  EstimateEntries(code, counts);
  return counts;
}

}  // namespace fdo
