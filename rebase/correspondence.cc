#include "rebase/correspondence.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "base/parallel.h"

namespace fdo {
namespace {

// How alike the code of two orphans must be, and what other evidence takes off that.
constexpr float kLikenessOfStrangers = 0.8;
constexpr float kForSameBareName = 0.35;
constexpr float kForSameCallSite = 0.35;
// The best candidate must lead the next by this much.
constexpr float kLeastLead = 0.05;
// Many small functions have the same code, so code alone pairs only larger ones.
constexpr float kLeastWeightOfStrangers = 8;
constexpr float kLeastWeightOfEqualStrangers = 3;
// Lambdas are numbered, so a new one takes the name of another. Below this, a name is no proof.
constexpr float kDoubtfulLikeness = 0.3;
// Bounds the comparisons for each function.
constexpr size_t kMostCandidates = 128;
constexpr int kMostRounds = 4;

// A callee that only one of the builds has.
constexpr Token kUnknownCallee = kCallToken;

Token TokenOf(std::string_view stem) { return StableHash(stem) | kCallToken; }

class Matcher {
 public:
  Matcher(Correspondence& result, int jobs)
      : result_(result), before_(result.before), after_(result.after), jobs_(jobs) {}

  void Run() {
    PairByName();
    for (int round = 0; round < kMostRounds; ++round) {
      const size_t known = paired_;
      FollowCalls();
      PairStrangers();
      if (paired_ == known) break;
    }
    for (const auto& [old_id, new_id] : doubtful_) {
      if (IsFree(old_id, new_id)) Pair(old_id, new_id);
    }
    ParallelFor(jobs_, result_.maps.size(), [&](size_t id, int) {
      if (result_.successors[id] != kNoFunction) result_.maps[id] = MapPlaces(id);
    });
  }

 private:
  struct Candidate {
    FunctionId old_id;
    FunctionId new_id;
    float score;  // At least 0 if the pair is good enough.
  };

  FunctionVersion Old(FunctionId id) const {
    return {before_[id], [this](const OutlinedCall& call) {
              if (call.function != kNoFunction && !IsOldOrphan(call.function)) {
                return TokenOf(StemOf(after_[result_.successors[call.function]].name));
              }
              return IsInBoth(call.callee) ? TokenOf(call.callee) : kUnknownCallee;
            }};
  }

  FunctionVersion New(FunctionId id) const {
    return {after_[id], [this](const OutlinedCall& call) {
              const bool paired = call.function != kNoFunction && !IsNewOrphan(call.function);
              return paired || IsInBoth(call.callee) ? TokenOf(call.callee) : kUnknownCallee;
            }};
  }

  // Or in neither, as a function of the C library is.
  bool IsInBoth(std::string_view stem) const { return before_.Knows(stem) == after_.Knows(stem); }

  bool IsOldOrphan(FunctionId id) const { return result_.successors[id] == kNoFunction; }
  bool IsNewOrphan(FunctionId id) const { return result_.predecessors[id] == kNoFunction; }
  bool IsFree(FunctionId old_id, FunctionId new_id) const {
    return IsOldOrphan(old_id) && IsNewOrphan(new_id);
  }

  // A function that is in the other build, but was not outlined there, was not renamed.
  static bool MayBeRenamed(const OutlinedFunction& function, const OutlineIndex& other) {
    const std::string_view stem = StemOf(function.name);
    return !other.WithStem(stem).empty() || !other.outline().HasSymbol(stem);
  }

  PlaceMap MapPlaces(FunctionId old_id) const {
    return {Old(old_id), New(result_.successors[old_id]), before_.outline().keying,
            before_.outline().compiler == after_.outline().compiler};
  }

  void Pair(FunctionId old_id, FunctionId new_id) {
    result_.successors[old_id] = new_id;
    result_.predecessors[new_id] = old_id;
    unfollowed_.push_back(old_id);
    ++paired_;
  }

  float Likeness(FunctionId old_id, FunctionId new_id) const {
    return Old(old_id).WholeSignature().Likeness(New(new_id).WholeSignature());
  }

  void PairByName() {
    const size_t count = before_.outline().functions.size();
    std::vector<std::vector<Candidate>> found(count);
    ParallelFor(jobs_, count, [&](size_t id, int) { found[id] = ScoreNamesakes(id); });
    std::vector<Candidate> candidates;
    for (const auto& some : found) candidates.insert(candidates.end(), some.begin(), some.end());
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
    for (const auto& [old_id, new_id, score] : candidates) {
      if (score < 0) {
        doubtful_.emplace_back(old_id, new_id);
      } else if (IsFree(old_id, new_id)) {
        Pair(old_id, new_id);
      }
    }
  }

  std::vector<Candidate> ScoreNamesakes(FunctionId id) const {
    const OutlinedFunction& function = before_[id];
    const std::span<const FunctionId> peers = before_.WithStem(StemOf(function.name));
    const std::span<const FunctionId> namesakes = after_.WithStem(StemOf(function.name));
    // Among hundreds of lambdas, the likeliest are those at about the same place in the list.
    const size_t rank = std::ranges::lower_bound(peers, id) - peers.begin();
    const size_t middle = rank * namesakes.size() / peers.size();
    const size_t first = middle - std::min(middle, kMostCandidates / 2);
    const Signature code = Old(id).WholeSignature();
    std::vector<Candidate> candidates;
    for (size_t i = first; i < std::min(namesakes.size(), first + kMostCandidates); ++i) {
      const OutlinedFunction& other = after_[namesakes[i]];
      const bool same_source = other.file == function.file;
      if (!same_source && peers.size() + namesakes.size() > kMostCandidates) continue;
      const float likeness = code.Likeness(New(namesakes[i]).WholeSignature());
      const float distance =
          std::abs(static_cast<float>(other.line) - static_cast<float>(function.line));
      const float hints = (other.name == function.name ? 0.5F : 0) + (same_source ? 0.25F : 0) +
                          0.1F / (1 + distance);
      // Doubtful pairs have negative scores, in the same order.
      const float doubt = likeness < kDoubtfulLikeness ? 2 : 0;
      candidates.push_back({id, namesakes[i], likeness + hints - doubt});
    }
    return candidates;
  }

  void PairRenamed(FunctionId old_id, FunctionId new_id) {
    Pair(old_id, new_id);
    if (result_.respelling.Learn(StemOf(before_[old_id].name), StemOf(after_[new_id].name))) {
      PairRespelled();
    }
  }

  void PairRespelled() {
    for (FunctionId id = 0; id < result_.successors.size(); ++id) {
      if (!IsOldOrphan(id)) continue;
      const std::string stem = result_.respelling.Apply(StemOf(before_[id].name));
      const std::span<const FunctionId> namesakes = after_.WithStem(stem);
      if (before_.Knows(stem) || namesakes.size() != 1 || !IsNewOrphan(namesakes[0])) continue;
      Pair(id, namesakes[0]);
    }
  }

  const std::string& BareName(Name name) {
    const auto [entry, is_new] = bare_names_.try_emplace(name);
    if (is_new) entry->second = BareNameOf(std::string(StemOf(name)));
    return entry->second;
  }

  // Two functions that both builds have are different functions, unless their names are numbered.
  bool CouldBeOne(FunctionId old_id, FunctionId new_id) {
    if (BareName(before_[old_id].name) == BareName(after_[new_id].name)) return true;
    return !after_.Knows(StemOf(before_[old_id].name)) &&
           !before_.Knows(StemOf(after_[new_id].name));
  }

  float Score(FunctionId old_id, FunctionId new_id, float likeness) {
    const bool same = BareName(before_[old_id].name) == BareName(after_[new_id].name);
    return likeness - kLikenessOfStrangers + (same ? kForSameBareName : 0);
  }

  // Pairs the candidates that are good enough, and clearly the best for both of their functions.
  void PairClearWinners(const std::vector<Candidate>& candidates) {
    struct Best {
      float first = -1;
      float second = -1;
      void See(float score) {
        second = std::max(second, std::min(score, std::exchange(first, std::max(first, score))));
      }
      bool IsClearly(float score) const { return score == first && score - second >= kLeastLead; }
    };
    std::unordered_map<FunctionId, Best> for_old;
    std::unordered_map<FunctionId, Best> for_new;
    for (const auto& [old_id, new_id, score] : candidates) {
      for_old[old_id].See(score);
      for_new[new_id].See(score);
    }
    for (const auto& [old_id, new_id, score] : candidates) {
      if (score >= 0 && for_old[old_id].IsClearly(score) && for_new[new_id].IsClearly(score) &&
          IsFree(old_id, new_id)) {
        PairRenamed(old_id, new_id);
      }
    }
  }

  std::vector<FunctionId> OrphansCalledIn(std::span<const Place> places, bool in_old) const {
    std::vector<FunctionId> orphans;
    for (const Place& place : places) {
      for (const OutlinedCall& call : place.calls) {
        const FunctionId id = call.function;
        if (id == kNoFunction) continue;
        const bool is_orphan = in_old ? IsOldOrphan(id) && MayBeRenamed(before_[id], after_)
                                      : IsNewOrphan(id) && MayBeRenamed(after_[id], before_);
        if (is_orphan) orphans.push_back(id);
      }
    }
    std::ranges::sort(orphans);
    orphans.erase(std::unique(orphans.begin(), orphans.end()), orphans.end());
    return orphans;
  }

  void FollowCalls() {
    while (!unfollowed_.empty()) {
      for (const FunctionId id : std::exchange(unfollowed_, {})) FollowCallsOf(id);
    }
  }

  void FollowCallsOf(FunctionId id) {
    const OutlinedFunction& old_caller = before_[id];
    const OutlinedFunction& new_caller = after_[result_.successors[id]];
    if (OrphansCalledIn(old_caller.places, true).empty()) return;
    if (OrphansCalledIn(new_caller.places, false).empty()) return;
    const PlaceMap map = MapPlaces(id);
    std::optional<uint32_t> last;
    for (const Place& place : old_caller.places) {
      const uint32_t offset = place.location.offset;
      if (place.calls.empty() || std::exchange(last, offset) == offset) continue;
      const std::optional<uint32_t> line = map.Line(offset);
      if (!line) continue;
      const std::vector<FunctionId> olds = OrphansCalledIn(old_caller.PlacesOn(offset), true);
      const std::vector<FunctionId> news = OrphansCalledIn(new_caller.PlacesOn(*line), false);
      if (std::max(olds.size(), news.size()) > kMostCandidates) continue;
      std::vector<Candidate> candidates;
      for (const FunctionId old_id : olds) {
        for (const FunctionId new_id : news) {
          if (!CouldBeOne(old_id, new_id)) continue;
          const float score = Score(old_id, new_id, Likeness(old_id, new_id));
          candidates.push_back({old_id, new_id, score + kForSameCallSite});
        }
      }
      PairClearWinners(candidates);
    }
  }

  // Compares each old orphan with the new ones that are nearest in size.
  void PairStrangers() {
    using Orphan = std::pair<FunctionId, Signature>;
    const auto weight = [](const Orphan& orphan) { return orphan.second.weight(); };
    std::vector<Orphan> news;
    for (FunctionId id = 0; id < result_.predecessors.size(); ++id) {
      if (IsNewOrphan(id) && MayBeRenamed(after_[id], before_)) {
        news.emplace_back(id, New(id).WholeSignature());
      }
    }
    std::ranges::stable_sort(news, {}, weight);
    std::vector<Candidate> candidates;
    for (FunctionId id = 0; id < result_.successors.size() && !news.empty(); ++id) {
      if (!IsOldOrphan(id) || !MayBeRenamed(before_[id], after_)) continue;
      const Signature code = Old(id).WholeSignature();
      const size_t middle =
          std::ranges::lower_bound(news, code.weight(), {}, weight) - news.begin();
      const size_t first = middle - std::min(middle, kMostCandidates / 2);
      for (size_t i = first; i < std::min(news.size(), first + kMostCandidates); ++i) {
        const auto& [new_id, new_code] = news[i];
        const float likeness = code.Likeness(new_code);
        if (likeness < kDoubtfulLikeness || !CouldBeOne(id, new_id)) continue;
        // A small function needs both its bare name and its code.
        const bool is_small = code.weight() < (likeness == 1 ? kLeastWeightOfEqualStrangers
                                                             : kLeastWeightOfStrangers);
        candidates.push_back(
            {id, new_id, Score(id, new_id, likeness) - (is_small ? kForSameBareName : 0)});
      }
    }
    PairClearWinners(candidates);
  }

  Correspondence& result_;
  const OutlineIndex& before_;
  const OutlineIndex& after_;
  int jobs_;
  size_t paired_ = 0;
  std::vector<FunctionId> unfollowed_;
  std::vector<std::pair<FunctionId, FunctionId>> doubtful_;
  std::unordered_map<Name, std::string> bare_names_;
};

}  // namespace

Correspondence::Correspondence(const Outline& old_outline, const Outline& new_outline, int jobs)
    : before(old_outline),
      after(new_outline),
      successors(old_outline.functions.size(), kNoFunction),
      predecessors(new_outline.functions.size(), kNoFunction),
      maps(old_outline.functions.size()) {
  Matcher(*this, jobs).Run();
}

std::string Correspondence::NewStemOf(std::string_view stem) const {
  for (const FunctionId id : before.WithStem(stem)) {
    if (successors[id] != kNoFunction) return std::string(StemOf(after[successors[id]].name));
  }
  if (after.Knows(stem) || !before.Knows(stem)) return std::string(stem);
  std::string respelled = respelling.Apply(stem);
  return after.Knows(respelled) ? respelled : "";
}

}  // namespace fdo
