#include "perf/spe_counter.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "perf/sample_translator.h"
#include "perf/spe_advice.h"
#include "samples/count_table.h"
#include "samples/no_samples.h"

namespace fdo {
namespace {

// An operation in the code space.
struct PackedOperation {
  // In the place of a target.
  static constexpr CodeOffset kNoBranch = ~CodeOffset{0};
  static constexpr CodeOffset kNotTaken = kNoBranch - 1;

  CodeOffset address;
  CodeOffset target = kNoBranch;
  CodeOffset previous_target = kOutside;
  bool mispredicted = false;

  CountTable::Key Pack() const {
    return {uint64_t{address} << 32 | target,
            previous_target << 1 | static_cast<uint32_t>(mispredicted)};
  }
  static PackedOperation Unpack(CountTable::Key key) {
    return {static_cast<CodeOffset>(key.wide >> 32), static_cast<CodeOffset>(key.wide),
            key.narrow >> 1, (key.narrow & 1) != 0};
  }
};

class OperationCounter {
 public:
  OperationCounter(const AddressSpaces& spaces, const CodeSpace& code, const ReadOptions& options,
                   bool is_text)
      : code_(code), options_(options), is_text_(is_text) {
    workers_.reserve(options.jobs);
    for (int i = 0; i < options.jobs; ++i) workers_.push_back({SampleTranslator(spaces)});
  }

  void Visit(const RawSample& raw, int index) {
    Worker& worker = workers_[index];
    if (!options_.pids.empty() && std::ranges::count(options_.pids, raw.pid) == 0 &&
        (raw.pid != kUnknownPid || !is_text_)) {
      return AddTo(worker.tally.other_processes, raw.repeats);
    }
    if (!worker.translator.Enter(raw)) return;
    const PackedOperation operation = Translate(raw, worker);
    if (IsInside(operation.address)) {
      AddTo(worker.tally.with_hit, raw.repeats);
    } else if (!IsInside(operation.target)) {
      return;
    }
    AddTo(worker.tally.with_branches, raw.repeats);
    if (raw.repeats != 1) return worker.table.Add(operation.Pack(), raw.repeats);
    worker.pending[worker.pending_count++] = worker.table.Locator()(operation.Pack());
    if (worker.pending_count == worker.pending.size()) worker.Flush();
  }

  // Elsewhere than on Arm, stacks that all hold one taken branch are just shallow.
  bool LooksLikeSpe() const {
    return std::ranges::none_of(workers_, &Worker::saw_other_stack) &&
           (code_.binaries()[0].elf().architecture() == Architecture::kAArch64 ||
            std::ranges::any_of(workers_, &Worker::saw_more_than_taken_branches));
  }

  // With `filtered`, operations other than branches were not all sampled alike.
  CountedRecording Finish(bool filtered) {
    const size_t binaries = code_.binaries().size();
    CountedRecording result{.counts = std::vector<SampleCounts>(binaries),
                            .operations = std::vector<OperationCounts>(binaries)};
    for (Worker& worker : workers_) {
      worker.Flush();
      result.tally.Add(worker.tally);
      std::vector<OperationCounts> own(binaries);
      std::exchange(worker.table, {}).ForEach([&](CountTable::Key key, Count count) {
        Locate(PackedOperation::Unpack(key), count, own);
      });
      for (size_t i = 0; i < binaries; ++i) result.operations[i].Merge(own[i]);
    }
    const auto is_other = [](const OperationCount& entry) {
      return entry.operation.kind == SampledOperation::Kind::kOther;
    };
    for (size_t i = 0; i < binaries; ++i) {
      OperationCounts& operations = result.operations[i];
      for (const auto& [operation, count, mispredicted] : operations.entries) {
        if (operation.address == kExternalAddress) continue;
        result.counts[i].hits.push_back({operation.address, count});
      }
      result.counts[i].Normalize();
      if (filtered) std::erase_if(operations.entries, is_other);
      if (std::ranges::any_of(operations.entries, is_other)) {
        operations.unfiltered_branches = operations.branches;
      }
      if (operations.branches == 0 || options_.use_branches == false) operations = {};
    }
    result.tally.as_operations = result.tally.with_branches;
    return result;
  }

 private:
  struct alignas(64) Worker {
    SampleTranslator translator;
    CountTable table = {};
    SampleTally tally = {};
    bool saw_other_stack = false;
    bool saw_more_than_taken_branches = false;
    // Counted in batches, so that their slots have reached the cache.
    std::array<CountTable::Lookup, 64> pending = {};
    size_t pending_count = 0;

    void Flush() { table.Increment({pending.data(), std::exchange(pending_count, 0)}); }
  };

  PackedOperation Translate(const RawSample& raw, Worker& worker) const {
    const size_t depth = raw.branch_count();
    PackedOperation operation{};
    RuntimeAddress address = raw.ip;
    size_t next = 0;
    if (depth > 0 && raw.branch(0).from != 0) {
      const RawBranch branch = raw.branch(next++);
      // Text may have no column for the address.
      worker.saw_other_stack |= branch.from != raw.ip && !is_text_;
      address = branch.from;
      operation.mispredicted = branch.mispredicted();
      operation.target = (branch.flags & RawBranch::kNotTaken) != 0
                             ? PackedOperation::kNotTaken
                             : worker.translator.Translate(branch.to);
    }
    if (depth > next && raw.branch(next).from == 0) {
      operation.previous_target = worker.translator.Translate(raw.branch(next++).to);
    }
    worker.saw_other_stack |= next != depth;
    worker.saw_more_than_taken_branches |=
        operation.target >= PackedOperation::kNotTaken || IsInside(operation.previous_target);
    operation.address = worker.translator.Translate(address);
    return operation;
  }

  ElfAddress AddressIn(size_t binary, CodeOffset offset) const {
    if (!IsInside(offset)) return kExternalAddress;
    const CodeSpace::Place place = code_.Locate(offset);
    return place.binary == binary ? place.address : kExternalAddress;
  }

  void Locate(const PackedOperation& packed, Count count, std::vector<OperationCounts>& out) const {
    using OperationKind = SampledOperation::Kind;
    const OperationKind kind = packed.target == PackedOperation::kNoBranch ? OperationKind::kOther
                               : packed.target == PackedOperation::kNotTaken
                                   ? OperationKind::kNotTaken
                                   : OperationKind::kTaken;
    const Count mispredicted = packed.mispredicted ? count : 0;
    if (IsInside(packed.address)) {
      const auto [binary, address] = code_.Locate(packed.address);
      out[binary].entries.push_back({{address, kind, AddressIn(binary, packed.target),
                                      AddressIn(binary, packed.previous_target)},
                                     count,
                                     mispredicted});
      if (kind != OperationKind::kOther) AddTo(out[binary].branches, count);
    }
    if (!IsInside(packed.target)) return;
    const auto [binary, target] = code_.Locate(packed.target);
    // A return from the kernel may land anywhere, and is no call.
    const bool from_kernel = IsInside(packed.address)
                                 ? code_.IsKernelCode(code_.Locate(packed.address).binary)
                                 : packed.address == kOutsideInKernel;
    if (AddressIn(binary, packed.address) == kExternalAddress &&
        from_kernel == code_.IsKernelCode(binary)) {
      out[binary].entries.push_back({{kExternalAddress, kind, target}, count, mispredicted});
    }
  }

  const CodeSpace& code_;
  const ReadOptions& options_;
  bool is_text_;
  std::vector<Worker> workers_;
};

bool HasLoneBranches(const std::vector<SampleCounts>& counts) {
  const auto is_lone = [](const BranchCount& branch) {
    return branch.from == kExternalAddress || branch.unfollowed == branch.count;
  };
  return std::ranges::any_of(counts, &SampleCounts::has_branches) &&
         std::ranges::all_of(counts, [&](const SampleCounts& binary) {
           return std::ranges::all_of(binary.branches, is_lone);
         });
}

void ReportTrace(const SpeRecording& trace, const SpeTally& tally, const ReadOptions& options,
                 Diagnostics& diagnostics) {
  const std::string& path = trace.index().path;
  const RecordedEvent& event = trace.index().events[trace.event()];
  const std::string skipped = DescribeSkipped(tally);
  if (tally.records == 0) {
    FailWithoutSamples(path, ": its Arm SPE trace holds no records",
                       skipped.empty() ? "" : ", only ", skipped, "; record a longer run with '",
                       kSpeRecipe, '\'');
  }
  if (!options.pids.empty() && tally.placed_by_address > tally.records / 100) {
    Fail(path, ": does not say which process an SPE record is from; leave out --pid, or ",
         kSpeProcessCure);
  }
  if (!skipped.empty()) diagnostics.Note(path, ": its SPE trace has ", skipped);
  for (const std::string& warning : SpeWarnings(event, tally))
    diagnostics.Warn(path, ": ", warning);
  if (options.use_branches == false && FiltersOperations(event)) {
    diagnostics.Warn(path, ": only some kinds of operation were sampled, so its plain samples are ",
                     "skewed; leave out --use_lbr=false");
  }
}

}  // namespace

const SpeRecording* ChooseSpeTrace(const Recording& recording, const ReadOptions& options) {
  const SpeRecording* trace = recording.spe_trace();
  if (trace == nullptr) return nullptr;
  const RecordingIndex& index = trace->index();
  if (!options.event.empty()) {
    const std::string& name = index.events[trace->event()].name;
    return name == options.event || options.event.starts_with("arm_spe") ? trace : nullptr;
  }
  const bool has_other = std::ranges::any_of(index.events, [&](const RecordedEvent& event) {
    return event.samples > 0 && (event.has_branch_stacks || options.use_branches == false);
  });
  return has_other ? nullptr : trace;
}

CountedRecording CountSpeTrace(const SpeRecording& trace, const BinaryMatches& matches,
                               const CodeSpace& code, const ReadOptions& options,
                               Diagnostics& diagnostics) {
  const AddressSpaces spaces(trace.index(), matches, code, options.pids);
  diagnostics.EndPhase("index the recording");
  OperationCounter counter(spaces, code, options, /*is_text=*/false);
  const SpeTally tally =
      trace.Decode([&](const RawSample& raw, int worker) { counter.Visit(raw, worker); });
  diagnostics.EndPhase("count samples");
  ReportTrace(trace, tally, options, diagnostics);
  const RecordedEvent& event = trace.index().events[trace.event()];
  CountedRecording result = counter.Finish(FiltersOperations(event));
  if (const std::vector<std::string> causes = SpeWarnings(event, tally);
      !causes.empty() && tally.unplaced + tally.of_unknown_threads > 0 &&
      std::ranges::all_of(result.counts, &SampleCounts::empty)) {
    FailWithoutSamples(trace.index().path, ": ", Join(causes, "; and "));
  }
  result.event = event.name;
  if (event.period > 1) result.weights.hits = {UnitOf(event), event.period};
  result.tally.read = tally.records - tally.not_retired - tally.of_unknown_threads - tally.unplaced;
  return result;
}

void RecountIfDecodedSpe(const Recording& recording, const EventChoice& choice,
                         const AddressSpaces& spaces, const CodeSpace& code,
                         const ReadOptions& options, CountedRecording& counted) {
  if (!HasLoneBranches(counted.counts)) return;
  const RecordingIndex& index = recording.index();
  OperationCounter counter(spaces, code, options, index.is_text);
  recording.ForEachSample([&](const RawSample& raw, int worker) {
    if (choice.chosen[raw.event]) counter.Visit(raw, worker);
  });
  if (!counter.LooksLikeSpe()) return;
  // perf inject keeps the event that it decoded.
  CountedRecording again =
      counter.Finish(std::ranges::any_of(index.events, [](const RecordedEvent& event) {
        return event.name.starts_with("arm_spe") && FiltersOperations(event);
      }));
  counted.counts = std::move(again.counts);
  counted.operations = std::move(again.operations);
  counted.tally.with_hit = again.tally.with_hit;
  counted.tally.with_branches = counted.tally.as_operations = again.tally.with_branches;
  if (choice.event.frequency_mode) counted.weights = {};  // Each record has counted as one.
}

}  // namespace fdo
