#include "launch/launch.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/mapped_file.h"
#include "launch/elf_sections.h"
#include "launch/job.h"
#include "launch/link_report.h"
#include "launch/rebuilding.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

using Goal = CompilerCommand::Goal;
using InputKind = CompilerCommand::Argument::Kind;

enum class Driver : uint8_t { kOther, kGcc, kClang };

// Most names tell, which saves starting the compiler to ask.
Driver DriverOf(const std::string& compiler) {
  const std::string name(BaseName(ResolveProgram(compiler)));
  const auto has = [](std::string_view text, const char* part) {
    return text.find(part) != text.npos;
  };
  if (has(name, "clang")) return Driver::kClang;
  if (has(name, "gcc") || has(name, "g++") || has(name, "gfortran")) return Driver::kGcc;
  const std::string version = RunQuietly({compiler, "-v"}).messages;
  if (has(version, "clang version")) return Driver::kClang;
  return has(version, "Target: ") && has(version, "gcc") ? Driver::kGcc : Driver::kOther;
}

class Launcher {
 public:
  Launcher(const Words& words, const LaunchOptions& options, Diagnostics& diagnostics)
      : words_(words), command_(words), options_(options), diagnostics_(diagnostics) {}

  int Run() {
    if (!options_.profile.empty() && IsPreprocessingForCache(command_)) return PreprocessForCache();
    const bool has_inputs = command_.CountOf(InputKind::kOption) < command_.arguments.size();
    if (command_.goal == Goal::kOther || !has_inputs) BecomeProgram(words_);
    driver_ = DriverOf(command_.compiler);
    // GCC refuses a precompiled header that has less debug info than the object is to get.
    if (command_.CountOf(InputKind::kHeader) > 0) {
      const bool needs_debug_info = driver_ == Driver::kGcc && command_.optimizes();
      BecomeProgram(needs_debug_info ? words_ + GccDebugFlags(command_) : words_);
    }
    const bool compiles = command_.optimizes() && command_.CountOf(InputKind::kSource) > 0;
    if (driver_ == Driver::kOther || (!compiles && command_.goal != Goal::kLink))
      BecomeProgram(words_);
    LoadProfile();
    if (!profile_.path.empty() && profile_.is_for_gcc != (driver_ == Driver::kGcc) && compiles) {
      Fail(profile_.path, ": is not a profile for ", command_.compiler,
           "; record a build by that compiler, or build with the other one");
    }
    // A cache behind us would not bring back the graphs.
    setenv("CCACHE_DISABLE", "1", 1);
    return compiles ? CompileEach() : Link(words_);
  }

 private:
  void LoadProfile() {
    const auto source =
        std::ranges::find(command_.arguments, InputKind::kSource, &CompilerCommand::Argument::kind);
    if (options_.profile.empty()) return;
    profile_ = LoadLaunchProfile(options_.profile,
                                 source == command_.arguments.end() ? "" : source->words[0]);
  }

  int PreprocessForCache() {
    LoadProfile();
    const int status = Show(RunQuietly(words_));
    if (status == 0) AddProfileToPreprocessed(command_, profile_);
    return status;
  }

  // What is left of the command then runs as one: the link, or the inputs that are not sources.
  int CompileEach() {
    const Scratch objects;
    const bool links = command_.goal == Goal::kLink;
    const bool is_split =
        links || command_.CountOf(InputKind::kOption) + 1 < command_.arguments.size();
    // Each part of the command has options that only another uses.
    Words start = {command_.compiler};
    if (is_split && driver_ == Driver::kClang) start.emplace_back("-Qunused-arguments");
    if (isatty(STDERR_FILENO) != 0) start.emplace_back("-fdiagnostics-color");
    Words rest = start;
    int status = 0;
    std::string language = "none";
    const auto add_input = [&](const std::string& path, const std::string& its_language) {
      if (std::exchange(language, its_language) != its_language)
        rest = rest + Words{"-x", language};
      rest.push_back(path);
    };
    for (const CompilerCommand::Argument& argument : command_.arguments) {
      if (argument.kind == InputKind::kSource) {
        const std::string object = objects / StrCat(&argument - command_.arguments.data(), ".o");
        status = std::max(status, Compile(Compilation(command_, start, argument, object)));
        if (links) add_input(object, "none");
      } else if (argument.kind == InputKind::kOption) {
        rest.insert(rest.end(), argument.words.begin(), argument.words.end());
      } else {
        add_input(argument.words[0], argument.language);
      }
    }
    if (!command_.output.empty()) rest = rest + Words{"-o", command_.output};
    if (links) return status == 0 ? Link(rest) : status;
    if (command_.CountOf(InputKind::kOtherInput) == 0) return status;
    return std::max(status,
                    Show(RunQuietly(rest + Words{command_.goal == Goal::kObject ? "-c" : "-S"})));
  }

  int Compile(const Compilation& compilation) {
    CompileJob job{compilation, profile_, diagnostics_};
    try {
      const Words& plain = profile_.plain_flags;
      const int status = !plain.empty() ? job.Settle(plain, RunQuietly(compilation.With(plain)))
                         : driver_ == Driver::kGcc ? CompileWithGcc(job)
                                                   : CompileWithClang(job);
      if (status == 0 && options_.is_dependency) AddProfileToDependencies(compilation, profile_);
      return status;
    } catch (const Error& error) {
      return job.CompilePlainly({1, error.what()});
    } catch (const Signalled&) {
      // It may be from the run that had no counts yet.
      std::filesystem::remove(compilation.output);
      throw;
    }
  }

  int Link(Words words) {
    if (command_.has_lto() && profile_.is_for_gcc == (driver_ == Driver::kGcc))
      words = words + profile_.plain_flags;
    Finished link = RunQuietly(words);
    // With LTO the optimizers run now, and no plain objects are left to ask what they would say.
    if (link.status != 0 && !profile_.path.empty() && HasOptimizersWarning(link.messages)) {
      link = RunQuietly(words + Words{"-w"});
    }
    const std::string binary = command_.output.empty() ? "a.out" : command_.output;
    if (Show(link) != 0 || !IsRegularFile(binary) || !LooksLikeElf(MappedFile(binary).bytes())) {
      return link.status;
    }
    if (driver_ == Driver::kClang) AddDebugSections(binary, {});
    if (profile_.path.empty() || command_.Has("-r")) return 0;
    if (ReportLink(binary, profile_, diagnostics_).value_or(1) >= options_.least_applied) return 0;
    // Or else the next make would find nothing to do, and succeed.
    std::filesystem::remove(binary);
    diagnostics_.Note(binary, ": was not kept, as that is less than --fail_under asks for");
    return 2;
  }

  const Words& words_;
  CompilerCommand command_;
  const LaunchOptions& options_;
  Diagnostics& diagnostics_;
  Driver driver_ = Driver::kOther;
  LaunchProfile profile_;
};

}  // namespace

int Launch(const std::vector<std::string>& words, const LaunchOptions& options,
           Diagnostics& diagnostics) {
  try {
    return Launcher(words, options, diagnostics).Run();
  } catch (const Signalled& ended) {
    std::signal(ended.signal, SIG_DFL);
    return std::raise(ended.signal);
  }
}

}  // namespace fdo
