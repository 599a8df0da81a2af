#include "rebase/build_match.h"

#include <elf.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <set>

#include "base/error.h"
#include "code/sampled_code.h"
#include "model/merge.h"
#include "model/rename.h"
#include "model/summary.h"
#include "model/walk.h"
#include "symbolize/pseudo_probes.h"

namespace fdo {
namespace {

void MatchProbes(const ProfileView& view, std::span<const Binary> binaries, const BuildMatch& match,
                 Losses& losses) {
  std::map<std::string, std::set<uint64_t>> checksums;  // By MD5 name.
  for (const Binary& binary : binaries) {
    ForEachProbeDescriptor(FindProbeSections(binary),
                           [&](uint64_t guid, uint64_t checksum, std::string_view) {
                             checksums[StrCat(guid)].insert(checksum);
                           });
  }
  if (checksums.empty()) {
    Fail(match.binary, ": has no pseudo probes, but ", view.path,
         " is keyed by them; build it with -fpseudo-probe-for-profiling");
  }
  ForEachInstance(view.profile, [&](const std::string& name, const FunctionProfile& function) {
    if ((function.attributes & kDuplicatedIntoBase) != 0) return;
    const auto found = checksums.find(Md5Name(name));
    if (found == checksums.end()) {
      Lose(losses, name, SelfCount(function), kNotInBuild);
    } else if (!found->second.contains(function.checksum)) {
      Lose(losses, name, SelfCount(function), "has another pseudo probe checksum");
    }
  });
}

bool OffsetsFit(const FunctionProfile& function, const SampledFunction& code) {
  const auto starts_instruction = [&](uint32_t offset) {
    return offset == kLeavesFunction || code.InstructionAt(code.function.entry + offset);
  };
  // A symbol with no size, such as _init, gives nothing to judge by.
  return code.instructions.empty() || std::ranges::all_of(function.body, [&](const auto& entry) {
           return starts_instruction(entry.first.offset) &&
                  starts_instruction(entry.first.discriminator);
         });
}

void MatchAddresses(const SourceProfile& profile, std::span<const Binary> binaries, int jobs,
                    Losses& losses) {
  const auto symbol_of = [](std::string_view name) { return name.substr(0, name.find('/')); };
  std::map<std::string_view, std::vector<const SampledFunction*>> candidates;
  for (const auto& [context, function] : profile.functions) candidates[symbol_of(context.function)];
  std::deque<SampledCode> codes;
  for (const Binary& binary : binaries) {
    std::vector<SampledFunction> functions;
    for (const ElfSymbol& symbol : binary.ReadSymbols()) {
      if (symbol.section == SHN_UNDEF || !candidates.contains(symbol.name)) continue;
      const AddressRange range{symbol.address, symbol.address + symbol.size};
      functions.emplace_back().function = {symbol.name, {}, symbol.address, {range}};
    }
    const SampledCode& code =
        codes.emplace_back(std::move(functions), binary.elf(), SymbolMap(binary), jobs);
    for (const SampledFunction& function : code.functions()) {
      candidates[function.function.name].push_back(&function);
    }
  }
  for (const auto& entry : profile.functions) {
    const std::string& name = entry.first.function;
    if (name.find("@PLT") != std::string::npos || name.starts_with("__BOLT_")) continue;
    const auto& namesakes = candidates[symbol_of(name)];
    const auto fits = [&](const SampledFunction* one) { return OffsetsFit(entry.second, *one); };
    if (std::ranges::any_of(namesakes, fits)) continue;
    Lose(losses, name, entry.second.total,
         namesakes.empty() ? kNotInBuild : "has other instructions");
  }
}

}  // namespace

void Lose(Losses& losses, const std::string& name, Count lost, std::string_view reason) {
  if (lost == 0) return;
  AddTo(losses.try_emplace(name, StaleFunction{name, 0, reason}).first->second.lost, lost);
}

BuildMatch MatchBuild(const ProfileFile& profile, std::span<const Binary> binaries, int jobs,
                      Diagnostics& diagnostics) {
  const ProfileView& view = profile.view;
  if (view.keyed_by_block()) {
    Fail(view.path,
         ": --binary cannot check BOLT's YAML; llvm-bolt says how many of its functions are stale");
  }
  if (view.keys == KeyKind::kCounters) {
    Fail(view.path, ": --binary cannot check an instrumented profile; compile with it and look ",
         "for clang's -Wprofile-instr-out-of-date and -Wbackend-plugin warnings");
  }
  BuildMatch match;
  for (const Binary& binary : binaries) {
    StrAppend(match.binary, match.binary.empty() ? "" : ", ", binary.path());
  }
  for (const auto& [context, function] : BySourceFunction(view.profile).functions) {
    AddTo(match.counts, function.total);
    if (function.total > 0) ++match.functions;
  }
  Losses losses;
  if (view.keys == KeyKind::kLines) {
    MatchSourceLines(profile, binaries, jobs, losses, match, diagnostics);
  } else if (view.keys == KeyKind::kProbes) {
    MatchProbes(view, binaries, match, losses);
  } else {
    MatchAddresses(view.profile, binaries, jobs, losses);
  }
  match.matching = match.counts;
  for (const auto& [name, function] : losses) {
    match.matching -= std::min(match.matching, function.lost);
    match.stale.push_back(function);
  }
  std::ranges::stable_sort(match.stale, std::greater(), &StaleFunction::lost);
  for (const std::string& compiler : match.unreadable_by) {
    diagnostics.Warn(compiler, " built code of ", match.binary, " and cannot read ", view.path,
                     " as it is ", view.format,
                     "; convert the recording for that compiler, or if only the "
                     "release of GCC differs, run profile_rebase");
  }
  diagnostics.EndPhase("match the build");
  return match;
}

}  // namespace fdo
