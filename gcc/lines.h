// One count for each line, for the releases that ignore discriminators.
//
// GCC gives a block the largest count among its lines. It raises a count that is too low for the
// flow around it, but never lowers one. So a line of several blocks does best with a low count.

#ifndef FDO_GCC_LINES_H_
#define FDO_GCC_LINES_H_

#include <map>
#include <span>
#include <string>
#include <unordered_map>

#include "gcc/dialect.h"
#include "gcc/statement_counts.h"
#include "model/scale.h"
#include "model/source_profile.h"

namespace fdo {

class LineMerger {
 public:
  LineMerger(const GccDialect& dialect, std::span<const LoopLine> loop_lines);

  // Gives a head count to each instance that begins with a loop, as its first count is not one.
  void CountEntriesOfLoops(const std::string& name, FunctionProfile& function) const;

  void MergeLines(const std::string& name, FunctionProfile& function) const;

 private:
  // By line offset: from a loop line's count to how often the loop started.
  using Loops = std::map<uint32_t, Scale>;

  const Loops& LoopsOf(Name name) const;
  void MergeLinesOf(FunctionProfile& instance, const Loops& loops) const;

  bool infers_from_flow_;
  std::unordered_map<Name, Loops> loops_;
  Loops none_;
};

}  // namespace fdo

#endif  // FDO_GCC_LINES_H_
