// Layout by the compiler and the linker: Propeller, and an order of functions.

#include "base/output_file.h"
#include "convert/to_layout.h"
#include "optimize/method.h"
#include "optimize/shell.h"

namespace fdo {
namespace {

// $profiles is for the script to expand, so it must stay outside the quoting that LinkFlags does.
std::string LinkFlagsFromFolder(Linker linker, const std::string& file) {
  std::string flags = LinkFlags(linker, file);
  return flags.insert(flags.find(file), "$profiles/");
}

void ConvertForPropeller(const Conversion& job) {
  const std::vector<ListedFunction> functions =
      CreatePropellerLayout(job.binaries, job.read, {}, job.diagnostics);
  WriteOutput(job.outputs[0], SerializeClusters(functions, /*version=*/1));
  WriteOutput(job.outputs[1], SerializeClusterOrder(functions));
}

// With LTO only the linker's flags have an effect, and without it only the compiler's.
Plan PlanPropeller(const Toolchain& toolchain, const std::string& stem) {
  constexpr uint32_t kOldestClang = 19;
  if (!toolchain.is_clang() || (toolchain.release != 0 && toolchain.release < kOldestClang)) {
    return {.obstacle =
                StrCat("is for clang ", kOldestClang, " and later, not ", toolchain.Name())};
  }
  if (toolchain.linker != Linker::kLld &&
      FindProgram({StrCat("ld.lld-", toolchain.release), "ld.lld"}).empty()) {
    return {.obstacle = "needs ld.lld on PATH"};
  }
  Recipe shared{{toolchain.has_debug_info ? "-g" : "-gline-tables-only", "-Qunused-arguments",
                 "-ffunction-sections"}};
  // Later releases cannot assemble the probes of a function that is split over sections.
  if (toolchain.release > kOldestClang)
    shared = shared.With({{"-mllvm", "-sample-profile-remove-probe"}});
  const std::string blocks = stem + ".blocks";
  const std::string order = stem + ".order";
  return {.recorded = shared.With(
              {{"-fbasic-block-address-map", "-fuse-ld=lld", "-Wl,--lto-basic-block-address-map"}}),
          .convert = ConvertForPropeller,
          .optimized = shared.With({{"-fbasic-block-sections=list=$profiles/" + blocks,
                                     "-Wl,--lto-basic-block-sections=$profiles/" + blocks,
                                     LinkFlagsFromFolder(Linker::kLld, order)},
                                    {blocks, order}})};
}

Plan PlanOrder(const Toolchain& toolchain, const std::string& stem) {
  if (toolchain.is_rustc()) return {.obstacle = "is for GCC and clang, not " + toolchain.Name()};
  if (!toolchain.linker) return {.obstacle = "is not for mold, which takes no order"};
  const Linker linker = *toolchain.linker;
  Recipe recorded{{"-ffunction-sections"}};
  if (toolchain.is_clang()) recorded.flags.emplace_back("-Qunused-arguments");
  const std::string file = stem + ".txt";
  const auto convert = [linker](const Conversion& job) {
    WriteOutput(job.outputs[0],
                SerializeFunctionOrder(
                    CreateFunctionOrder(job.binaries[0], job.read, job.diagnostics), linker));
  };
  return {.recorded = recorded,
          .needs_debug_info = false,
          .convert = convert,
          .optimized = recorded.With({{LinkFlagsFromFolder(linker, file)}, {file}})};
}

}  // namespace

std::vector<Method> LinkerMethods() {
  return {{"propeller", Method::Stage::kLayout, false, PlanPropeller},
          {"order", Method::Stage::kLayout, false, PlanOrder}};
}

}  // namespace fdo
