#include "convert/to_gcda.h"

#include <algorithm>
#include <numeric>

#include "addr2line.h"
#include "base/error.h"
#include "base/parallel.h"
#include "convert/sampled_binary.h"
#include "formats/gcov_reader.h"
#include "gcc/counters/function_matcher.h"
#include "gcc/counters/line_matcher.h"
#include "gcc/counters/own_notes.h"
#include "model/merge.h"
#include "sample_reader.h"

namespace fdo {
namespace {

// Scaling up keeps the fractions of rare arcs. The summary has 32 bits for the largest count.
constexpr double kLargestScale = 64;
constexpr double kLargestCount = 1 << 30;
constexpr double kSmallShareReached = 0.7;

using OwnNotes = std::vector<std::vector<NotesFunctionId>>;

// Adds up what the functions of all binaries contribute.
class Estimator {
 public:
  Estimator(const NotesIndex& notes, int jobs) : notes_(notes), jobs_(jobs) {}

  // `weights` says how much each function ran. `match` is called on several threads.
  void Add(std::span<const SampledFunction> functions, const OwnNotes& own,
           const std::vector<Count>& weights,
           const std::function<Contributions(size_t, const Frames&)>& match) {
    CheckReleases(functions, own);
    std::vector<Contributions> matched(functions.size());
    ParallelFor(jobs_, functions.size(), [&](size_t i, int) {
      if (own[i].empty() || weights[i] == 0) return;
      const Frames frames = FindFrames(notes_, own[i], functions[i].source);
      CheckSameSource(notes_, frames, functions[i].source);
      matched[i] = match(i, frames);
    });
    for (size_t i = 0; i < functions.size(); ++i) {
      for (const auto& [copies, estimate] : matched[i]) {
        for (const NotesFunctionId id : copies) estimates_[id].Add(estimate);
      }
      if (own[i].empty()) {
        AddMissing(functions[i].function.name, weights[i]);
      } else {
        AddTo(reached_, weights[i]);
      }
    }
  }

  void AddMissing(std::string_view name, Count weight) {
    AddTo(missing_, weight);
    if (weight > busiest_missing_.first) busiest_missing_ = {weight, std::string(name)};
  }

  ProgramCounters Finish(const std::string& binary, Diagnostics& diagnostics) const {
    Report(binary, diagnostics);
    diagnostics.EndPhase("match the code to the notes");
    double largest = 1;
    std::vector<NotesFunctionId> ids;
    for (const auto& [id, estimate] : estimates_) {
      largest = std::max(largest, std::ranges::max(estimate.arcs));
      ids.push_back(id);
    }
    const double scale = std::min(kLargestScale, kLargestCount / largest);
    ProgramCounters program{.largest_count = static_cast<uint32_t>(largest * scale)};
    for (const NotesFile& file : notes_.files())
      program.files.emplace_back(file.notes.functions.size());
    ParallelFor(jobs_, ids.size(), [&](size_t i, int) {
      const NotesFunctionId id = ids[i];
      program.files[id.file][id.function] =
          ToCounters(estimates_.at(id), notes_[id], notes_.BlocksOf(id), scale);
    });
    diagnostics.EndPhase("balance the counters");
    return program;
  }

 private:
  void CheckReleases(std::span<const SampledFunction> functions, const OwnNotes& own) {
    for (size_t i = 0; i < functions.size(); ++i) {
      const Compiler compiler = functions[i].source.unit->compiler;
      if (compiler.family != Compiler::Family::kGcc) continue;
      releases_.insert(compiler.major);
      if (!own[i].empty()) CheckRelease(notes_.files()[own[i][0].file], {compiler.major});
    }
  }

  static void CheckRelease(const NotesFile& file, const std::set<uint32_t>& releases) {
    const uint32_t major = file.notes.header.gcc_major();
    if (releases.contains(major)) return;
    FailOtherBuild(file, StrCat("GCC ", major, " wrote them, and GCC ", *releases.begin(),
                                " built the binary"));
  }

  void Report(const std::string& binary, Diagnostics& diagnostics) const {
    if (releases_.empty()) {
      Fail(binary, ": GCC built none of the sampled code; for clang, use create_llvm_prof");
    }
    for (const NotesFile& file : notes_.files()) CheckRelease(file, releases_);
    const std::string advice =
        StrCat(", such as ", Quote(busiest_missing_.second),
               "; name the directories of all its objects, and compile them with the flags that "
               "'create_gcda --print_flags=train' prints");
    if (reached_ == 0) {
      Fail(binary, ": ", notes_.files()[0].path,
           " and the other notes have none of its sampled functions", advice);
    }
    if (estimates_.empty()) Fail(binary, ": too few samples to count any arc; record a longer run");
    const Count all = SaturatingAdd(reached_, missing_);
    diagnostics.Note(Percent(reached_, all), " of the samples with debug info reached a graph, in ",
                     Plural(estimates_.size(), "function"));
    if (static_cast<double>(reached_) < kSmallShareReached * static_cast<double>(all)) {
      diagnostics.Warn(binary, ": many samples are in functions that have no notes", advice);
    }
  }

  const NotesIndex& notes_;
  int jobs_;
  std::map<NotesFunctionId, FunctionEstimate> estimates_;
  std::set<uint32_t> releases_;
  Count reached_ = 0;
  Count missing_ = 0;
  std::pair<Count, std::string> busiest_missing_;
};

void AddSamples(const SampledBinary& sampled, const NotesIndex& notes, Estimator& estimator) {
  const std::vector<SampledFunction>& functions = sampled.code.functions();
  const OwnNotes own = FindOwnNotes(functions, notes);
  const CountedCode counted(sampled.binary->elf(), sampled.symbols, sampled.code, sampled.samples,
                            sampled.counts);
  const auto id_at = [&](ElfAddress address) -> std::optional<uint32_t> {
    const SampledFunction* function = sampled.code.Find(address);
    if (function == nullptr || function->function.entry != address) return std::nullopt;
    const std::vector<NotesFunctionId>& copies = own[sampled.code.IndexOf(*function)];
    return copies.empty() ? std::nullopt : std::optional(notes[copies[0]].id);
  };
  std::vector<Count> weights;
  weights.reserve(sampled.counts.functions.size());
  for (const FunctionCounts& counts : sampled.counts.functions) {
    weights.push_back(std::accumulate(counts.instructions.begin(), counts.instructions.end(),
                                      Count{0}, SaturatingAdd));
  }
  estimator.Add(functions, own, weights, [&](size_t i, const Frames& frames) {
    return MatchFunction(
        {functions[i], counted.Balanced(functions[i]), sampled.counts.functions[i].branches, id_at},
        notes, frames);
  });
}

// A profile has one entry for a function and its clones.
const FunctionProfile* ProfileOf(const Function& function, const SourceProfile& profile) {
  std::vector<std::string_view> symbols = function.aliases;
  symbols.insert(symbols.begin(), function.name);
  for (const std::string_view symbol : symbols) {
    for (const std::string_view name : {symbol, symbol.substr(0, symbol.find('.'))}) {
      const auto found = profile.functions.find({name});
      if (found != profile.functions.end()) return &found->second;
    }
  }
  return nullptr;
}

// Returns whether the profile has any of the binary's functions.
bool AddLineCounts(const Binary& binary, const SourceProfile& profile, const NotesIndex& notes,
                   int jobs, Estimator& estimator, Diagnostics& diagnostics) {
  const SymbolMap symbols(binary);
  std::vector<ElfAddress> entries;
  for (const Function& function : symbols.functions()) {
    if (ProfileOf(function, profile) != nullptr) entries.push_back(function.entry);
  }
  if (entries.empty()) return false;
  std::vector<SampledFunction> functions =
      Addr2line(binary, symbols, entries, {.with_files = true, .jobs = jobs}, diagnostics);
  std::erase_if(functions, [&](const auto& one) { return !ProfileOf(one.function, profile); });
  std::map<const FunctionProfile*, Count> clones;
  for (const SampledFunction& one : functions) ++clones[ProfileOf(one.function, profile)];
  std::vector<Count> weights;
  for (const SampledFunction& one : functions) {
    const FunctionProfile* counts = ProfileOf(one.function, profile);
    weights.push_back(counts->total / clones[counts]);
  }
  estimator.Add(functions, FindOwnNotes(functions, notes), weights,
                [&](size_t i, const Frames& frames) {
                  const FunctionProfile* counts = ProfileOf(functions[i].function, profile);
                  const double share = 1 / static_cast<double>(clones.at(counts));
                  return MatchLines(functions[i].source, *counts, share, notes, frames);
                });
  return true;
}

// The sum of the gcov profiles, or nothing if `paths` are recordings.
std::optional<SourceProfile> ReadProfiles(const std::vector<std::string>& paths) {
  std::optional<SourceProfile> sum;
  const std::string* recording = nullptr;
  for (const std::string& path : paths) {
    if (!IsRegularFile(path) || !LooksLikeGcov(MappedFile(path).bytes())) {
      recording = &path;
      continue;
    }
    AddProfile(sum ? *sum : sum.emplace(), ReadGcov(MappedFile(path).bytes(), path).profile);
  }
  if (sum && recording != nullptr) {
    Fail(*recording,
         ": is not a gcov profile, as other inputs are; give only recordings or only profiles");
  }
  return sum;
}

}  // namespace

ProgramCounters CreateCounters(std::span<const Binary> binaries, const ReadOptions& read,
                               const NotesIndex& notes, Diagnostics& diagnostics) {
  Estimator estimator(notes, read.jobs);
  if (const std::optional<SourceProfile> profile = ReadProfiles(read.paths)) {
    bool has_any = false;
    for (const Binary& binary : binaries) {
      has_any |= AddLineCounts(binary, *profile, notes, read.jobs, estimator, diagnostics);
    }
    if (!has_any) {
      Fail(read.paths[0], ": has no function of ", binaries[0].path(),
           "; name the training build of the program that was profiled");
    }
  } else {
    const auto with_columns = [&](const SampledBinary& sampled) {
      return Addr2line(*sampled.binary, sampled.symbols, sampled.samples.Addresses(),
                       {.with_files = true, .jobs = read.jobs}, diagnostics);
    };
    for (const SampledBinary& sampled : SymbolizeSamples(
             binaries, ReadSamples(binaries, read, diagnostics), read, diagnostics, with_columns)) {
      AddSamples(sampled, notes, estimator);
    }
  }
  return estimator.Finish(binaries[0].path(), diagnostics);
}

}  // namespace fdo
