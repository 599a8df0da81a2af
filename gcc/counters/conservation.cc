#include "gcc/counters/conservation.h"

#include <algorithm>
#include <set>

namespace fdo {
namespace {

// An instruction that GCC runs ahead of its branch has a higher count than its statement.
constexpr double kLeastShareOfCount = 0.1;

// By line. At 0 is the count of the busiest block, for lines with no statement such as a brace.
std::map<uint32_t, double> CountLines(const NotesFunction& function,
                                      const std::vector<GimpleBlock>& blocks,
                                      const FunctionEstimate& estimate) {
  std::vector<double> runs(blocks.size());
  for (size_t i = 0; i < estimate.arcs.size(); ++i) {
    runs[function.arcs[i].to] += estimate.arcs[i];
  }
  std::map<uint32_t, double> lines;
  // The entry has only the line of the declaration, which GCC gives to any code that lacks one.
  for (size_t i = kExitBlock + 1; i < blocks.size(); ++i) {
    std::set<uint32_t> own;
    for (const GimpleStatement& statement : blocks[i].statements) own.insert(statement.line);
    for (const uint32_t line : own) lines[line] += runs[i];
  }
  lines[0] = std::ranges::max(runs);
  return lines;
}

}  // namespace

Conservation CheckConservation(const SampledFunction& function, std::span<const Count> counts,
                               const NotesIndex& index, const Frames& frames,
                               const Contributions& contributions) {
  std::map<NotesChoice, std::map<uint32_t, double>> lines;
  for (const auto& [choice, estimate] : contributions) {
    lines[choice] = CountLines(index[choice.id], index.BlocksOf(choice.id), estimate);
  }
  Conservation result;
  for (size_t i = 0; i < counts.size(); ++i) {
    const SourceSpan& span = function.source.SpanAt(function.instructions[i].address);
    const FrameId frame = frames.of_scope[span.scope];
    if (frame == kNoFrame) {
      AddTo(result.without_notes, counts[i]);
      continue;
    }
    std::map<uint32_t, double>& own = lines[frames.frames[frame].function];
    const double runs = own[own.contains(span.line) ? span.line : 0];
    if (runs >= kLeastShareOfCount * static_cast<double>(counts[i])) {
      AddTo(result.conserved, counts[i]);
    }
  }
  return result;
}

}  // namespace fdo
