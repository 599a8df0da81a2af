#include "code/plain_estimate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "code/block_flow.h"

namespace fdo {
namespace {

constexpr double kScale = 32;
constexpr double kLargestEstimate = 1e18;

// Samples may be weighed by their periods. This stands for the least that the recording can
// resolve.
double TypicalHit(std::vector<HitCount> hits) {
  if (hits.empty()) return 1;
  const auto quartile = hits.begin() + hits.size() / 4;
  std::ranges::nth_element(hits, quartile, {}, &HitCount::count);
  return static_cast<double>(std::max<Count>(quartile->count, 1));
}

// Turns hits into counts.
void SpreadOverBlocks(const SampledFunction& function, double unit, std::vector<Count>& counts) {
  const FlowGraph graph(function, {});
  const auto counts_of = [&](const BasicBlock& block) {
    return std::span(counts).subspan(block.first, block.end - block.first);
  };
  FlowNetwork network = NetworkOf(function, graph);
  for (BlockId id = 0; id < graph.blocks().size(); ++id) {
    const std::span<const Count> hits = counts_of(graph.blocks()[id]);
    const auto size = static_cast<double>(hits.size());
    network.nodes[id].measured = {std::accumulate(hits.begin(), hits.end(), 0.0) / unit / size,
                                  size};
  }
  const std::vector<double> fitted = FitFlow(network, /*measures_time=*/true).nodes;
  for (BlockId id = 0; id < fitted.size(); ++id) {
    const bool negligible = network.nodes[id].measured.count == 0 && fitted[id] * kScale < 0.5;
    const double count =
        negligible ? 0 : std::clamp(fitted[id] * kScale * unit, 1.0, kLargestEstimate);
    std::ranges::fill(counts_of(graph.blocks()[id]), std::llround(count));
  }
}

// A direct call is taken as often as it runs. Returns the calls to each function.
std::vector<Count> AddDirectCalls(const SampledCode& code, ExecutionCounts& counts) {
  std::vector<Count> calls(code.functions().size());
  for (const SampledFunction& caller : code.functions()) {
    FunctionCounts& own = counts.functions[code.IndexOf(caller)];
    for (size_t i = 0; i < own.instructions.size(); ++i) {
      const Instruction& call = caller.instructions[i];
      const bool is_tail_call = call.flow == Flow::kJump && !caller.function.Contains(call.target);
      if (own.instructions[i] == 0 || (call.flow != Flow::kCall && !is_tail_call)) continue;
      own.branches.push_back(
          {.from = call.address, .to = call.target, .count = own.instructions[i]});
      const SampledFunction* callee = code.Find(call.target);
      if (callee != nullptr && callee->function.entry == call.target)
        AddTo(calls[code.IndexOf(*callee)], own.instructions[i]);
    }
  }
  return calls;
}

void EstimateEntries(const SampledCode& code, ExecutionCounts& counts) {
  const std::vector<Count> calls = AddDirectCalls(code, counts);
  for (const SampledFunction& function : code.functions()) {
    FunctionCounts& own = counts.functions[code.IndexOf(function)];
    if (own.instructions.empty()) continue;
    const auto entry = function.InstructionAt(function.function.entry);
    // It ran, though perhaps too seldom for a sample to show how often.
    const Count entries = std::max<Count>(entry ? own.instructions[*entry] : 0, 1);
    own.entries_from_outside = entries - std::min(entries, calls[code.IndexOf(function)]);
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
  const double unit = TypicalHit(samples.hits);
  for (const SampledFunction& function : code.functions()) {
    std::vector<Count>& hits = counts.functions[code.IndexOf(function)].instructions;
    if (!hits.empty()) SpreadOverBlocks(function, unit, hits);
  }
  EstimateEntries(code, counts);
  return counts;
}

}  // namespace fdo
