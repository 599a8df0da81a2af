#include "gcc/lines.h"

#include <algorithm>

#include "model/walk.h"

namespace fdo {
namespace {

// Whether the code after a loop's line runs about as often, and so is the loop's body.
bool BodyFollows(const FunctionProfile& function, uint32_t offset, Count count) {
  const auto next = function.body.lower_bound({offset + 1, 0});
  return next != function.body.end() && next->second.count >= count / 2;
}

}  // namespace

LineMerger::LineMerger(const GccDialect& dialect, std::span<const LoopLine> loop_lines)
    : infers_from_flow_(dialect.infers_from_flow) {
  for (const LoopLine& line : loop_lines) {
    Loops& known = loops_[GccName(dialect, *line.function)];
    Scale& to_starts = known.try_emplace(line.offset, Scale{0, 0}).first->second;
    AddTo(to_starts.numerator, line.starts);
    AddTo(to_starts.denominator, line.count);
  }
}

const LineMerger::Loops& LineMerger::LoopsOf(Name name) const {
  const auto found = loops_.find(name);
  return found == loops_.end() ? none_ : found->second;
}

void LineMerger::CountEntriesOfLoops(const std::string& name, FunctionProfile& function) const {
  ForEachInstance(name, function, [&](Name callee, FunctionProfile& instance) {
    if (&instance == &function || instance.total == 0) return;
    const auto first =
        std::ranges::find_if(instance.body, [](const auto& at) { return at.second.count > 0; });
    if (first == instance.body.end()) return;
    const Loops& loops = LoopsOf(callee);
    const auto loop = loops.find(first->first.offset);
    if (loop == loops.end()) return;
    Count most = 0;
    for (auto block = first; block != instance.body.lower_bound({loop->first + 1, 0}); ++block) {
      most = std::max(most, block->second.count);
    }
    instance.head = std::max<Count>(loop->second(most), 1);
  });
}

void LineMerger::MergeLines(const std::string& name, FunctionProfile& function) const {
  ForEachInstance(FunctionOfPart(name).value_or(name), function,
                  [&](Name callee, FunctionProfile& instance) {
                    MergeLinesOf(instance, instance.total == 0 ? none_ : LoopsOf(callee));
                  });
}

void LineMerger::MergeLinesOf(FunctionProfile& instance, const Loops& loops) const {
  auto& body = instance.body;
  decltype(instance.body) lines;
  lines.reserve(body.size());
  for (auto* next = body.begin(); next != body.end();) {
    auto* first = next++;
    const uint32_t offset = first->first.offset;
    LocationCounts& line = first->second;
    Count least = line.count;
    for (; next != body.end() && next->first.offset == offset; ++next) {
      least = std::min(least, next->second.count);
      line.count = std::max(line.count, next->second.count);
      line.call_targets.Merge(next->second.call_targets, AddTo);
    }
    const bool is_loop = loops.contains(offset);
    // In `if (rare) Fail();` the call would else seem to be made every time.
    if (infers_from_flow_ && !is_loop && least < line.count / 2) line.count = least;
    // The count of a `for` would also go to the block before the loop, and to all that run as
    // often. The count of that block would hide the loop's last one, so GCC gets neither.
    if (infers_from_flow_ && is_loop && line.call_targets.empty() &&
        BodyFollows(instance, offset, line.count)) {
      continue;
    }
    lines[{offset}] = std::move(line);
  }
  body = std::move(lines);
}

}  // namespace fdo
