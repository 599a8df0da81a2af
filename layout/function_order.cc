#include "layout/function_order.h"

#include <llvm/Transforms/Utils/CodeLayout.h>

#include <algorithm>

namespace fdo {
namespace {

// The sort adds counts up without a check.
constexpr Count kLargestCount = Count{1} << 44;

// How often a fetch lands in the function: the bytes that it ran, in cache lines.
Count FetchesOf(const SampledFunction& function, const FunctionCounts& counts) {
  constexpr Count kLine = 64;
  Count bytes = 0;
  for (size_t i = 0; i < counts.instructions.size(); ++i) {
    AddTo(bytes, SaturatingMultiply(counts.instructions[i], function.instructions[i].size));
  }
  return std::clamp<Count>(bytes / kLine, 1, kLargestCount);
}

}  // namespace

void OrderFunctions(std::vector<MovedFunction>& functions, const SampledCode& code,
                    const ExecutionCounts& counts) {
  if (functions.size() < 2) return;
  std::vector<std::optional<uint64_t>> node_of(code.functions().size());
  std::vector<uint64_t> sizes;
  std::vector<uint64_t> fetches;
  for (const auto& [index, size] : functions) {
    node_of[index] = sizes.size();
    sizes.push_back(std::max<uint64_t>(size, 1));
    fetches.push_back(FetchesOf(code.functions()[index], counts.functions[index]));
  }
  std::vector<llvm::codelayout::EdgeCount> calls;
  std::vector<uint64_t> offsets;
  for (uint64_t node = 0; node < functions.size(); ++node) {
    const SampledFunction& caller = code.functions()[functions[node].index];
    for (const BranchCount& branch : counts.functions[functions[node].index].branches) {
      const SampledFunction* callee = code.Find(branch.to);
      if (callee == nullptr || callee == &caller || callee->function.entry != branch.to) continue;
      const std::optional<uint64_t> target = node_of[code.IndexOf(*callee)];
      if (!target) continue;
      calls.push_back({node, *target, std::min(branch.count, kLargestCount)});
      // Where blocks are about to move, the middle is the best guess.
      const uint64_t offset = branch.from - caller.function.entry;
      offsets.push_back(offset < sizes[node] ? offset : sizes[node] / 2);
    }
  }
  std::vector<MovedFunction> ordered;
  for (const uint64_t node :
       llvm::codelayout::computeCacheDirectedLayout(sizes, fetches, calls, offsets)) {
    ordered.push_back(functions[node]);
  }
  functions = std::move(ordered);
}

}  // namespace fdo
