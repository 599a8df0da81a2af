#include "rebase/alignment.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>

namespace fdo {
namespace {

constexpr uint64_t kHashFactor = 0x9e3779b97f4a7c15;

float WeightOf(Token token) {
  constexpr float kOfCall = 4;
  constexpr std::array<float, 4> kOfKind = {0.25, 1, 1.5, 1};
  return (token & kCallToken) != 0 ? kOfCall : kOfKind[token >> kFeatureHashBits & 3];
}

struct Strictness {
  float least_likeness;
  float shift_cost;  // A pair gains 1 at most.
  std::optional<int64_t> first_shift;
};

// Finds lines that are the middle of three whose code occurs once on each side.
std::vector<LinePair> FindUniqueRuns(std::span<const CodeLine> before,
                                     std::span<const CodeLine> after) {
  constexpr uint32_t kSeveral = UINT32_MAX;
  const auto key = [](std::span<const CodeLine> lines, size_t i) {
    uint64_t hash = 0;
    for (const CodeLine& line : lines.subspan(i - 1, 3)) {
      hash = (hash + line.signature.hash()) * kHashFactor + 1;
    }
    return hash;
  };
  std::unordered_map<uint64_t, LinePair> seen;  // Line 0 is no middle, and so stands for none.
  for (uint32_t i = 1; i + 1 < before.size(); ++i) {
    uint32_t& line = seen[key(before, i)].before;
    line = line == 0 ? i : kSeveral;
  }
  for (uint32_t i = 1; i + 1 < after.size(); ++i) {
    uint32_t& line = seen[key(after, i)].after;
    line = line == 0 ? i : kSeveral;
  }
  std::vector<LinePair> pairs;
  for (const auto& [hash, pair] : seen) {
    if (std::min(pair.before, pair.after) == 0) continue;
    if (std::max(pair.before, pair.after) != kSeveral) pairs.push_back(pair);
  }
  std::ranges::sort(pairs, {}, &LinePair::before);
  return pairs;
}

std::vector<LinePair> LongestAscendingRun(const std::vector<LinePair>& pairs) {
  std::vector<size_t> ends;  // Of the best run of each length.
  std::vector<size_t> previous(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto place = std::ranges::lower_bound(ends, pairs[i].after, {},
                                                [&](size_t end) { return pairs[end].after; });
    if (place != ends.begin()) previous[i] = place[-1];
    if (place == ends.end()) {
      ends.push_back(i);
    } else {
      *place = i;
    }
  }
  std::vector<LinePair> run(ends.size());
  size_t at = ends.empty() ? 0 : ends.back();
  for (size_t i = run.size(); i-- > 0; at = previous[at]) run[i] = pairs[at];
  return run;
}

class Aligner {
 public:
  Aligner(std::span<const CodeLine> before, std::span<const CodeLine> after, Strictness strictness)
      : before_(before), after_(after), strictness_(strictness) {}

  // Unique runs are anchors, and leave only the gaps between them to the quadratic search.
  std::vector<LinePair> Run() {
    LinePair begin;
    for (const LinePair anchor : LongestAscendingRun(FindUniqueRuns(before_, after_))) {
      AlignGap(begin, anchor, ShiftOf(anchor));
      pairs_.push_back(anchor);
      begin = {anchor.before + 1, anchor.after + 1};
    }
    AlignGap(begin, {static_cast<uint32_t>(before_.size()), static_cast<uint32_t>(after_.size())},
             std::nullopt);
    return std::move(pairs_);
  }

 private:
  static constexpr uint64_t kMostCells = 1 << 20;

  // The best alignment that ends with `pair`. Chain 0 is the empty one.
  struct Chain {
    LinePair pair;
    uint32_t previous = 0;
    float score = 0;
  };

  int64_t ShiftOf(LinePair pair) const {
    return after_[pair.after].position - before_[pair.before].position;
  }

  // Little code is little evidence, however alike it is.
  float Gain(LinePair pair) const {
    const Signature& old_code = before_[pair.before].signature;
    const Signature& new_code = after_[pair.after].signature;
    const float likeness = old_code.Likeness(new_code);
    if (likeness < strictness_.least_likeness) return 0;
    return likeness * std::min(1.0F, 0.4F + std::min(old_code.weight(), new_code.weight()) / 8);
  }

  void AlignGap(LinePair begin, LinePair end, std::optional<int64_t> last_shift) {
    const uint64_t rows = end.before - begin.before;
    const uint64_t columns = end.after - begin.after;
    if (rows == 0 || columns == 0) return;
    if (rows * columns <= kMostCells) return Search(begin, end, last_shift);
    // Halving keeps the time linear, and costs a few pairs at the cut.
    const LinePair middle{static_cast<uint32_t>(begin.before + rows / 2),
                          static_cast<uint32_t>(begin.after + columns / 2)};
    AlignGap(begin, middle, std::nullopt);
    AlignGap(middle, end, last_shift);
  }

  void Search(LinePair begin, LinePair end, std::optional<int64_t> last_shift) {
    std::vector<Chain> chains(1);
    std::unordered_map<int64_t, uint32_t> best_with_shift;
    const auto first_shift = pairs_.empty() ? strictness_.first_shift : ShiftOf(pairs_.back());
    if (first_shift) best_with_shift[*first_shift] = 0;
    const auto better = [&](uint32_t a, uint32_t b) {
      return chains[b].score > chains[a].score ? b : a;
    };
    // The chain to go on from at `shift`, with its score after paying for a change.
    const auto go_on = [&](uint32_t best, int64_t shift) {
      const float changed = chains[best].score - strictness_.shift_cost;
      const auto same = best_with_shift.find(shift);
      return same != best_with_shift.end() && chains[same->second].score >= changed
                 ? std::pair(same->second, chains[same->second].score)
                 : std::pair(best, changed);
    };
    // Entry k has the best chain within the first k columns, up to the last row and this one.
    std::vector<uint32_t> above(end.after - begin.after + 1);
    std::vector<uint32_t> row(above.size());
    for (uint32_t i = begin.before; i < end.before; ++i, above.swap(row)) {
      for (uint32_t k = 0; k + 1 < row.size(); ++k) {
        const LinePair pair{i, begin.after + k};
        row[k + 1] = better(above[k + 1], row[k]);
        const float gain = Gain(pair);
        if (gain == 0) continue;
        const auto [previous, score] = go_on(above[k], ShiftOf(pair));
        chains.push_back({pair, previous, score + gain});
        best_with_shift[ShiftOf(pair)] = chains.size() - 1;
        row[k + 1] = better(row[k + 1], chains.size() - 1);
      }
    }
    const size_t old_size = pairs_.size();
    uint32_t at = last_shift ? go_on(above.back(), *last_shift).first : above.back();
    for (; at != 0; at = chains[at].previous) pairs_.push_back(chains[at].pair);
    std::reverse(pairs_.begin() + static_cast<ptrdiff_t>(old_size), pairs_.end());
  }

  std::span<const CodeLine> before_;
  std::span<const CodeLine> after_;
  Strictness strictness_;
  std::vector<LinePair> pairs_;
};

}  // namespace

Signature::Signature(std::vector<Token> tokens) : tokens_(std::move(tokens)) {
  std::ranges::sort(tokens_);
  for (const Token token : tokens_) {
    weight_ += WeightOf(token);
    hash_ = (hash_ ^ hash_ >> 29 ^ token) * kHashFactor + 1;
  }
}

float Signature::Likeness(const Signature& other) const {
  if (hash_ == other.hash_) return 1;
  float common = 0;
  auto theirs = other.tokens_.begin();
  for (const Token token : tokens_) {
    while (theirs != other.tokens_.end() && *theirs < token) ++theirs;
    if (theirs == other.tokens_.end()) break;
    if (*theirs == token) common += WeightOf(*theirs++);
  }
  return 2 * common / (weight_ + other.weight_);
}

std::vector<LinePair> AlignLines(std::span<const CodeLine> before,
                                 std::span<const CodeLine> after) {
  const auto code = [](const CodeLine& line) { return line.signature.hash(); };
  if (!std::ranges::equal(before, after, {}, code, code)) {
    return Aligner(before, after, {.least_likeness = 0.2, .shift_cost = 0.35, .first_shift = 0})
        .Run();
  }
  std::vector<LinePair> pairs(before.size());
  for (uint32_t i = 0; i < pairs.size(); ++i) pairs[i] = {i, i};
  return pairs;
}

std::vector<LinePair> AlignMovedLines(std::span<const CodeLine> before,
                                      std::span<const CodeLine> after) {
  return Aligner(before, after, {.least_likeness = 0.75, .shift_cost = 1}).Run();
}

}  // namespace fdo
