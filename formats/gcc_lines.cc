#include "formats/gcc_loops.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "model/scale.h"
#include "model/walk.h"

namespace fdo {
namespace {

// By line offset: from a loop line's count to how often the loop started.
using Loops = std::map<uint32_t, Scale>;

bool RunsFirst(const FunctionProfile& function, Location line) {
  return std::all_of(function.body.begin(), function.body.lower_bound(line),
                     [](const auto& earlier) { return earlier.second.count == 0; });
}

// Whether the line is only the loop's control, with a body that starts on a later line.
bool BodyFollows(const FunctionProfile& function, Location line) {
  const auto position = function.body.find(line);
  const auto inlined = function.inlinees.lower_bound({{line.offset + 1, 0}, ""});
  const auto next = std::next(position);
  const Count half = position->second.count / 2;
  if (inlined != function.inlinees.end() &&
      (next == function.body.end() || inlined->first.location < next->first)) {
    return inlined->second.total >= half;
  }
  return next != function.body.end() && next->second.count >= half;
}

}  // namespace

void SettleLoopLines(const GccDialect& dialect, std::span<const LoopLine> lines,
                     SourceProfile& profile) {
  if (!dialect.one_count_a_line) return;
  std::unordered_map<std::string, Loops> loops;
  for (const LoopLine& line : lines) {
    Loops& known = loops[GccName(dialect, *line.function)];
    Scale& to_starts = known.try_emplace(line.offset, Scale{0, 0}).first->second;
    AddTo(to_starts.numerator, line.starts);
    AddTo(to_starts.denominator, line.count);
  }
  for (auto& entry : profile.functions) {
    FunctionProfile& top = entry.second;
    const std::string whole = FunctionOfPart(entry.first.function).value_or(entry.first.function);
    ForEachInstance(whole, top, [&](const std::string& name, FunctionProfile& function) {
      const auto found = loops.find(name);
      if (found == loops.end()) return;
      for (const auto& [offset, to_starts] : found->second) {
        const auto line = function.body.find({offset, 0});
        if (line == function.body.end() || line->second.count == 0) continue;
        if (&function != &top && function.head == 0 && RunsFirst(function, line->first)) {
          function.head = std::max<Count>(to_starts(line->second.count), 1);
        }
        if (dialect.scales_body_to_head && line->second.call_targets.empty() &&
            BodyFollows(function, line->first)) {
          function.body.erase(line);
        }
      }
    });
  }
}

void RaiseHeads(const GccDialect& dialect, SourceProfile& profile) {
  constexpr Count kIterationsOfLongLoop = 1000;
  constexpr Count kHeadWithRoom = 100;
  for (auto& [context, function] : profile.functions) {
    function.head = std::max<Count>(function.head, 1);
    if (!dialect.scales_body_to_head || function.head >= kHeadWithRoom) continue;
    Count largest = 0;
    ForEachInstance(context.function, function, [&](const auto&, const FunctionProfile& instance) {
      for (const auto& [at, counts] : instance.body) largest = std::max(largest, counts.count);
    });
    function.head =
        std::max(function.head, std::min(largest / kIterationsOfLongLoop, kHeadWithRoom));
  }
}

}  // namespace fdo
