#include "tools/layout_flags.h"

#include <gflags/gflags.h>

#include <algorithm>

#include "base/error.h"
#include "base/output_file.h"
#include "convert/to_layout.h"
#include "layout/order_checks.h"
#include "tools/recording_flags.h"

DEFINE_string(linker, "", "For --format=order: lld, gold or ld. The binary's own if not given");
DEFINE_string(propeller_symorder, "", "For Propeller: the order of symbols to write, for lld");
DEFINE_bool(propeller_output_module_name, false, "Tie every function to its source file");
DEFINE_uint32(propeller_cluster_encoding_version, 2, "1 for the old form of the block order");
DEFINE_bool(propeller_split_only, false, "Keep the order of the blocks that ran");
DEFINE_bool(propeller_layout_only, false, "Split no cold part off");
DEFINE_bool(propeller_call_chain_clustering, true, "Order the functions by their calls");
DEFINE_bool(propeller_chain_split, true, "Try to cut chains of blocks while joining them");
DEFINE_uint32(propeller_chain_split_threshold, 128, "The most blocks of a chain to cut anywhere");
DEFINE_uint32(propeller_forward_jump_distance, 1024, "The longest forward jump that is short");
DEFINE_uint32(propeller_backward_jump_distance, 640, "The longest backward jump that is short");

namespace fdo {
namespace {

PropellerOptions ApplyPropellerFlags(const CommandLine& command) {
  if (FLAGS_propeller_split_only && FLAGS_propeller_layout_only) {
    Fail("--propeller_split_only and --propeller_layout_only leave nothing to do; give one");
  }
  if (FLAGS_propeller_cluster_encoding_version > 2) {
    Fail("--propeller_cluster_encoding_version takes 1 for the old form, or 2");
  }
  if (FLAGS_propeller_forward_jump_distance == 0 || FLAGS_propeller_backward_jump_distance == 0) {
    Fail(
        "--propeller_forward_jump_distance and its backward twin take a number of bytes from 1 up");
  }
  if (FLAGS_propeller_split_only) {
    command.WarnOf({"propeller_chain_* propeller_*_distance"}, "with --propeller_split_only");
  } else if (!FLAGS_propeller_chain_split) {
    command.WarnOf({"propeller_chain_split_threshold"}, "without --propeller_chain_split");
  }
  TuneExtTsp(FLAGS_propeller_forward_jump_distance, FLAGS_propeller_backward_jump_distance,
             FLAGS_propeller_chain_split ? FLAGS_propeller_chain_split_threshold : 0);
  return {.blocks = {!FLAGS_propeller_split_only, !FLAGS_propeller_layout_only},
          .orders_functions = FLAGS_propeller_call_chain_clustering,
          .names_all_units = FLAGS_propeller_output_module_name};
}

}  // namespace

void WritePropellerLayout(const std::string& out, const CommandLine& command,
                          Diagnostics& diagnostics) {
  const std::string& symbols = FLAGS_propeller_symorder;
  const PropellerOptions options = ApplyPropellerFlags(command);
  CheckOutputsAgainstFlags({out, symbols}, command);
  if (symbols.empty()) {
    diagnostics.Warn("the functions keep their order; add --propeller_symorder=FILE");
  }
  const std::vector<ListedFunction> functions = CreatePropellerLayout(
      OpenBinaries(command), ReadOptionsFromFlags(command), options, diagnostics);

  // The two belong together, so neither replaces an earlier one until both are written.
  OutputFile clusters(out);
  clusters.Append(
      SerializeClusters(functions, FLAGS_propeller_cluster_encoding_version == 1 ? 0 : 1));
  if (!symbols.empty()) WriteOutput(symbols, SerializeClusterOrder(functions));
  clusters.Commit();
  const size_t ordered = std::ranges::count_if(
      functions, [](const ListedFunction& one) { return !one.blocks.empty(); });
  diagnostics.Note("wrote the block order of ", Plural(ordered, "function"), " to ", out,
                   symbols.empty() ? "" : ", and the order of symbols to ", symbols);
  diagnostics.Note("build the same source with the same compiler and flags, and add ",
                   PropellerFlags(out, symbols));
  diagnostics.EndPhase("write the layout");
}

void WriteFunctionOrder(const std::string& out, const CommandLine& command,
                        Diagnostics& diagnostics) {
  const std::optional<Linker> chosen = FindLinker(FLAGS_linker);
  if (!chosen && !FLAGS_linker.empty()) {
    Fail("--linker takes lld, gold or ld, not ", Quote(FLAGS_linker),
         FLAGS_linker == "mold" ? "; mold takes no order, so link with lld" : "");
  }
  CheckOutputsAgainstFlags({out}, command);
  const Binary binary = OpenOneBinary(command, "an order is for one link");
  const Linker linker = chosen.value_or(LinkerOf(binary));
  const std::vector<ListedFunction> functions =
      CreateFunctionOrder(binary, ReadOptionsFromFlags(command), diagnostics);
  WriteOutput(out, SerializeFunctionOrder(functions, linker));
  diagnostics.Note("wrote the order of ", Plural(functions.size(), "function"), " to ", out,
                   " for ", NameOf(linker));
  diagnostics.Note("compile with -ffunction-sections, and link with ", LinkFlags(linker, out));
  diagnostics.EndPhase("write the order");
}

}  // namespace fdo
