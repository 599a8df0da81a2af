#include "perf/counting_pass.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"

namespace fdo {
namespace {

class UntranslatedStack final : public UnreadBranches {
 public:
  UntranslatedStack(const SampleTranslator& translator, const RawSample& raw)
      : translator_(translator), raw_(raw) {}

  bool AddTo(TraceCounts& traces, Count weight) const override {
    return translator_.CountBranches(raw_, weight, traces);
  }

 private:
  const SampleTranslator& translator_;
  const RawSample& raw_;
};

}  // namespace

CountingPass::CountingPass(const RecordingIndex& index, EventChoice choice,
                           const BinaryMatches& matches, const CodeSpace& code,
                           const ReadOptions& options, const CounterFactory& make_counter)
    : choice_(std::move(choice)),
      spaces_(index, matches, code, options.pids),
      pids_(options.pids),
      mappings_choose_process_(index.is_text),
      uses_branches_(choice_.gives_ranges() && options.use_branches != false) {
  workers_.reserve(options.jobs);
  for (int i = 0; i < options.jobs; ++i) {
    workers_.push_back({SampleTranslator(spaces_), make_counter(code), {}});
  }
}

bool CountingPass::AgreesWith(const CountingPass& other) const {
  return choice_.chosen == other.choice_.chosen && uses_branches_ == other.uses_branches_ &&
         choice_.event.frequency_mode == other.choice_.event.frequency_mode &&
         spaces_ == other.spaces_;
}

Recording::Visitor CountingPass::visitor() {
  return [this](const RawSample& raw, int worker) { Visit(raw, workers_[worker]); };
}

void CountingPass::Visit(const RawSample& raw, Worker& worker) const {
  SampleTally& tally = worker.tally;
  AddTo(tally.read, raw.repeats);
  if (!choice_.chosen[raw.event]) return AddTo(tally.other_events, raw.repeats);
  if (!pids_.empty() && std::ranges::find(pids_, raw.pid) == pids_.end() &&
      (raw.pid != kUnknownPid || !mappings_choose_process_)) {
    return AddTo(tally.other_processes, raw.repeats);
  }
  if (!worker.translator.Enter(raw)) return;
  Totals& totals = worker.totals;
  AddTo(totals.samples, raw.repeats);
  AddTo(totals.periods, SaturatingMultiply(raw.repeats, raw.period));
  AddTo(totals.entries, SaturatingMultiply(raw.repeats, raw.branch_count()));
  totals.deepest = std::max(totals.deepest, raw.branch_count());

  Sample sample{.time = raw.time};
  sample.ip = worker.translator.Translate(raw.ip);
  // A branch stack is a stretch of the run whenever it was taken, so only the mean period matters.
  sample.ip_weight = SaturatingMultiply(raw.repeats, choice_.event.frequency_mode ? raw.period : 1);
  sample.branch_weight = raw.repeats;
  if (!raw.call_chain.empty() && worker.counter->needs_call_chains()) {
    sample.call_chain = worker.translator.TranslateCallChain(raw);
  }
  if (!raw.values.empty() && uses_branches_) sample.values = worker.translator.TranslateValues(raw);
  const UntranslatedStack stack(worker.translator, raw);
  if (uses_branches_ && sample.call_chain.empty() && worker.counter->takes_unread_branches()) {
    sample.unread_branches = &stack;
  } else if (uses_branches_) {
    sample.branches = worker.translator.TranslateBranches(raw);
  }
  if (IsInside(sample.ip)) AddTo(tally.with_hit, raw.repeats);
  if (worker.counter->Add(sample)) AddTo(tally.with_branches, raw.repeats);
}

SampleWeights CountingPass::Weights() const {
  constexpr size_t kShallowestHardware = 4;
  Totals all{.deepest = kShallowestHardware};
  for (const Worker& worker : workers_) {
    AddTo(all.samples, worker.totals.samples);
    AddTo(all.periods, worker.totals.periods);
    AddTo(all.entries, worker.totals.entries);
    all.deepest = std::max(all.deepest, worker.totals.deepest);
  }
  // A period of 1 is what text without periods has, and what --every_branch writes.
  if (all.periods <= all.samples) return {};
  const auto share = [](Count total, Count parts) {
    return std::max<Count>(SaturatingAdd(total, parts / 2) / std::max<Count>(parts, 1), 1);
  };
  // A deeper stack gives more counts for the same work. The recorder's have no fixed depth.
  const Count entries =
      choice_.event.bursts ? all.entries : SaturatingMultiply(all.samples, all.deepest);
  const std::string unit = UnitOf(choice_.event);
  const CountWeight hits{unit, choice_.event.frequency_mode ? 1 : share(all.periods, all.samples)};
  const Count branches =
      SaturatingMultiply(all.periods / 1000, choice_.event.branches_per_millisecond) / 1000;
  if (branches == 0) return {{unit, share(all.periods, entries)}, hits};
  return {{kBranchUnit, share(branches, entries), 0, branches, all.periods}, hits};
}

// Adds the workers' counts pairwise, so that many cores leave no long serial merge.
std::vector<SampleCounts> CountingPass::Finish(SampleTally& tally) {
  const int jobs = static_cast<int>(workers_.size());
  for (const Worker& worker : workers_) tally.Add(worker.tally);
  std::vector<std::vector<SampleCounts>> parts(workers_.size());
  ParallelFor(jobs, workers_.size(), [&](size_t i, int) {
    parts[i] = workers_[i].counter->Finish();
    workers_[i].counter.reset();
  });
  for (size_t step = 1; step < parts.size(); step *= 2) {
    ParallelFor(jobs, (parts.size() + step - 1) / (2 * step), [&](size_t pair, int) {
      std::vector<SampleCounts>& sum = parts[2 * step * pair];
      const std::vector<SampleCounts> other = std::move(parts[2 * step * pair + step]);
      for (size_t binary = 0; binary < sum.size(); ++binary) sum[binary].Merge(other[binary]);
    });
  }
  return std::move(parts[0]);
}

}  // namespace fdo
