#include "bolt/edge_counter.h"

#include <algorithm>

#include "base/error.h"
#include "code/disassembler.h"

namespace fdo {
namespace {

// How much of a count the code does not allow.
struct Mismatch {
  Count total = 0;
  Count dropped = 0;

  bool Exceeds(int percent) const { return dropped / percent > total / 100; }
};

class EdgeCounter {
 public:
  EdgeCounter(const Fragments& code, const std::vector<FunctionBlocks>& blocks, PlaceNames& places)
      : code_(code), blocks_(blocks), places_(places), disassembler_(code.elf().architecture()) {
    for (const FunctionBlocks& function : blocks_) {
      tallies_.emplace_back(function.fall_throughs.size());
    }
  }

  void AddBranch(const BranchCount& branch) {
    const Fragment* from = code_.Find(branch.from);
    const Fragment* to = code_.Find(branch.to);
    if (from == nullptr && to == nullptr) return;
    AddTo(branches_.total, branch.count);
    const Instruction source = from != nullptr ? SourceOf(*from, branch.from) : Instruction();
    if (from != nullptr && !Allows(*from, source, branch)) {
      // An interrupt looks like this too, and its handler did run.
      const bool enters = to != nullptr && branch.to == to->code().begin;
      if (!enters && to != nullptr) AddTo(branches_.dropped, branch.count);
      if (!enters) return;
      from = nullptr;
    }
    const bool is_return = source.flow == Flow::kReturn;
    if (to != nullptr) AddArrival(from, *to, branch, is_return);
    if (is_return) return;
    edges_.push_back({places_.Source(from != nullptr ? from->function : nullptr, branch.from),
                      places_.Target(to != nullptr ? to->function : nullptr, branch.to),
                      branch.count, branch.mispredicted});
  }

  void AddRange(const RangeCount& range) {
    const Fragment* function = code_.Find(range.first);
    if (function == nullptr) return;
    AddTo(ranges_.total, range.count);
    const size_t index = code_.IndexOf(*function);
    const std::vector<ElfAddress>& dead_ends = blocks_[index].dead_ends;
    const auto dead_end = std::ranges::lower_bound(dead_ends, range.first);
    if (range.first > range.last || !function->code().Contains(range.last) ||
        (dead_end != dead_ends.end() && *dead_end < range.last)) {
      return AddTo(ranges_.dropped, range.count);
    }
    ForFallThroughsIn(index, range.first, range.last, [&](const FallThrough& edge, Tally& tally) {
      AddTo(edge.address == range.first ? tally.started : tally.passed, range.count);
    });
  }

  std::vector<BranchEdge> TakeEdges() {
    for (size_t index = 0; index < blocks_.size(); ++index) {
      const BoltFunction* function = code_.all()[index].function;
      ForFallThroughsIn(index, 0, kExternalAddress, [&](const FallThrough& edge, Tally& tally) {
        const Count count = SaturatingAdd(tally.passed, std::min(tally.returned, tally.started));
        if (count == 0) return;
        const uint32_t symbol = places_.Symbol(function);
        edges_.push_back({{symbol, edge.from}, {symbol, edge.to}, count});
      });
    }
    return std::move(edges_);
  }

  void Report(Diagnostics& diagnostics) const {
    if (branches_.dropped > 0 || ranges_.dropped > 0) {
      diagnostics.Note("dropped ", branches_.dropped, " branches (",
                       Percent(branches_.dropped, branches_.total), ") and ",
                       Plural(ranges_.dropped, "range"), " (",
                       Percent(ranges_.dropped, ranges_.total), ") that the code does not allow");
    }
    if (branches_.Exceeds(50)) {
      Fail(code_.elf().path(), ": ", Percent(branches_.dropped, branches_.total),
           " of the recorded branches are not in its code; name the very binary that ran");
    }
    if (branches_.Exceeds(10) || ranges_.Exceeds(10)) {
      diagnostics.Warn("much of the recording does not fit the code of ", code_.elf().path(),
                       "; check that this is the very binary that ran");
    }
    const size_t invalid = std::ranges::count_if(code_.all(), [&](const auto& function) {
      return function.has_invalid_code && function.translated == nullptr;
    });
    if (invalid > 0) {
      diagnostics.Note("no fall-throughs for ", Plural(invalid, "function"),
                       " with an instruction that cannot be decoded");
    }
    const size_t unread = std::ranges::count_if(blocks_, &FunctionBlocks::has_unread_jump_table);
    if (unread > 0) {
      diagnostics.Note("some fall-throughs may be missing in ", Plural(unread, "function"),
                       " with a jump table that cannot be decoded");
    }
  }

 private:
  // For one fall-through.
  struct Tally {
    Count passed = 0;    // Ranges that ran through it.
    Count started = 0;   // Ranges that began in its second block.
    Count returned = 0;  // Returns to there that a range followed.
  };

  // Calls `visit` for those at addresses from `first` to `last`, inclusive.
  template <class Visitor>
  void ForFallThroughsIn(size_t function, ElfAddress first, ElfAddress last, Visitor visit) {
    const std::vector<FallThrough>& edges = blocks_[function].fall_throughs;
    size_t i = std::ranges::lower_bound(edges, first, {}, &FallThrough::address) - edges.begin();
    for (; i < edges.size() && edges[i].address <= last; ++i)
      visit(edges[i], tallies_[function][i]);
  }

  Instruction SourceOf(const Fragment& function, ElfAddress address) const {
    const std::string_view code = code_.elf().BytesAt({address, function.code().end});
    if (code.empty()) return {};
    if (function.has_invalid_code) return disassembler_.Decode(code, address);
    const Instruction* source = function.InstructionAt(address);
    if (source == nullptr) return {};
    // LLVM decodes some prefixes as instructions of their own.
    const bool is_prefix = source->size == 1 && (code[0] == '\xf2' || code[0] == '\xf3');
    return is_prefix && source != &function.instructions().back() ? source[1] : *source;
  }

  // One edge that the code does not allow would cost the function its whole profile.
  bool Allows(const Fragment& function, const Instruction& source,
              const BranchCount& branch) const {
    if (source.flow == Flow::kInvalid) return function.has_invalid_code;
    if (source.flow == Flow::kNext || source.flow == Flow::kTrap) return false;
    if (source.flow != Flow::kJump && source.flow != Flow::kConditionalJump) return true;
    // The kernel redirects jumps that leave the function as it runs.
    return source.target == branch.to ||
           (!function.code().Contains(source.target) && !function.code().Contains(branch.to));
  }

  // A branch from code that we cannot see is taken for a return if nothing else can lead there.
  void AddArrival(const Fragment* from, const Fragment& to, const BranchCount& branch,
                  bool is_return) {
    // perf2bolt skips the return from a recursive call, unless it translates the function.
    if (from == &to && to.translated == nullptr) return;
    const auto add = [&](const FallThrough& edge, Tally& tally) {
      if (!edge.follows_call || (edge.is_entry && !is_return)) return;
      AddTo(tally.returned, branch.count - std::min(branch.count, branch.unfollowed));
    };
    ForFallThroughsIn(code_.IndexOf(to), branch.to, branch.to, add);
  }

  const Fragments& code_;
  const std::vector<FunctionBlocks>& blocks_;
  PlaceNames& places_;
  Disassembler disassembler_;
  std::vector<std::vector<Tally>> tallies_;
  std::vector<BranchEdge> edges_;
  Mismatch branches_;
  Mismatch ranges_;
};

}  // namespace

std::vector<BranchEdge> CountEdges(const Fragments& code, const std::vector<FunctionBlocks>& blocks,
                                   const SampleCounts& counts, PlaceNames& places,
                                   Diagnostics& diagnostics) {
  EdgeCounter counter(code, blocks, places);
  for (const BranchCount& branch : counts.branches) counter.AddBranch(branch);
  for (const RangeCount& range : counts.ranges) counter.AddRange(range);
  counter.Report(diagnostics);
  return counter.TakeEdges();
}

}  // namespace fdo
