#include "gcc/lines.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

#include "gcc/inlining.h"
#include "model/scale.h"
#include "model/walk.h"

namespace fdo {
namespace {

// Whether the code after a loop's line runs about as often, and so is the loop's body.
bool BodyFollows(const FunctionProfile& function, uint32_t offset, Count count) {
  const auto next = function.body.lower_bound({offset + 1, 0});
  return next != function.body.end() && next->second.count >= count / 2;
}

// By line offset: from a loop line's count to how often the loop started.
using LoopStarts = std::map<uint32_t, Scale>;

// The first count of an instance that begins with a loop is not its head count.
void CountEntriesOfLoop(const LoopStarts& loops, FunctionProfile& instance) {
  auto* block =
      std::ranges::find_if(instance.body, [](const auto& at) { return at.second.count > 0; });
  const auto loop = block == instance.body.end() ? loops.end() : loops.find(block->first.offset);
  if (loop == loops.end()) return;
  Count most = 0;
  for (; block != instance.body.lower_bound({loop->first + 1, 0}); ++block) {
    most = std::max(most, block->second.count);
  }
  instance.head = std::max<Count>(loop->second(most), 1);
}

void MergeLines(const LoopStarts& loops, bool infers_from_flow, FunctionProfile& instance) {
  auto& body = instance.body;
  decltype(instance.body) lines;
  lines.reserve(body.size());
  const auto count_of = [](const auto& block) { return block.second.count; };
  for (auto* next = body.begin(); next != body.end();) {
    const uint32_t offset = next->first.offset;
    const std::span blocks(next, body.lower_bound({offset + 1, 0}));
    next += blocks.size();
    const auto [least, most] = std::ranges::minmax(blocks | std::views::transform(count_of));
    const auto hot_blocks = std::ranges::count_if(
        blocks, [rare = most / 8](Count count) { return count >= rare; }, count_of);
    LocationCounts& line = blocks[0].second;
    for (auto& block : blocks.subspan(1)) line.call_targets.Merge(block.second.call_targets, AddTo);
    const bool is_loop = loops.contains(offset);
    // In `if (rare) Fail();` the call would else seem to be made every time. But GCC could not
    // raise all the hot blocks of a large macro again.
    const bool takes_least = infers_from_flow && !is_loop && least < most / 2 && hot_blocks < 3;
    line.count = takes_least ? least : most;
    // The count of a `for` would also go to the block before the loop, and to all that run as
    // often. The count of that block would hide the loop's last one, so GCC gets neither.
    if (infers_from_flow && is_loop && line.call_targets.empty() &&
        BodyFollows(instance, offset, line.count)) {
      continue;
    }
    lines[{offset}] = std::move(line);
  }
  body = std::move(lines);
}

}  // namespace

void CountCallsAndLines(const GccDialect& dialect, std::span<const LoopLine> loop_lines,
                        const std::unordered_set<Name>& ambiguous, int jobs,
                        SourceProfile& profile) {
  std::unordered_map<Name, LoopStarts> loops;
  for (const LoopLine& line : loop_lines) {
    LoopStarts& known = loops[GccName(dialect, *line.function)];
    Scale& to_starts = known.try_emplace(line.offset, Scale{0, 0}).first->second;
    AddTo(to_starts.numerator, line.starts);
    AddTo(to_starts.denominator, line.count);
  }
  const LoopStarts none;
  const auto loops_of = [&](Name name, const FunctionProfile& instance) -> const LoopStarts& {
    const auto found = instance.total == 0 ? loops.end() : loops.find(name);
    return found == loops.end() ? none : found->second;
  };
  ForEachFunction(profile, jobs, [&](Name name, FunctionProfile& function) {
    if (!dialect.one_count_a_line) return CountInlinedCalls(name, ambiguous, function);
    ForEachInstance(name, function, [&](Name callee, FunctionProfile& instance) {
      if (&instance != &function && instance.head == 0)
        CountEntriesOfLoop(loops_of(callee, instance), instance);
    });
    CountInlinedCalls(name, ambiguous, function);
    ForEachInstance(FunctionOfPart(name).value_or(name), function,
                    [&](Name callee, auto& instance) {
                      MergeLines(loops_of(callee, instance), dialect.infers_from_flow, instance);
                    });
  });
}

void RaiseZerosInLoops(FunctionProfile& function) {
  constexpr uint32_t kLinesToArm = 6;
  constexpr Count kRoundsOfLoop = 4;
  constexpr Count kRunsForEachRareOne = 64;
  constexpr size_t kLinesOfSmallFunction = 40;
  // An inlined copy keeps at least one in `head` of each count. But more than 1 makes an arm hot,
  // which is too dear in a large function such as an interpreter.
  const Count most = function.body.size() <= kLinesOfSmallFunction ? function.head : 1;
  const auto has_run = [](const auto& line) { return line.second.count > 0; };
  const auto is_in_loop = [&](const LocationCounts& line) {
    return line.count / kRoundsOfLoop >= function.head;
  };
  // The line of an inner loop has to stay without a count, and a loop with a call is safe.
  const auto is_safe_before = [&](const LocationCounts& next, Count count) {
    return next.count > count + count / 4 || (is_in_loop(next) && !next.call_targets.empty());
  };
  ForEachInstance({}, function, [&](Name, FunctionProfile& instance) {
    decltype(instance.body) raised;
    const auto& body = instance.body;
    for (const auto* line = body.begin(); line != body.end(); ++line) {
      const auto& [location, counts] = *line;
      if (!is_in_loop(counts) || !counts.call_targets.empty()) continue;
      uint32_t end = std::min(location.offset + kLinesToArm, kGcovKeyFieldMask) + 1;
      if (const auto* next = std::find_if(line + 1, body.end(), has_run); next != body.end()) {
        if (is_safe_before(next->second, counts.count)) continue;
        end = std::min(end, next->first.offset);
      }
      const Count least = std::clamp<Count>(counts.count / kRunsForEachRareOne, 1, most);
      for (uint32_t offset = location.offset + 1; offset < end; ++offset)
        raised[{offset}].count = least;
    }
    instance.body.Merge(
        raised, [](LocationCounts& own, const LocationCounts& other) { own.count = other.count; });
  });
}

}  // namespace fdo
