#include "convert/to_gcda.h"

#include <algorithm>

#include "addr2line.h"
#include "base/error.h"
#include "base/parallel.h"
#include "formats/gcov_reader.h"
#include "gcc/counters/conservation.h"
#include "gcc/counters/function_matcher.h"
#include "gcc/counters/line_matcher.h"
#include "gcc/counters/own_notes.h"
#include "gcc/fit.h"
#include "gcc/inlining.h"
#include "model/merge.h"
#include "model/walk.h"
#include "profile_reader.h"
#include "sample_reader.h"

namespace fdo {
namespace {

// Scaling up keeps the fractions of rare arcs. The summary has 32 bits for the largest count.
constexpr double kLargestScale = 64;
constexpr double kLargestCount = 1 << 30;
constexpr double kLargeShareLost = 0.3;

// The function that has lost the most executed instructions in some way.
struct WorstLoss {
  Count sum = 0;
  Count most = 0;
  std::string name;

  void Add(std::string_view function, Count lost) {
    AddTo(sum, lost);
    if (lost > most) std::tie(most, name) = std::pair(lost, function);
  }
};

// Adds up what the functions of all binaries contribute.
class Estimator {
 public:
  Estimator(const NotesIndex& notes, int jobs) : notes_(notes), jobs_(jobs) {}

  const Estimates& estimates() const { return result_; }

  // `weights` says how much each function ran. `match` is called on several threads, and its
  // results are checked against the instructions' `counts`, if there are any.
  void Add(std::span<const SampledFunction> functions, const OwnNotes& own,
           const std::vector<Count>& weights,
           const std::function<Contributions(size_t, const Frames&)>& match,
           std::span<const FunctionCounts> counts = {}) {
    CheckReleases(functions, own);
    std::vector<Contributions> matched(functions.size());
    std::vector<Conservation> checks(functions.size());
    ParallelFor(jobs_, functions.size(), [&](size_t i, int) {
      if (!own.of_function[i] || weights[i] == 0) return;
      const Frames frames = FindFrames(notes_, *own.of_function[i], functions[i].source);
      if (!own.is_proven[i]) CheckSameSource(notes_, frames, functions[i].source);
      matched[i] = match(i, frames);
      checks[i] = counts.empty() ? Conservation{weights[i]}
                                 : CheckConservation(functions[i], counts[i].instructions, notes_,
                                                     frames, matched[i]);
    });
    for (size_t i = 0; i < functions.size(); ++i) {
      AddTo(result_.executed, weights[i]);
      AddTo(result_.conserved, checks[i].conserved);
      AddTo(in_library_bodies_, checks[i].without_notes);
      (own.of_function[i] ? unmatched_ : without_notes_)
          .Add(functions[i].function.name,
               weights[i] - checks[i].conserved - checks[i].without_notes);
    }
    GiveToCopies(matched, own.unlinked);
  }

  ProgramCounters Finish(const std::string& binary, Diagnostics& diagnostics) const {
    diagnostics.EndPhase("match the code to the notes");
    double largest = 1;
    for (const auto& [id, estimate] : result_.functions) {
      largest = std::max(largest, std::ranges::max(estimate.arcs));
    }
    const double scale = std::min(kLargestScale, kLargestCount / largest);
    ProgramCounters program{.largest_count = static_cast<uint32_t>(largest * scale)};
    for (const ObjectGraphs& file : notes_.files()) {
      program.files.emplace_back(file.notes.functions.size());
    }
    const auto entries = ListEntries(result_.functions);
    ParallelFor(jobs_, entries.size(), [&](size_t i, int) {
      const auto& [id, estimate] = *entries[i];
      program.files[id.file][id.function] =
          ToCounters(estimate, notes_[id], notes_.BlocksOf(id), scale);
    });
    diagnostics.EndPhase("balance the counters");
    Report(binary, ShareBalanced(program, scale), diagnostics);
    return program;
  }

 private:
  // Sums come first, so a function that n objects define and use costs n steps and not n * n.
  void GiveToCopies(const std::vector<Contributions>& matched, const std::set<uint32_t>& unlinked) {
    std::map<std::pair<const NotesFunctionId*, size_t>, FunctionEstimate> sums;  // By its copies.
    std::map<uint32_t, double> calls;
    for (const Contributions& contributions : matched) {
      for (const auto& [choice, estimate] : contributions) {
        // A thunk has no body of its own, and only indirect calls lead to it.
        if (notes_[choice.id].is_thunk()) continue;
        for (const auto& [call, targets] : estimate.targets) {
          for (const auto& [id, count] : targets) calls[id] += count;
        }
        const NotesIndex::Functions copies = notes_.CopiesOf(choice);
        sums[{copies.data(), copies.size()}].Add(estimate);
      }
    }
    for (const auto& [copies, sum] : sums) {
      for (const NotesFunctionId id : std::span(copies.first, copies.second)) {
        if (!unlinked.contains(id.file)) result_.functions[id].Add(sum);
      }
    }
    for (NotesFunctionId id; id.file < notes_.files().size(); id = {id.file + 1}) {
      for (const NotesFunction& function : notes_.files()[id.file].notes.functions) {
        if (function.is_thunk() && calls.contains(function.id) && !unlinked.contains(id.file)) {
          result_.functions[id].Add({{calls[function.id]}});
        }
        ++id.function;
      }
    }
  }

  // Balancing drops the counts of a path that has a gap.
  double ShareBalanced(const ProgramCounters& program, double scale) const {
    double all = 1;
    double kept = 1;
    for (const auto& [id, estimate] : result_.functions) {
      const std::vector<Count>& arcs = program.files[id.file][id.function].arcs;
      for (size_t i = 0; i < arcs.size(); ++i) {
        all += estimate.arcs[i];
        kept += std::min(estimate.arcs[i], static_cast<double>(arcs[i] + 1) / scale);
      }
    }
    return kept / all;
  }

  void CheckReleases(std::span<const SampledFunction> functions, const OwnNotes& own) {
    for (size_t i = 0; i < functions.size(); ++i) {
      const Compiler compiler = functions[i].source.unit->compiler;
      if (compiler.family != Compiler::Family::kGcc) continue;
      releases_.insert(compiler.major);
      if (const std::optional<NotesChoice>& choice = own.of_function[i]) {
        CheckRelease(notes_.files()[choice->id.file], {compiler.major});
      }
    }
  }

  static void CheckRelease(const ObjectGraphs& file, const std::set<uint32_t>& releases) {
    const uint32_t major = file.notes.header.gcc_major();
    if (releases.contains(major)) return;
    FailOtherBuild(file.path, StrCat("GCC ", major, " wrote them, and GCC ", *releases.begin(),
                                     " built the binary"));
  }

  void Report(const std::string& binary, double share_balanced, Diagnostics& diagnostics) const {
    if (releases_.empty()) {
      Fail(binary, ": GCC built none of the sampled code; for clang, use create_llvm_prof");
    }
    for (const ObjectGraphs& file : notes_.files()) CheckRelease(file, releases_);
    const std::string advice =
        StrCat(", such as ", Quote(without_notes_.name),
               "; name the directories of all its objects, and compile them with the flags that "
               "'create_gcda --print_flags=train' prints");
    if (without_notes_.sum == result_.executed) {
      Fail(binary, ": ", notes_.files()[0].path,
           " and the other notes have none of its sampled functions", advice);
    }
    if (result_.functions.empty()) {
      Fail(binary, ": too few samples to count any arc; record a longer run");
    }
    const auto reached =
        static_cast<Count>(share_balanced * static_cast<double>(result_.conserved));
    diagnostics.Note(Percent(reached, result_.executed),
                     " of the samples with debug info reached a graph, in ",
                     Plural(result_.functions.size(), "function"));
    if (in_library_bodies_ > result_.executed / 100) {
      diagnostics.Note(Percent(in_library_bodies_, result_.executed),
                       " are in inlined functions that have no notes, such as std::string's");
    }
    const auto is_large = [&](Count lost) {
      return static_cast<double>(lost) > kLargeShareLost * static_cast<double>(result_.executed);
    };
    if (is_large(without_notes_.sum)) {
      diagnostics.Warn(binary, ": many samples are in functions that have no notes", advice);
    }
    if (is_large(unmatched_.sum + result_.conserved - reached)) {
      diagnostics.Warn(
          binary, ": many samples found no place in the notes of their functions, such as ",
          Quote(unmatched_.name), "; record the build that wrote the notes, or use create_gcov");
    }
  }

  const NotesIndex& notes_;
  int jobs_;
  Estimates result_;
  std::set<uint32_t> releases_;
  WorstLoss without_notes_;
  WorstLoss unmatched_;
  Count in_library_bodies_ = 0;
};

// Each function's place in the order in which they were first seen, from 1.
std::vector<uint64_t> OrderOfFirstCalls(const SampledBinary& sampled) {
  std::set<std::pair<Moment, size_t>> order;
  for (const auto& [index, moment] : FirstRunsOfFunctions(sampled)) order.emplace(moment, index);
  std::vector<uint64_t> places(sampled.code.functions().size());
  for (uint64_t last = 0; const auto& [moment, index] : order) places[index] = ++last;
  return places;
}

void AddSamples(const SampledBinary& sampled, const NotesIndex& notes, Estimator& estimator,
                Diagnostics& diagnostics) {
  const std::vector<SampledFunction>& functions = sampled.code.functions();
  const OwnNotes own =
      FindOwnNotes(*sampled.binary, sampled.symbols, functions, notes, diagnostics);
  const CountedCode counted(sampled.code, sampled.samples, sampled.counts);
  const auto id_at = [&](ElfAddress address) -> std::optional<uint32_t> {
    const Function* symbol = sampled.symbols.Find(address);
    if (symbol == nullptr || symbol->entry != address) return std::nullopt;
    // A thunk may have no debug info.
    const SampledFunction* function = sampled.code.Find(address);
    const std::optional<NotesChoice> choice = function != nullptr
                                                  ? own.of_function[sampled.code.IndexOf(*function)]
                                                  : notes.Choose(notes.Find(symbol->name, {}), {});
    return choice ? std::optional(notes[choice->id].id) : std::nullopt;
  };
  std::vector<Count> weights(functions.size());
  std::ranges::transform(sampled.counts.functions, weights.begin(), &FunctionCounts::Executed);
  const std::vector<uint64_t> first_calls = OrderOfFirstCalls(sampled);
  const auto match = [&](size_t i, const Frames& frames) {
    Contributions matched =
        MatchFunction({functions[i], counted.Balanced(functions[i]),
                       sampled.counts.functions[i].branches, sampled.samples.values, id_at},
                      frames);
    // What is inlined goes with the function that holds it.
    for (auto& [function, estimate] : matched) estimate.first_call = first_calls[i];
    return matched;
  };
  estimator.Add(functions, own, weights, match, sampled.counts.functions);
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
  estimator.Add(functions, FindOwnNotes(binary, symbols, functions, notes, diagnostics), weights,
                [&](size_t i, const Frames& frames) {
                  const FunctionProfile* counts = ProfileOf(functions[i].function, profile);
                  const double share = 1 / static_cast<double>(clones.at(counts));
                  return MatchLines(functions[i].source, *counts, share, notes, frames);
                });
  return true;
}

// Instances have head counts only where the lines of loops are left out. Those say more.
SourceProfile ReadLineCounts(const std::vector<std::string>& paths, Diagnostics& diagnostics) {
  ProfileFile file = ReadProfile(paths, diagnostics);
  SourceProfile& profile = file.view.profile;
  DropFiles(profile);
  if (DialectOf(*file.encoding.gcov, file.encoding.fit, profile).one_count_a_line) {
    for (auto& [context, function] : profile.functions) EstimateEntries(function);
  } else {
    ForEachInstance(profile, [](Name, FunctionProfile& instance) { instance.head = 0; });
  }
  return std::move(profile);
}

// Whether `paths` are gcov profiles, and not recordings.
bool AreProfiles(const std::vector<std::string>& paths) {
  const auto is_gcov = [](const std::string& file) {
    return (file == "-" || IsRegularFile(file)) && LooksLikeGcov(MappedFile(file).bytes());
  };
  const auto holds_gcov = [&](const std::string& path) {
    return std::ranges::all_of(ListProfiles({path}), is_gcov);
  };
  const auto other = std::ranges::find_if_not(paths, holds_gcov);
  if (other != paths.end() && std::ranges::any_of(paths, holds_gcov)) {
    Fail(*other,
         ": is not a gcov profile, as other inputs are; give only recordings or only profiles");
  }
  return other == paths.end() && !paths.empty();
}

}  // namespace

Estimates EstimateCounts(const SampledBinary& sampled, const NotesIndex& notes, int jobs,
                         Diagnostics& diagnostics) {
  Estimator estimator(notes, jobs);
  AddSamples(sampled, notes, estimator, diagnostics);
  return estimator.estimates();
}

ProgramCounters CreateCounters(std::span<const Binary> binaries, const ReadOptions& read,
                               const NotesIndex& notes, Diagnostics& diagnostics) {
  Estimator estimator(notes, read.jobs);
  if (AreProfiles(read.paths)) {
    if (!read.event.empty() || !read.pids.empty()) {
      Fail(read.paths[0], ": is a profile, so --event or --pid has no effect; leave it out");
    }
    const SourceProfile profile = ReadLineCounts(read.paths, diagnostics);
    bool has_any = false;
    for (const Binary& binary : binaries) {
      has_any |= AddLineCounts(binary, profile, notes, read.jobs, estimator, diagnostics);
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
    FirstRunLog log;
    for (SampledBinary& sampled :
         SymbolizeSamples(binaries, ReadSamples(binaries, read, diagnostics, log.factory()), read,
                          diagnostics, with_columns)) {
      sampled.first_runs = log.Take(sampled.binary - binaries.data());
      AddSamples(sampled, notes, estimator, diagnostics);
    }
  }
  return estimator.Finish(binaries[0].path(), diagnostics);
}

}  // namespace fdo
