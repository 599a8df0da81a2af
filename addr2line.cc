#include "addr2line.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.h"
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
  std::mutex mutex;
  std::map<UnitPlace, DecodedUnit, LargerUnit> by_place;
  size_t done = 0;
  const auto decode = [&](const SampledUnit& sampled, DwarfReader& reader) {
    DecodedUnit unit = DecodeUnit(reader, sampled, live, options.with_files);
    const std::scoped_lock lock(mutex);
    by_place[sampled.place] = std::move(unit);
    done = std::min(done + sampled.addresses.size(), addresses.size());
    diagnostics.Progress("reading debug info", done, addresses.size());
  };
  ForEachSampledUnit(info, live, addresses, options.jobs, decode);
  std::vector<DecodedUnit> units;
  units.reserve(by_place.size());
  for (auto& [place, unit] : by_place) units.push_back(std::move(unit));
  ReportMissingSplitFiles(info, units, diagnostics);
  ReportBareLineTables(binary, units, diagnostics);

  std::vector<SampledFunction> functions = OneForEachEntry(units);
  binary.debug_elf().file().Release(binary.debug_elf().file().bytes());
  diagnostics.EndPhase("decode the sampled units");
  return functions;
}

}  // namespace fdo
