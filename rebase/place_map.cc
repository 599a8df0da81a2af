#include "rebase/place_map.h"

#include <algorithm>
#include <cmath>

namespace fdo {
namespace {

constexpr uint32_t kOffsetMask = 0xffff;

// A function with fewer lines than this is too small to tell an edit from a rewrite.
constexpr size_t kLinesOfRewrite = 4;
constexpr float kLeastShareOfSameFunction = 0.3;

// Code with no line, or from another file, lies this far from its neighbours or above the function.
constexpr int64_t kFarLines = 200;

template <class Visit>
void ForEachLine(const OutlinedFunction& function, const Visit& visit) {
  for (size_t i = 0; i < function.places.size();) {
    const std::span<const Place> line = function.PlacesOn(function.places[i].location.offset);
    visit(line);
    i += line.size();
  }
}

}  // namespace

Signature FunctionVersion::SignatureOf(std::span<const Place> places) const {
  std::vector<Token> tokens;
  for (const Place& place : places) {
    tokens.insert(tokens.end(), place.features.begin(), place.features.end());
    for (const OutlinedCall& call : place.calls) tokens.push_back(call_token(call));
  }
  std::ranges::sort(tokens);
  tokens.erase(std::unique(tokens.begin(), tokens.end()), tokens.end());
  return Signature(std::move(tokens));
}

Signature FunctionVersion::WholeSignature() const {
  std::vector<Token> tokens;
  ForEachLine(function, [&](std::span<const Place> line) {
    const Signature signature = SignatureOf(line);
    tokens.insert(tokens.end(), signature.tokens().begin(), signature.tokens().end());
  });
  return Signature(std::move(tokens));
}

class PlaceMap::Builder {
 public:
  Builder(const FunctionVersion& before, const FunctionVersion& after, bool same_compiler,
          PlaceMap& map)
      : same_compiler_(same_compiler), map_(map), before_(Read(before)), after_(Read(after)) {}

  void Run() {
    const OutlinedFunction& old_function = before_.version.function;
    const OutlinedFunction& new_function = after_.version.function;
    // Code that belongs to no line is at line 0, wherever the function starts.
    if (before_.line_zero && after_.line_zero) Pair(*before_.line_zero, *after_.line_zero);
    const std::vector<LinePair> aligned = AlignLines(before_.lines, after_.lines);
    if (!AreAllAlike(aligned)) PairByUniqueCode();
    for (const LinePair pair : aligned) {
      const CodeLine& before = before_.lines[pair.before];
      Pair(before, after_.lines[pair.after]);
      if (!ArePaired(before, after_.lines[pair.after])) continue;
      map_.shifts_.emplace_back(before.position,
                                after_.lines[pair.after].position - before.position);
    }
    PairMovedRuns();
    PairByUniqueCalls();
    map_.is_rewritten_ = IsRewritten();
    PairStrays();
    if (before_.line_zero && !after_.line_zero) Pair(*before_.line_zero, LineZeroOf(new_function));
    if (!before_.line_zero && after_.line_zero) Pair(LineZeroOf(old_function), *after_.line_zero);
    PairByShift();
    MapPlaces();
  }

 private:
  struct Side {
    const FunctionVersion& version;
    std::vector<CodeLine> lines = {};
    std::optional<uint32_t> line_zero = {};
  };

  static uint32_t LineZeroOf(const OutlinedFunction& function) {
    return -function.line & kOffsetMask;
  }

  uint32_t OffsetOf(const CodeLine& line) const {
    return map_.keying_ == Keying::kProbes ? line.position : line.position & kOffsetMask;
  }

  Side Read(const FunctionVersion& version) const {
    Side side{version};
    const bool has_line_zero = map_.keying_ == Keying::kLlvmLines && version.function.line != 0;
    ForEachLine(version.function, [&](std::span<const Place> places) {
      const uint32_t offset = places[0].location.offset;
      if (has_line_zero && offset == LineZeroOf(version.function)) {
        side.line_zero = offset;
      } else {
        side.lines.push_back({map_.PositionOf(offset), version.SignatureOf(places)});
      }
    });
    std::ranges::stable_sort(side.lines, {}, &CodeLine::position);
    return side;
  }

  void Pair(uint32_t old_offset, uint32_t new_offset) {
    if (map_.lines_.contains(old_offset) || map_.sources_.contains(new_offset)) return;
    map_.lines_[old_offset] = new_offset;
    map_.sources_[new_offset] = old_offset;
  }

  void Pair(const CodeLine& before, const CodeLine& after) {
    if (map_.lines_.contains(OffsetOf(before)) || map_.sources_.contains(OffsetOf(after))) return;
    common_weight_ += before.signature.Likeness(after.signature) *
                      (before.signature.weight() + after.signature.weight());
    Pair(OffsetOf(before), OffsetOf(after));
  }

  bool ArePaired(const CodeLine& before, const CodeLine& after) const {
    const auto found = map_.lines_.find(OffsetOf(before));
    return found != map_.lines_.end() && found->second == OffsetOf(after);
  }

  bool AreAllAlike(std::span<const LinePair> pairs) const {
    return std::ranges::all_of(pairs, [&](LinePair pair) {
      return before_.lines[pair.before].signature.hash() ==
             after_.lines[pair.after].signature.hash();
    });
  }

  std::vector<CodeLine> Unpaired(const Side& side) const {
    std::vector<CodeLine> lines;
    for (const CodeLine& line : side.lines) {
      const uint32_t offset = OffsetOf(line);
      if (!(&side == &before_ ? map_.lines_.contains(offset) : map_.sources_.contains(offset)))
        lines.push_back(line);
    }
    return lines;
  }

  // Each round finds the moved blocks that kept their order among themselves.
  void PairMovedRuns() {
    constexpr int kRounds = 4;
    for (int round = 0; round < kRounds; ++round) {
      const std::vector<CodeLine> before = Unpaired(before_);
      const std::vector<CodeLine> after = Unpaired(after_);
      const std::vector<LinePair> pairs = AlignMovedLines(before, after);
      if (pairs.empty()) return;
      for (const LinePair pair : pairs) Pair(before[pair.before], after[pair.after]);
    }
  }

  // Pairs the free lines that are the only ones on their sides to have a key.
  void PairByUniqueKeys(const auto& for_each_key) {
    std::map<uint64_t, std::pair<std::vector<const CodeLine*>, std::vector<const CodeLine*>>> lines;
    for (const CodeLine& line : before_.lines) {
      for_each_key(before_, line, [&](uint64_t key) { lines[key].first.push_back(&line); });
    }
    for (const CodeLine& line : after_.lines) {
      for_each_key(after_, line, [&](uint64_t key) { lines[key].second.push_back(&line); });
    }
    for (const auto& [key, both] : lines) {
      if (both.first.size() != 1 || both.second.size() != 1) continue;
      Pair(*both.first[0], *both.second[0]);
    }
  }

  // The alignment takes similar lines that changed places for lines that were edited.
  void PairByUniqueCode() {
    constexpr float kLeastWeight = 3;
    PairByUniqueKeys([](const Side&, const CodeLine& line, const auto& add) {
      if (line.signature.weight() >= kLeastWeight) add(line.signature.hash());
    });
  }

  void PairByUniqueCalls() {
    if (map_.lines_.size() == before_.lines.size()) return;
    PairByUniqueKeys([](const Side&, const CodeLine& line, const auto& add) {
      for (const Token token : line.signature.tokens()) {
        if (token > kCallToken) add(token);
      }
    });
  }

  // A stray line does not move with the function. It has the same code, or the same line number.
  void PairStrays() {
    if (map_.keying_ == Keying::kProbes) return;
    const auto is_stray = [](const Side& side, const CodeLine& line) {
      const int64_t last = &line == side.lines.data() ? 0 : (&line)[-1].position;
      return line.position < 0 || line.position - last > kFarLines;
    };
    PairByUniqueKeys([&](const Side& side, const CodeLine& line, const auto& add) {
      if (is_stray(side, line)) add(line.signature.hash());
    });
    PairByUniqueKeys([&](const Side& side, const CodeLine& line, const auto& add) {
      if (is_stray(side, line)) add((side.version.function.line + OffsetOf(line)) & kOffsetMask);
    });
  }

  bool IsRewritten() const {
    if (std::min(before_.lines.size(), after_.lines.size()) < kLinesOfRewrite) return false;
    const auto weigh = [](const Side& side) {
      float weight = 0;
      for (const CodeLine& line : side.lines) weight += line.signature.weight();
      return weight;
    };
    // Against the smaller side, as a function that only grew or shrank is not rewritten.
    return common_weight_ / 2 < kLeastShareOfSameFunction * std::min(weigh(before_), weigh(after_));
  }

  // A line that has code in only one of the builds goes with its neighbours, if they agree.
  void PairByShift() {
    for (const CodeLine& line : Unpaired(before_)) {
      if (const auto offset = map_.Interpolate(OffsetOf(line))) Pair(OffsetOf(line), *offset);
    }
    ForEachLine(before_.version.function, [&](std::span<const Place> line) {
      map_.lines_.try_emplace(line[0].location.offset);
    });
  }

  void MapPlaces() {
    ForEachLine(after_.version.function, [&](std::span<const Place> line) {
      const std::optional<uint32_t> source = map_.Source(line[0].location.offset);
      MapLine(source ? before_.version.function.PlacesOn(*source) : std::span<const Place>(), line);
    });
  }

  // Each new place takes the count of the old place on its line that is most like it.
  void MapLine(std::span<const Place> before, std::span<const Place> after) {
    constexpr size_t kMostComparisons = 1 << 16;
    constexpr float kLeastScore = 0.3;
    constexpr float kForSameNumber = 0.3;
    constexpr float kForSameOrder = 0.1;
    const auto number = [](const Place& place) { return place.location.discriminator; };
    if (same_compiler_ && std::ranges::equal(before, after, {}, number, number)) return;
    if (before.size() * after.size() > kMostComparisons) return;
    std::vector<Signature> signatures;
    for (const Place& place : before) {
      signatures.push_back(before_.version.SignatureOf({&place, 1}));
      // A number that is no longer in the code may be that of a block which was optimised away.
      if (!same_compiler_ || std::ranges::binary_search(after, number(place), {}, number)) {
        map_.renumbered_[place.location];
      }
    }
    const auto rank = [](size_t i, size_t count) {
      return (static_cast<float>(i) + 0.5F) / static_cast<float>(count);
    };
    for (size_t j = 0; j < after.size(); ++j) {
      const Signature signature = after_.version.SignatureOf(after.subspan(j, 1));
      const Place* best = before.size() == 1 && after.size() == 1 ? before.data() : nullptr;
      float best_score = kLeastScore;
      for (size_t i = 0; i < before.size(); ++i) {
        const bool same_number = same_compiler_ && number(before[i]) == number(after[j]);
        const float score =
            signatures[i].Likeness(signature) + (same_number ? kForSameNumber : 0) -
            kForSameOrder * std::abs(rank(i, before.size()) - rank(j, after.size()));
        if (score > best_score) std::tie(best, best_score) = std::pair(&before[i], score);
      }
      (best == nullptr ? map_.new_places_ : map_.renumbered_[best->location])
          .push_back(after[j].location);
    }
  }

  bool same_compiler_;
  PlaceMap& map_;
  Side before_;
  Side after_;
  float common_weight_ = 0;
};

PlaceMap::PlaceMap(const FunctionVersion& before, const FunctionVersion& after, Keying keying,
                   bool same_compiler)
    : keying_(keying),
      // The same checksum means the same probes, whatever the optimiser left of them.
      keeps_all_(keying == Keying::kProbes && before.function.checksum == after.function.checksum) {
  if (!keeps_all_) Builder(before, after, same_compiler, *this).Run();
}

int64_t PlaceMap::PositionOf(uint32_t offset) const {
  return keying_ == Keying::kProbes ? int64_t{offset} : static_cast<int16_t>(offset);
}

// The declaration counts as a line that stayed, and the last shift holds to the function's end.
std::optional<uint32_t> PlaceMap::Interpolate(uint32_t offset) const {
  const int64_t position = PositionOf(offset);
  if (position < 0) return std::nullopt;
  const auto next =
      std::ranges::lower_bound(shifts_, position, {}, [](auto at) { return at.first; });
  const int64_t shift = next == shifts_.begin() || next[-1].first < 0 ? 0 : next[-1].second;
  if (position > 0 && next != shifts_.end() && next->second != shift) return std::nullopt;
  if (position + shift < 0) return std::nullopt;
  return position + shift;
}

std::optional<uint32_t> PlaceMap::Line(uint32_t offset) const {
  if (const auto line = lines_.find(offset); line != lines_.end()) return line->second;
  const std::optional<uint32_t> moved = Interpolate(offset);
  return moved && !sources_.contains(*moved) ? moved : std::nullopt;
}

std::optional<uint32_t> PlaceMap::Source(uint32_t offset) const {
  if (keeps_all_) return offset;
  const auto source = sources_.find(offset);
  return source == sources_.end() ? std::nullopt : std::optional(source->second);
}

std::vector<Location> PlaceMap::Targets(Location location) const {
  const auto found = renumbered_.find(location);
  if (found != renumbered_.end()) return found->second;
  return {{Line(location.offset).value_or(0), location.discriminator}};
}

}  // namespace fdo
