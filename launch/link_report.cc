#include "launch/link_report.h"

#include <elf.h>

#include <algorithm>

#include "formats/unit_record.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

// A binary with another name is the recorded program if it has this much of its code.
constexpr double kShareOfSameProgram = 0.9;
constexpr double kTimeToRecordAgain = 0.8;

struct ProgramTally {
  Count all = 0;
  Count found = 0;
  Count applied = 0;
  std::pair<Count, Name> largest_loss = {};

  double ShareOf(Count part) const { return static_cast<double>(part) / static_cast<double>(all); }
};

std::map<Name, ProgramTally> TallyPrograms(const GraphProfile& profile,
                                           const std::map<uint32_t, Count>& applied) {
  std::map<Name, ProgramTally> programs;
  uint32_t index = 0;
  for (const auto& [graph, counts] : profile.functions) {
    ProgramTally& tally = programs[graph.program];
    const Count weight = WeightOf(graph.shape, counts);
    const auto found = applied.find(index++);
    const Count part = found == applied.end() ? 0 : std::min(found->second, weight);
    AddTo(tally.all, weight);
    AddTo(tally.found, found == applied.end() ? 0 : weight);
    AddTo(tally.applied, part);
    tally.largest_loss = std::max(tally.largest_loss, {weight - part, graph.name});
  }
  return programs;
}

}  // namespace

std::optional<double> ReportLink(const std::string& binary, const LaunchProfile& profile,
                                 Diagnostics& diagnostics) {
  const ElfFile elf(binary);
  if (profile.graphs.empty()) {
    const std::vector<ElfSymbol> symbols = elf.ReadSymbols(SHT_SYMTAB);
    if (std::ranges::count(symbols, profile.hottest_function.str(), &ElfSymbol::name) == 0)
      return std::nullopt;
    diagnostics.Warn(profile.path,
                     ": has no graphs, so the compiler took it as it is, however the source has "
                     "changed; record a build by fdo_cc with no --profile");
    return 0;
  }
  const ElfSection* section = elf.FindSection(kRecordSection);
  std::map<uint32_t, Count> applied;
  std::vector<Name> stale;
  for (const UnitRecord& record : ParseUnitRecords(section == nullptr ? "" : section->bytes, binary,
                                                   /*with_functions=*/false)) {
    if (record.profile_digest != profile.digest) {
      stale.push_back(record.unit);
      continue;
    }
    for (const auto& [index, part] : record.applied)
      applied[index] = std::max(applied[index], part);
  }
  const std::map<Name, ProgramTally> programs = TallyPrograms(profile.graphs, applied);
  auto program = programs.find(ProgramName(binary));
  if (program == programs.end()) {
    program = std::ranges::find_if(programs, [](const auto& one) {
      return one.second.ShareOf(one.second.found) >= kShareOfSameProgram;
    });
  }
  if (program == programs.end()) return std::nullopt;
  if (section == nullptr) {
    diagnostics.Warn(binary, ": has nothing to show that ", profile.path,
                     " was applied, and cannot ",
                     "be recorded; compile through fdo_cc with -O2, and strip after linking");
    return 0;
  }
  const ProgramTally& tally = program->second;
  diagnostics.Note(binary, ": ", Percent(tally.applied, tally.all), " of ", profile.path,
                   " was applied");
  if (!stale.empty()) {
    diagnostics.Warn(binary, ": has ", Plural(stale.size(), "object"),
                     " from before this profile, such as that of ", stale[0].str(),
                     "; clean and build again, and compile with -MD so that make knows");
  } else if (tally.ShareOf(tally.applied) < kTimeToRecordAgain) {
    diagnostics.Warn(binary, ": it is time to record again, as much has changed, most of all in ",
                     Quote(tally.largest_loss.second));
  }
  return tally.ShareOf(tally.applied);
}

}  // namespace fdo
