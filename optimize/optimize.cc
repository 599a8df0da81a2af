#include "optimize/optimize.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/output_file.h"
#include "optimize/method.h"
#include "sample_reader.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// Of the time limit, for choosing the build that layout methods start from.
constexpr double kHeatShare = 0.5;

std::vector<Binary> Open(const std::string& path) {
  BinaryOptions options;
  options.paths = {path};
  return OpenBinaries(options);
}

ReadOptions Reading(const std::vector<std::string>& recordings, int jobs) {
  ReadOptions read;
  read.paths = recordings;
  read.jobs = jobs;
  return read;
}

// Building replaces the binary that production ran, without which its recordings are useless. So a
// copy is kept, and serves later runs too.
std::string KeepRecordedBinary(const OptimizeOptions& options) {
  const auto check = [&](const std::string& binary) {
    Diagnostics unheard;
    ReadSamples(Open(binary), Reading(options.recordings, options.jobs), unheard);
  };
  const bool is_apart = !options.recorded_binary.empty() &&
                        fs::weakly_canonical(fs::absolute(options.recorded_binary)) !=
                            fs::weakly_canonical(fs::absolute(options.binary));
  if (is_apart) {
    check(options.recorded_binary);
    return options.recorded_binary;
  }
  const std::string folder = options.folder + "/.recorded";
  const std::string kept =
      StrCat(folder, '/', BaseName(fs::weakly_canonical(options.binary).native()));
  try {
    check(options.binary);
  } catch (const Error& error) {
    if (!IsRegularFile(kept)) {
      Fail(error.what(), "\n    Name the binary that was recorded with --recorded_binary.");
    }
    check(kept);
    return kept;
  }
  CopyBinary(options.binary, kept);
  WriteOutput(folder + "/.gitignore", "*\n");
  return kept;
}

void CheckFolder(const std::string& script) {
  if (IsRegularFile(script) && MappedFile(script).bytes().find(kScriptMark) == std::string::npos) {
    Fail(script, ": is not from fdo_optimize, and would be replaced; choose another --out");
  }
}

// Counters of an earlier run would not fit the others, but nothing else in `to` is ours to delete.
void KeepProfile(const std::string& from, const std::string& to) {
  if (!IsDirectory(from)) return WriteOutput(to, MappedFile(from).bytes());
  fs::create_directories(to);
  for (const std::string& file : ListDirectory(to)) {
    if (BaseName(file).starts_with('#') && file.ends_with(".gcda")) fs::remove(file);
  }
  for (const std::string& file : ListDirectory(from))
    KeepProfile(file, StrCat(to, '/', BaseName(file)));
}

// The candidate with the best estimate among those that `qualifies` accepts, or null.
const Candidate* Fastest(const std::vector<Candidate>& candidates,
                         bool (*qualifies)(const Speedup&)) {
  const Candidate* best = nullptr;
  for (const Candidate& candidate : candidates) {
    if (!candidate.speedup || !qualifies(*candidate.speedup)) continue;
    if (best == nullptr || candidate.speedup->estimate > best->speedup->estimate) best = &candidate;
  }
  return best;
}

class Optimizer {
 public:
  Optimizer(const OptimizeOptions& options, Workspace& workspace, std::string recorded_binary)
      : options_(options),
        workspace_(workspace),
        recorded_binary_(std::move(recorded_binary)),
        plain_(workspace.BuildPlain()),
        toolchain_(FindToolchain(plain_.binary, options.compiler)),
        methods_(ChooseMethods(options.methods, toolchain_, recorded_binary_)),
        race_(workspace, plain_.binary, options.race),
        report_{options.binary, workspace.project().system, toolchain_.Name()} {}

  OptimizeReport Run() {
    bool any_worked = false;
    for (const Method& method : methods_) {
      if (method.stage != Method::Stage::kCompile || (method.is_fallback && any_worked)) continue;
      any_worked |= TryCompileMethod(method);
    }
    TryLayoutMethods();
    workspace_.RestoreProject();
    FailIfNothingWasBuilt();
    workspace_.Say("timing the builds");
    report_.timing = race_.Run(report_.candidates);
    report_.timed_on_training = options_.race.command == options_.training.command;
    Save(Fastest(report_.candidates, [](const Speedup& speedup) { return speedup.is_gain(); }));
    return report_;
  }

 private:
  // One candidate's failure does not end the run.
  template <class Make>
  bool AddCandidate(const std::string& name, const Make& make) {
    Candidate& candidate = report_.candidates.emplace_back(Candidate{name});
    try {
      make(candidate);
      race_.Vet(candidate);
    } catch (const Error& error) {
      candidate.failure = error.what();
    }
    return candidate.failure.empty();
  }

  void Convert(const Plan& plan, const Build& recorded, const std::vector<std::string>& recordings,
               Candidate& candidate) {
    Diagnostics diagnostics;
    std::vector<std::string> outputs;
    outputs.reserve(plan.optimized.profiles.size());
    for (const std::string& name : plan.optimized.profiles)
      outputs.push_back(workspace_.Path(name));
    plan.convert({Open(recorded.binary), Reading(recordings, options_.jobs), outputs, diagnostics,
                  recorded.notes});
    diagnostics.ClearProgress();
    for (const std::string& line : diagnostics.lines()) {
      if (line.starts_with("warning: ")) candidate.notes.push_back(line);
    }
  }

  Build RecordAndConvert(const Plan& plan, const Recipe& recipe, Candidate& candidate) {
    Build build = workspace_.BuildWith(recipe, "to record for " + candidate.name);
    if (plan.needs_debug_info && !Open(build.binary)[0].has_debug_info()) {
      Fail(options_.binary, ": shows no sign of the flags ", Join(recipe.flags, " "),
           "; the build must compile everything again with $FDO_FLAGS, and must not strip (-s)");
    }
    Convert(plan, build, Train(workspace_, build, plan.needs_call_chains, options_.training),
            candidate);
    return build;
  }

  // Each later pass records a build with the profile of the one before. Returns whether the first
  // gave a candidate.
  bool TryCompileMethod(const Method& method) {
    Recipe earlier;
    for (int pass = 1; pass <= options_.passes; ++pass) {
      const std::string name = pass == 1 ? method.name : StrCat(method.name, pass);
      const Plan plan = method.plan(toolchain_, name);
      const bool works = AddCandidate(name, [&](Candidate& candidate) {
        if (pass == 1 && !recorded_binary_.empty()) {
          Convert(plan, {recorded_binary_, ""}, options_.recordings, candidate);
        } else {
          RecordAndConvert(plan, earlier.With(plan.recorded), candidate);
        }
        const Recipe remarks{plan.remark_flags.empty() ? RemarkFlags(toolchain_)
                                                       : plan.remark_flags};
        const Build build = workspace_.BuildWith(plan.optimized.With(remarks), "with " + name);
        try {
          candidate.proof = ProveUse(workspace_.Path(plan.optimized.profiles[0]), build.binary,
                                     build.remarks, options_.jobs);
        } catch (const Error& error) {
          candidate.notes.push_back(StrCat("the profile's use is unknown: ", error.what()));
        }
        candidate.recipe = plan.optimized;
        candidate.binary = build.binary;
      });
      if (!works) return pass > 1;
      earlier = plan.optimized;
    }
    return true;
  }

  Candidate ChooseBase() {
    const auto works = [](const Candidate& candidate) { return candidate.failure.empty(); };
    std::vector<Candidate>& candidates = report_.candidates;
    if (std::ranges::count_if(candidates, works) == 1)
      return *std::ranges::find_if(candidates, works);
    if (std::ranges::any_of(candidates, works)) {
      workspace_.Say("timing the builds, to choose one to lay out");
      race_.Run(candidates, kHeatShare);
    }
    const Candidate* best = Fastest(candidates, [](const Speedup& s) { return !s.is_loss(); });
    return best == nullptr ? Candidate{""} : *best;
  }

  void TryLayoutMethods() {
    std::optional<Candidate> base;
    bool any_worked = false;
    for (const Method& method : methods_) {
      if (method.stage != Method::Stage::kLayout || (method.is_fallback && any_worked)) continue;
      if (options_.training.command.empty()) {
        if (method.is_fallback) continue;
        report_.notes.push_back(StrCat(
            method.name, " was not tried: it must record the new build, so it needs --train."));
        continue;
      }
      if (!base) base = ChooseBase();
      const Plan plan = method.plan(toolchain_, method.name);
      const std::string name = base->name.empty() ? method.name : base->name + '+' + method.name;
      any_worked |= AddCandidate(name, [&](Candidate& candidate) {
        const Build recorded = RecordAndConvert(plan, base->recipe.With(plan.recorded), candidate);
        const Recipe recipe = base->recipe.With(plan.optimized);
        const Build build = recipe.rewrite.empty()
                                ? workspace_.BuildWith(recipe, "with " + name)
                                : workspace_.Rewrite(recorded, recipe, "with " + method.name);
        if (HashFile(build.binary) == HashFile(recorded.binary)) {
          Fail(options_.binary,
               ": the order changed nothing; the build must compile and link with $FDO_FLAGS");
        }
        const std::string summary =
            plan.summarize ? plan.summarize(MappedFile(build.log).bytes()) : "";
        if (!summary.empty()) candidate.notes.push_back(summary);
        candidate.recipe = recipe;
        candidate.binary = build.binary;
      });
    }
  }

  void FailIfNothingWasBuilt() const {
    const std::vector<Candidate>& all = report_.candidates;
    if (all.empty()) Fail("no method is left to try; add --train, or choose others with --methods");
    if (std::ranges::all_of(all, &std::string::empty, &Candidate::binary)) Fail(all[0].failure);
  }

  void Save(const Candidate* winner) {
    for (const Candidate& candidate : report_.candidates) {
      for (const std::string& name : candidate.recipe.profiles) {
        KeepProfile(workspace_.Path(name), options_.folder + '/' + name);
      }
    }
    report_.winner = winner == nullptr ? "plain" : winner->name;
    report_.script = options_.folder + "/build.sh";
    WriteOutput(report_.script,
                WriteScript(workspace_.project(), winner == nullptr ? Recipe() : winner->recipe,
                            options_.folder));
    fs::permissions(report_.script,
                    fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
    WriteOutput(options_.folder + "/report.json", ReportAsJson(report_));
    if (winner != nullptr) workspace_.Leave(winner->binary);
  }

  const OptimizeOptions& options_;
  Workspace& workspace_;
  std::string recorded_binary_;
  Build plain_;
  Toolchain toolchain_;
  std::vector<Method> methods_;
  Race race_;
  OptimizeReport report_;
};

}  // namespace

OptimizeReport Optimize(const OptimizeOptions& options) {
  Project project = FindProject(options.binary, options.build_command);
  CheckFolder(options.folder + "/build.sh");
  const std::string recorded = options.recordings.empty() ? "" : KeepRecordedBinary(options);
  Workspace workspace(std::move(project), options.folder, options.progress);
  OptimizeReport report = Optimizer(options, workspace, recorded).Run();
  // Noise may have hidden a gain, and then a second run should only have to time again.
  if (report.winner == "plain" && !report.timing->is_precise) {
    report.notes.push_back("A second run reuses the builds in " + workspace.Path("") + '.');
  } else {
    workspace.Finish();
  }
  return report;
}

OptimizeReport CompareBuilds(const OptimizeOptions& options,
                             const std::vector<std::string>& others) {
  Workspace workspace({"", options.binary, "", ""}, options.folder, options.progress);
  // Copies, since any of them may be the file that each run replaces.
  const std::string plain = workspace.Path("plain-binary");
  CopyBinary(options.binary, plain);
  OptimizeReport report{options.binary};
  for (const std::string& other : others) {
    report.candidates.push_back(
        {other, workspace.Path(StrCat("other-", report.candidates.size()))});
    CopyBinary(other, report.candidates.back().binary);
  }
  report.timing = Race(workspace, plain, options.race).Run(report.candidates);
  workspace.Finish();
  return report;
}

}  // namespace fdo
