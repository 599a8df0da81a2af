#include "addr2line.h"

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "symbolize/unit_decoder.h"

namespace fdo {
namespace {

[[noreturn]] void FailWithoutDebugInfo(const Binary& binary) {
  const std::string& id = binary.elf().build_id();
  Fail(binary.path(), ": has no debug info",
       id.empty() ? "" : ", and no debug file has its build id " + id,
       "; build it with -g, name the unstripped binary or its debug file with --debug_binary, or "
       "install its debug package");
}

void ReportMissingSplitFiles(const DebugInfo& info, const std::vector<DecodedUnit>& units,
                             Diagnostics& diagnostics) {
  std::set<std::string> missing;
  for (const DecodedUnit& unit : units) {
    if (!unit.missing_split_file.empty()) missing.insert(unit.missing_split_file);
  }
  if (missing.empty()) return;
  const std::string problem = StrCat(
      info.binary.path(), ": its split debug info ", Printable(*missing.begin()),
      missing.size() > 1 ? StrCat(" (and ", missing.size() - 1, " more)") : "",
      info.package.empty() ? " is missing or from another build" : " is not in " + info.package,
      "; put the .dwo files back or beside the binary, or name their package with --dwp");
  if (std::ranges::all_of(units, [](const DecodedUnit& unit) { return unit.functions.empty(); })) {
    Fail(problem);
  }
  diagnostics.Warn(problem);
}

void ReportBareLineTables(const Binary& binary, const std::vector<DecodedUnit>& units,
                          Diagnostics& diagnostics) {
  const auto bare =
      std::ranges::find_if(units, [](const DecodedUnit& unit) { return !unit.bare_unit.empty(); });
  if (bare == units.end()) return;
  if (bare->is_rust) {
    return diagnostics.Warn(binary.path(), ": rustc built ", Printable(bare->bare_unit),
                            " with line tables alone, so the counts of inlined code will not "
                            "match; build with -Cdebuginfo=1 (debug = 1 in Cargo.toml) and record "
                            "again");
  }
  diagnostics.Warn(binary.path(), ": clang built ", Printable(bare->bare_unit),
                   " with line tables alone, so where each function starts is a guess and some "
                   "counts will not match; add -fdebug-info-for-profiling and record again");
}

// Of the functions that were folded into one, the first stays and lists the others.
std::vector<SampledFunction> OneForEachEntry(std::vector<DecodedUnit>& units) {
  std::vector<SampledFunction> functions;
  std::unordered_map<ElfAddress, size_t> by_entry;
  for (DecodedUnit& unit : units) {
    for (SourceFunction& found : std::exchange(unit.functions, {})) {
      const auto [first, is_new] = by_entry.try_emplace(found.function.entry, functions.size());
      if (is_new) {
        functions.push_back({std::move(found.function), std::move(found.source)});
      } else {
        functions[first->second].source.folded.push_back(found.source.declaration().name);
      }
    }
  }
  return functions;
}

}  // namespace

std::vector<SampledFunction> Addr2line(const Binary& binary, const SymbolMap& symbols,
                                       std::span<const ElfAddress> addresses,
                                       const Addr2lineOptions& options, Diagnostics& diagnostics) {
  if (!binary.has_debug_info()) FailWithoutDebugInfo(binary);
  const DebugInfo info(binary, options.jobs);
  diagnostics.EndPhase("load the debug sections");

  const LiveCode live(binary.elf(), symbols);
  std::deque<DwarfReader> readers;
  for (int worker = 0; worker < options.jobs; ++worker) readers.emplace_back(info);
  const std::vector<SampledUnit> sampled = FindSampledUnits(readers, live, addresses);
  diagnostics.EndPhase("find the sampled units");

  std::vector<DecodedUnit> units(sampled.size());
  uint64_t total_size = 0;
  for (const SampledUnit& unit : sampled) total_size += unit.size;
  ParallelFor(options.jobs, sampled.size(), [&](size_t i, int worker) {
    // A unit that is most of the work would leave workers idle, so it gets its share of them.
    const int share =
        static_cast<int>((options.jobs * sampled[i].size + total_size / 2) / total_size);
    units[i] =
        DecodeUnit(readers[worker], sampled[i], live, options.with_files, std::max(share, 1));
    readers[worker].FreeUnits();
    diagnostics.Progress("reading debug info", i + 1, sampled.size());
  });
  ReportMissingSplitFiles(info, units, diagnostics);
  ReportBareLineTables(binary, units, diagnostics);

  std::vector<SampledFunction> functions = OneForEachEntry(units);
  binary.debug_elf().file().Release(binary.debug_elf().file().bytes());
  diagnostics.EndPhase("decode the sampled units");
  return functions;
}

}  // namespace fdo
