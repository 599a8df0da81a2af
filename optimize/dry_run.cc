// fdo_optimize --dry_run.

#include "base/mapped_file.h"
#include "base/text.h"
#include "optimize/method.h"
#include "optimize/optimize.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

std::string Indented(std::string_view commands) {
  std::string out;
  for (const std::string_view line : Split(commands, '\n')) {
    if (!line.empty()) StrAppend(out, "    ", Printable(line), '\n');
  }
  return out;
}

std::string RecordedBinary(const OptimizeOptions& options) {
  if (options.recordings.empty()) return "";
  return (options.recorded_binaries.empty() ? options.binaries : options.recorded_binaries)[0];
}

std::string StepsOf(const Method& method, const Toolchain& toolchain,
                    const OptimizeOptions& options) {
  const Plan plan = method.plan(toolchain, method.name);
  const bool lays_out = method.stage == Method::Stage::kLayout;
  if (lays_out && options.training.command.empty()) return "";
  const auto build = [&](const Recipe& recipe) {
    if (recipe.launched) {
      return StrCat("  build with fdo_cc", recipe.launched->empty() ? "" : " --profile=$profiles/",
                    *recipe.launched, " in front of each compiler\n");
    }
    return StrCat("  build with FDO_FLAGS=\"", lays_out ? "... " : "", Join(recipe.flags, " "),
                  "\"\n");
  };
  std::string out = StrCat(method.name, lays_out ? ", added to the best build so far" : "", ":\n");
  std::string recordings = "perf.data";
  if (lays_out || options.recordings.empty()) {
    StrAppend(out, build(plan.recorded), "  ",
              RecordCommand(options.training.recorder, plan.needs_call_chains, recordings),
              " sh -c ", Printable(ShellQuote(options.training.command)), '\n');
  } else {
    recordings = Printable(Join(options.recordings, ", "));
  }
  StrAppend(out, "  convert ", recordings, " to ", Join(plan.optimized.profiles, " and "), '\n');
  out += plan.optimized.rewrite.empty() ? build(plan.optimized)
                                        : "  run\n" + Indented(plan.optimized.rewrite);
  if (!lays_out && options.passes > 1) {
    StrAppend(out, "  do that ", options.passes, " times, recording the last build each time\n");
  }
  return out;
}

}  // namespace

std::string DescribeSteps(const OptimizeOptions& options) {
  const Project project = FindProject(options.binaries, options.build_command);
  std::string out = StrCat("To build through ", project.system, ":\n", Indented(project.commands),
                           "plain:\n  build with FDO_FLAGS=\"\"\n");
  std::optional<Toolchain> toolchain;
  if (IsRegularFile(options.binaries[0]) && LooksLikeElf(MappedFile(options.binaries[0]).bytes())) {
    toolchain = FindToolchain(options.binaries[0], options.compiler);
  } else if (options.compiler) {
    toolchain = Toolchain{.family = *options.compiler};
  }
  if (toolchain) {
    for (const Method& method :
         ChooseMethods(options.methods, *toolchain, RecordedBinary(options))) {
      if (!method.is_fallback) out += StepsOf(method, *toolchain, options);
    }
  } else {
    out += "The methods depend on the compiler. Build once or give --compiler to see them.\n";
  }
  return StrCat(out, "Compare and time each build with:\n", Indented(options.race.command),
                "Leave the best at ", Printable(options.binaries[0]),
                ", and its profiles and build.sh in ", Printable(options.folder), ", which is ",
                "$profiles.\n");
}

}  // namespace fdo
