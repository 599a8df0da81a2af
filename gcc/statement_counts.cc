#include "gcc/statement_counts.h"

#include <algorithm>
#include <bitset>
#include <span>
#include <tuple>

#include "base/sorted_map.h"

namespace fdo {
namespace {

// Past these limits, the copies that are left are not added.
constexpr size_t kMostCopies = 64;
constexpr size_t kMostReachBits = size_t{1} << 28;

constexpr uint32_t kMultiplicityBits = 0x7f00;

// Whether one block that ran can follow another within one pass of the loops around them.
class Reachability {
 public:
  Reachability(const FlowGraph& graph, const std::vector<Count>& instruction_counts) {
    const std::vector<BasicBlock>& blocks = graph.blocks();
    size_t ran = 0;
    for (const BasicBlock& block : blocks) {
      const auto counts =
          std::span(instruction_counts).subspan(block.first, block.end - block.first);
      columns_.push_back(std::ranges::max(counts) > 0 ? ran++ : kNoBlock);
    }
    if (ran * blocks.size() > kMostReachBits) return;
    words_ = ran / 64 + 1;
    bits_.resize(words_ * blocks.size());
    for (size_t rank = blocks.size(); rank-- > 0;) {
      const BlockId id = graph.by_rank()[rank];
      uint64_t* row = &bits_[id * words_];
      if (columns_[id] != kNoBlock) row[columns_[id] / 64] |= uint64_t{1} << columns_[id] % 64;
      for (const BlockId next : blocks[id].successors) {
        if (blocks[next].rank <= rank) continue;
        for (size_t word = 0; word < words_; ++word) row[word] |= bits_[next * words_ + word];
      }
    }
  }

  bool Exclusive(BlockId a, BlockId b) const {
    return !bits_.empty() && !Reaches(a, b) && !Reaches(b, a);
  }

 private:
  bool Reaches(BlockId from, BlockId to) const {
    return (bits_[from * words_ + columns_[to] / 64] >> columns_[to] % 64 & 1) != 0;
  }

  std::vector<uint32_t> columns_;
  size_t words_ = 0;
  std::vector<uint64_t> bits_;
};

// Instructions of one statement that follow each other in one block.
struct Piece {
  uint32_t line = 0;
  uint32_t file = 0;
  ScopeId scope = kFunctionScope;
  uint32_t discriminator = 0;
  uint32_t first = 0;
  uint32_t end = 0;
  BlockId block = 0;
  Count count = 0;
};

// Calls `visit` for each run of pieces with an equal key.
template <class Key, class Visit>
void ForEachRun(std::span<Piece> pieces, Key key, Visit visit) {
  while (!pieces.empty()) {
    size_t size = 1;
    while (size < pieces.size() && key(pieces[size]) == key(pieces[0])) ++size;
    visit(pieces.first(size));
    pieces = pieces.subspan(size);
  }
}

class StatementCounter {
 public:
  StatementCounter(const SampledFunction& function, const FlowGraph& graph, FunctionCounts& counts)
      : function_(function),
        counts_(counts.instructions),
        entries_(counts.scope_entries),
        graph_(graph),
        reach_(graph_, counts_),
        loops_(graph_.FindLoopHeaders()) {}

  std::vector<LoopLine> Run() {
    FindPieces();
    const std::vector<Marker> markers = CountMarkers();
    std::vector<LoopLine> loop_lines;
    const auto& unit = function_.source.unit;
    const uint32_t base_bits =
        unit && unit->discriminators == DiscriminatorLayout::kGcc16 ? 0xff : ~0U;
    SortedMap<uint32_t, Count> taken;  // Of a line's limit, by base discriminator.
    const auto line_of = [](const auto& piece) { return std::pair(piece.line, piece.scope); };
    ForEachRun(pieces_, line_of, [&](std::span<Piece> line) {
      const Count limit = LimitOf(std::ranges::equal_range(markers, line_of(line[0]), {}, line_of));
      if (const std::optional<Count> starts = StartsOfLoop(line)) {
        loop_lines.push_back({function_.source.scopes[line[0].scope].declaration,
                              function_.source.LineOffset(line[0].scope, line[0].line),
                              std::ranges::max(line, {}, &Piece::count).count, *starts});
      }
      // Numbered copies are added up later. GCC numbers those of each column apart, and a part of a
      // statement may be all that it copied, so the markers have to bound their sum.
      taken.clear();
      ForEachRun(line, std::mem_fn(&Piece::discriminator), [&](std::span<Piece> statement) {
        Count& sum = taken[statement[0].discriminator & base_bits];
        const Count count = std::min(SumOfCopies(statement), limit - sum);
        sum += count;
        for (const Piece& piece : statement) {
          std::fill(counts_.begin() + piece.first, counts_.begin() + piece.end, count);
        }
      });
    });
    return loop_lines;
  }

 private:
  struct Marker {
    uint32_t line;
    ScopeId scope;
    uint32_t column;
    Count count;

    friend auto operator<=>(const Marker&, const Marker&) = default;
  };

  void FindPieces() {
    const std::vector<Instruction>& instructions = function_.instructions;
    uint32_t i = 0;
    for (const SourceSpan& span : function_.source.spans) {
      const uint32_t first = i;
      for (; i < instructions.size() && instructions[i].address < span.range.end; ++i) {
        if (i == first || graph_.BlockOf(i) != pieces_.back().block) {
          pieces_.push_back(
              {span.line, span.file, span.scope, span.discriminator, i, i, graph_.BlockOf(i), 0});
        }
        pieces_.back().end = i + 1;
        pieces_.back().count = std::max(pieces_.back().count, counts_[i]);
      }
    }
    CountEntries();
    DropLinesThatNeverRan();
    std::ranges::sort(pieces_, {}, [](const Piece& piece) {
      return std::tuple(piece.line, piece.file, piece.first);
    });
  }

  // An inlined call begins with a marker on the line of its function's declaration, a little before
  // its first instruction.
  void CountEntries() {
    constexpr ptrdiff_t kMostPiecesBetween = 16;
    const std::vector<Scope>& scopes = function_.source.scopes;
    std::vector<uint32_t> lines;  // By scope.
    lines.reserve(scopes.size());
    for (const Scope& scope : scopes) lines.push_back(scope.declaration->line);
    std::bitset<1 << 14> may_be_declared;
    for (const uint32_t line : std::span(lines).subspan(1))
      may_be_declared.set(line % may_be_declared.size());
    std::vector<Piece> copies;
    for (const StatementMarker& marker : function_.source.statements) {
      if (!may_be_declared[marker.line % may_be_declared.size()]) continue;
      const std::optional<size_t> at = function_.InstructionAt(marker.address);
      if (!at) continue;
      auto piece = std::ranges::upper_bound(pieces_, *at, {}, &Piece::end);
      const auto end = piece + std::min(kMostPiecesBetween, pieces_.end() - piece);
      ScopeId scope = kFunctionScope;
      for (; piece != end && scope == kFunctionScope; ++piece) {
        scope = piece->scope;
        while (scope != kFunctionScope && lines[scope] != marker.line) scope = scopes[scope].parent;
      }
      if (scope != kFunctionScope)
        copies.push_back({.scope = scope, .block = graph_.BlockOf(*at), .count = counts_[*at]});
    }
    std::ranges::sort(copies, {}, [](const Piece& copy) {
      return std::tuple(copy.scope, ~copy.count, copy.block);
    });
    entries_.resize(scopes.size());
    ForEachRun(copies, std::mem_fn(&Piece::scope), [&](std::span<Piece> call) {
      // With 0 it would be estimated from the first line that ran, which may be in a loop.
      entries_[call[0].scope] = std::max<Count>(SumOfCopies(call), 1);
    });
  }

  // Most lines never ran, and sorting them would take most of the time.
  void DropLinesThatNeverRan() {
    for (const Piece& piece : pieces_) {
      if (piece.count > 0) may_have_run_.set(piece.line % may_have_run_.size());
    }
    std::erase_if(pieces_, [&](const Piece& piece) { return !MayHaveRun(piece.line); });
  }

  bool MayHaveRun(uint32_t line) const { return may_have_run_[line % may_have_run_.size()]; }

  // A marker names no scope, so it takes that of the nearest instruction of its line and file.
  // This leaves the pieces sorted by statement.
  std::vector<Marker> CountMarkers() {
    const auto place_of = [](const auto& code) { return std::pair(code.line, code.file); };
    std::vector<Marker> markers;
    for (const StatementMarker& marker : function_.source.statements) {
      if (!MayHaveRun(marker.line)) continue;
      const std::optional<size_t> at = function_.InstructionAt(marker.address);
      const auto line = std::ranges::equal_range(pieces_, place_of(marker), {}, place_of);
      if (!at || line.empty()) continue;
      const auto after = std::ranges::upper_bound(line, *at, {}, &Piece::end);
      const auto distance = [&](const Piece& piece) {
        return std::pair(piece.block != graph_.BlockOf(*at),
                         piece.end > *at ? piece.first - std::min<size_t>(*at, piece.first)
                                         : *at - piece.end + 1);
      };
      const bool takes_earlier =
          after == line.end() || (after != line.begin() && distance(after[-1]) < distance(*after));
      markers.push_back(
          {marker.line, after[takes_earlier ? -1 : 0].scope, marker.column, counts_[*at]});
    }
    std::ranges::sort(markers);
    std::ranges::sort(pieces_, {}, [](const Piece& piece) {
      // Vector copies come first, as they would lose most to the limit.
      return std::tuple(piece.line, piece.scope, ~piece.discriminator & kMultiplicityBits,
                        piece.discriminator, ~piece.count, piece.first);
    });
    return markers;
  }

  // How often the line's busiest statement began. The copies of one statement share a column.
  static Count LimitOf(std::span<const Marker> markers) {
    if (markers.empty()) return kMaxCount;
    Count most = 0;
    Count sum = 0;
    for (size_t i = 0; i < markers.size(); ++i) {
      if (i > 0 && markers[i].column != markers[i - 1].column) sum = 0;
      AddTo(sum, markers[i].count);
      most = std::max(most, sum);
    }
    return most;
  }

  // `statement` is sorted by falling count.
  Count SumOfCopies(std::span<const Piece> statement) {
    copies_.clear();
    Count sum = 0;
    for (const Piece& piece : statement) {
      if (piece.count == 0 || copies_.size() == kMostCopies) break;
      const auto excludes = [&](BlockId copy) { return reach_.Exclusive(copy, piece.block); };
      if (!std::ranges::all_of(copies_, excludes)) continue;
      copies_.push_back(piece.block);
      AddTo(sum, piece.count);
    }
    return sum;
  }

  // The header of the loop that the piece's jump can leave.
  BlockId LoopLeftBy(const Piece& piece) const {
    const std::vector<BasicBlock>& blocks = graph_.blocks();
    const BlockId header = loops_[piece.block];
    if (header == kNoBlock || piece.count == 0 ||
        function_.instructions[piece.end - 1].flow != Flow::kConditionalJump)
      return kNoBlock;
    const auto is_outside = [&](BlockId next) {
      return loops_[next] == kNoBlock || blocks[loops_[next]].rank < blocks[header].rank;
    };
    return std::ranges::any_of(blocks[piece.block].successors, is_outside) ? header : kNoBlock;
  }

  // For a loop line, how often its instructions before the loop ran.
  std::optional<Count> StartsOfLoop(std::span<const Piece> line) const {
    const auto test = std::ranges::find_if(
        line, [&](const Piece& piece) { return LoopLeftBy(piece) != kNoBlock; });
    if (test == line.end()) return std::nullopt;
    const uint32_t loop_rank = graph_.blocks()[LoopLeftBy(*test)].rank;
    std::optional<Count> starts;
    for (const Piece& piece : line) {
      const BasicBlock& block = graph_.blocks()[piece.block];
      if (block.rank < loop_rank && !block.successors.empty())
        starts = std::max(starts.value_or(0), piece.count);
    }
    return starts;
  }

  const SampledFunction& function_;
  std::vector<Count>& counts_;
  std::vector<Count>& entries_;
  const FlowGraph& graph_;
  const Reachability reach_;
  const std::vector<BlockId> loops_;
  std::bitset<1 << 14> may_have_run_;
  std::vector<Piece> pieces_;
  std::vector<BlockId> copies_;
};

}  // namespace

std::vector<LoopLine> CountStatements(const SampledFunction& function, const FlowGraph& graph,
                                      FunctionCounts& counts) {
  return StatementCounter(function, graph, counts).Run();
}

}  // namespace fdo
