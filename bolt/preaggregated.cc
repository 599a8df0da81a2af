#include "bolt/preaggregated.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "model/branch_profile.h"

namespace fdo {
namespace {

std::string Address(ElfAddress address) { return Hex(address == kExternalAddress ? 0 : address); }
Count Clamped(Count count) { return std::min(count, kMaxBranchCount); }

}  // namespace

std::string SerializePreaggregated(const SampleCounts& counts, const std::set<std::string>& events,
                                   const FunctionTable& functions) {
  std::string out;
  if (!counts.has_branches()) {
    for (const std::string& event : events) StrAppend(out, "E ", event, '\n');
    for (const HitCount& hit : counts.hits) {
      StrAppend(out, "S ", Address(hit.address), ' ', Clamped(hit.count), '\n');
    }
    return out;
  }

  std::unordered_map<ElfAddress, Count> entered_from_outside;
  for (const BranchCount& branch : counts.branches) {
    StrAppend(out, "B ", Address(branch.from), ' ', Address(branch.to), ' ', Clamped(branch.count),
              ' ', Clamped(branch.mispredicted), '\n');
    const BoltFunction* function = functions.Find(branch.to);
    if (function != nullptr && function->code.Contains(branch.from)) continue;
    AddTo(entered_from_outside[branch.to],
          branch.count - std::min(branch.count, branch.unfollowed));
  }
  // The mark only adds the edge before a range, so any of the ranges that start there can bear it.
  for (const RangeCount& range : counts.ranges) {
    const auto append = [&](char kind, Count count) {
      if (count == 0) return;
      StrAppend(out, kind, ' ', Address(range.first), ' ', Address(range.last), ' ', Clamped(count),
                '\n');
    };
    Count& unassigned = entered_from_outside[range.first];
    const Count from_outside = std::min(unassigned, range.count);
    unassigned -= from_outside;
    append('F', range.count - from_outside);
    append('f', from_outside);
  }
  return out;
}

}  // namespace fdo
