// llvm-bolt, which lays out a linked binary anew.

#include "base/output_file.h"
#include "convert/to_bolt.h"
#include "optimize/method.h"
#include "optimize/shell.h"

namespace fdo {
namespace {

std::string FindBolt() {
  constexpr int kNewest = 30;
  constexpr int kOldest = 16;
  std::vector<std::string> names;
  for (int release = kNewest; release >= kOldest; --release) {
    names.push_back(StrCat("llvm-bolt-", release));
  }
  names.insert(names.begin(), "llvm-bolt");
  return FindProgram(names);
}

void ConvertForBolt(const Conversion& job) {
  WriteOutput(
      job.outputs[0],
      CreateBoltProfile(job.binaries[0], job.read, BoltFormat::kFdata, job.diagnostics).text);
}

std::string Summarize(std::string_view log) {
  std::vector<std::string> facts;
  for (std::string_view line : Split(log, '\n')) {
    if (line.find("have non-empty execution profile") != std::string_view::npos ||
        line.find("(possibly stale)") != std::string_view::npos) {
      TakeWord(line);
      facts.emplace_back(Trim(line));
    }
  }
  return facts.empty() ? ""
                       : StrCat("BOLT says that ", Join(facts, "; "),
                                ". GNU strip breaks its output; use llvm-strip");
}

Plan PlanBolt(const Toolchain& toolchain, const std::string& stem) {
  const std::string bolt = FindBolt();
  if (bolt.empty()) return {.obstacle = "needs llvm-bolt on PATH"};
  Recipe recorded{{toolchain.ForLinker("--emit-relocs")}};
  // BOLT cannot follow every jump between the parts of a function that GCC has split.
  if (toolchain.is_gcc()) recorded.flags.emplace_back("-fno-reorder-blocks-and-partition");
  if (toolchain.is_clang()) recorded.flags.emplace_back("-Qunused-arguments");
  if (toolchain.is_rustc()) recorded.flags.emplace_back("-Cstrip=none");
  const std::string file = stem + ".fdata";
  const std::string rewrite = StrCat(
      bolt, R"( "$binary" -o "$binary.bolt" --data="$profiles/)", file, "\" \\\n",
      "  --reorder-blocks=ext-tsp --reorder-functions=cdsort --split-functions",
      " --split-all-cold --enable-bat", toolchain.has_debug_info ? " --update-debug-sections" : "",
      "\nmv \"$binary.bolt\" \"$binary\"");
  return {.recorded = recorded,
          .needs_debug_info = false,
          .convert = ConvertForBolt,
          .optimized = recorded.With({{}, {file}, rewrite}),
          .summarize = Summarize};
}

}  // namespace

std::vector<Method> BoltMethods() { return {{"bolt", Method::Stage::kLayout, false, PlanBolt}}; }

}  // namespace fdo
