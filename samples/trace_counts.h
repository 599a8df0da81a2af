// The counts of branch stacks, without contexts. A trace is a branch and the range that follows it,
// so each entry of a stack costs one update of a table.

#ifndef FDO_SAMPLES_TRACE_COUNTS_H_
#define FDO_SAMPLES_TRACE_COUNTS_H_

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "samples/count_table.h"
#include "samples/sample.h"

namespace fdo {

struct Trace {
  Branch branch;
  CodeOffset range_end;  // The source of the next branch.
};

class TraceCounts {
 public:
  // `for_each(visit)` calls `visit(branch)` for a stack's entries, newest first. Most of a long
  // conversion is spent here, so it is a template: reading and hashing become one loop.
  template <class ForEachBranch>
  void AddStack(size_t most_entries, Count weight, const ForEachBranch& for_each) {
    CodeOffset range_end = kOutside;
    if (weight != 1) {
      return for_each([&](Branch branch) {
        table_.Add(Pack({branch, std::exchange(range_end, branch.from)}), weight);
      });
    }
    CountTable::Lookup* next = RoomFor(most_entries).data();
    for_each([&, locate = table_.Locator()](Branch branch) {
      *next++ = locate(Pack({branch, std::exchange(range_end, branch.from)}));
    });
    table_.Increment({lookups_.data(), next});
  }

  // For code that makes the lookups of a stack by itself.
  CountTable& table() { return table_; }
  std::span<CountTable::Lookup> RoomFor(size_t entries) {
    if (lookups_.size() < entries) lookups_.resize(entries);
    return {lookups_.data(), entries};
  }

  // Calls `visit(trace, count)`. A trace may come more than once.
  template <class Visitor>
  void ForEach(Visitor visit) const {
    table_.ForEach([&](CountTable::Key key, Count count) { visit(Unpack(key), count); });
  }

 private:
  static CountTable::Key Pack(Trace trace) {
    return {uint64_t{trace.branch.from} << 32 | trace.branch.to,
            trace.range_end << 1 | static_cast<uint32_t>(trace.branch.mispredicted)};
  }
  static Trace Unpack(CountTable::Key key) {
    return {{static_cast<CodeOffset>(key.wide >> 32), static_cast<CodeOffset>(key.wide),
             (key.narrow & 1) != 0},
            key.narrow >> 1};
  }

  CountTable table_;
  std::vector<CountTable::Lookup> lookups_;
};

}  // namespace fdo

#endif  // FDO_SAMPLES_TRACE_COUNTS_H_
