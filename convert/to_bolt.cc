#include "convert/to_bolt.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "bolt/block_counts.h"
#include "bolt/edge_counter.h"
#include "bolt/preaggregated.h"
#include "formats/bolt_yaml.h"
#include "formats/fdata.h"
#include "sample_reader.h"

namespace fdo {
namespace {

struct Samples {
  SampleCounts counts;
  std::set<std::string> events;
};

void CheckBinary(const Binary& binary, BoltFormat format) {
  if (!binary.SectionBytes(".note.bolt_info").empty() &&
      binary.SectionBytes(kAddressTranslationSection).empty()) {
    Fail(binary.path(),
         ": was optimised by llvm-bolt and has no address translation table; optimise it with "
         "--enable-bat and keep that section when stripping, or record the original binary");
  }
  if (format != BoltFormat::kPreaggregated && binary.SectionBytes(".symtab").empty()) {
    Fail(binary.path(),
         ": is stripped, and a BOLT profile names functions; name the unstripped binary, or its "
         "debug file with --debug_binary");
  }
}

void WarnOfMissingRelocations(const Binary& binary, Diagnostics& diagnostics) {
  if (binary.elf().is_kernel_code()) return;
  for (const char* section : {".rela.text", ".rel.text", ".crel.text", ".note.bolt_info"}) {
    if (!binary.SectionBytes(section).empty()) return;
  }
  diagnostics.Warn(binary.path(),
                   ": has no relocations, so llvm-bolt cannot move its functions and gains less; "
                   "link with -Wl,-q");
}

// Samples taken at a frequency come weighted by their periods. BOLT's unit is one sample.
void ScaleToSamples(std::vector<HitCount>& hits, Count samples) {
  Count weight = 0;
  for (const HitCount& hit : hits) AddTo(weight, hit.count);
  if (weight <= samples) return;
  const double scale = static_cast<double>(samples) / static_cast<double>(weight);
  for (HitCount& hit : hits) {
    hit.count = std::max<Count>(std::llround(static_cast<double>(hit.count) * scale), 1);
  }
}

Samples Read(const Binary& binary, const ReadOptions& options, Diagnostics& diagnostics) {
  SampleReader reader({&binary, 1}, options, diagnostics);
  reader.ReadAll();
  Samples samples{std::move(reader.Finish()[0])};
  if (samples.counts.has_branches()) {
    samples.counts.hits.clear();
    return samples;
  }
  if (const auto number = reader.plain_samples()) ScaleToSamples(samples.counts.hits, *number);
  for (std::string event : reader.events()) {
    std::ranges::replace_if(event, [](unsigned char c) { return c <= ' ' || c == '\\'; }, '_');
    samples.events.insert(std::move(event));
  }
  return samples;
}

std::vector<PlaceSamples> PlaceHits(const std::vector<HitCount>& hits, const FunctionTable& table,
                                    PlaceNames& places) {
  std::vector<PlaceSamples> samples;
  for (const HitCount& hit : hits) {
    if (const BoltFunction* function = table.Find(hit.address)) {
      samples.push_back({places.Source(function, hit.address), hit.count});
    }
  }
  return samples;
}

void WarnOfUnnamedCode(const SampleCounts& counts, const FunctionTable& table, const Binary& binary,
                       Diagnostics& diagnostics) {
  Count total = 0;
  Count unnamed = 0;
  const auto add = [&](ElfAddress address, Count count) {
    if (address == kExternalAddress) return;
    AddTo(total, count);
    if (table.Find(address) == nullptr) AddTo(unnamed, count);
  };
  for (const BranchCount& branch : counts.branches) add(branch.from, branch.count);
  for (const HitCount& hit : counts.hits) add(hit.address, hit.count);
  if (unnamed <= total / 20) return;
  diagnostics.Warn(binary.path(), ": ", Percent(unnamed, total),
                   " of its counts are in code with no symbol and were dropped; link it without "
                   "-x, and do not strip its local symbols");
}

// The counts at their offsets, not yet normalized.
struct PlacedCounts {
  BranchProfile profile;
  std::vector<FunctionShape> shapes;  // For each symbol, if they were asked for.
};

PlacedCounts PlaceCounts(const Binary& binary, const FunctionTable& table, const Samples& samples,
                         bool with_shapes, int jobs, Diagnostics& diagnostics) {
  const ElfFile& elf = binary.elf();
  const SampleCounts& counts = samples.counts;
  const std::string_view note = binary.SectionBytes(kAddressTranslationSection);
  const AddressTranslation translation =
      note.empty() ? AddressTranslation() : AddressTranslation(note, binary.path());
  PlacedCounts placed{{{!counts.has_branches(), !note.empty()}, samples.events}};
  BranchProfile& profile = placed.profile;
  PlaceNames places(table, translation);
  profile.samples = PlaceHits(counts.hits, table, places);
  if (counts.has_branches() || with_shapes) {
    if (elf.architecture() == Architecture::kOther) {
      Fail(elf.path(),
           ": is not for x86 or AArch64, so its basic blocks cannot be found; write "
           "--format=preagg, which llvm-bolt reads with --pa");
    }
    const Fragments code(binary, table, translation, counts.Addresses(), jobs);
    diagnostics.EndPhase("disassemble");
    const std::vector<FunctionBlocks> blocks = FindBlocks(code, counts.branches, jobs);
    if (counts.has_branches())
      profile.edges = CountEdges(code, blocks, counts, places, diagnostics);
    diagnostics.EndPhase("count the edges");
    if (with_shapes) placed.shapes = ShapeSymbols(places, code, blocks, translation, jobs);
  }
  if (profile.empty()) {
    Fail(binary.path(),
         ": no sample gives a count in any of its functions; record a longer run, and keep the "
         "binary's local symbols");
  }
  WarnOfUnnamedCode(counts, table, binary, diagnostics);
  profile.symbols = places.Symbols(note.empty() ? LocalNames::kNumbered : LocalNames::kWithFile);
  if (profile.traits.translated) {
    diagnostics.Note(binary.path(),
                     " was optimised by llvm-bolt; the profile is for the original binary");
  }
  diagnostics.EndPhase("build the profile");
  return placed;
}

BoltProfileText AsYaml(const PlacedCounts& placed, const Binary& binary) {
  BlockProfile profile = CountBlocks(placed.profile, placed.shapes);
  KeepHeaviestVersions(profile);
  profile.binary = binary.path();
  profile.build_id = binary.elf().build_id();
  // BOLT refuses a list of events.
  if (placed.profile.events.size() == 1) profile.event = *placed.profile.events.begin();
  std::ranges::replace(profile.event, ',', '_');
  size_t blocks = 0;
  for (const auto& [version, function] : profile.functions) blocks += function.blocks.size();
  return {SerializeBoltYaml(profile),
          StrCat(Plural(blocks, "block"), " in ", Plural(profile.functions.size(), "function"),
                 " as YAML")};
}

std::string ContentsOf(const BranchProfile& profile) {
  const size_t functions =
      std::ranges::count(profile.symbols, SymbolKind::kSymbol, &BranchSymbol::kind);
  return StrCat(profile.traits.plain_samples
                    ? Plural(profile.samples.size(), "sampled instruction") + " (no_lbr)"
                    : Plural(profile.edges.size(), "edge"),
                " in ", Plural(functions, "function"));
}

}  // namespace

BoltProfileText CreateBoltProfile(const Binary& binary, const ReadOptions& options,
                                  BoltFormat format, Diagnostics& diagnostics) {
  CheckBinary(binary, format);
  const Samples samples = Read(binary, options, diagnostics);
  WarnOfMissingRelocations(binary, diagnostics);
  const FunctionTable table(binary);
  diagnostics.EndPhase("read symbols");
  if (format == BoltFormat::kPreaggregated) {
    std::string text = SerializePreaggregated(samples.counts, samples.events, table);
    const size_t lines = std::ranges::count(text, '\n');
    return {std::move(text), StrCat(Plural(lines, "pre-aggregated line"), " (for llvm-bolt --pa",
                                    samples.counts.has_branches() ? ")" : " --ba)")};
  }
  const bool needs_yaml = format != BoltFormat::kFdata;
  PlacedCounts placed = PlaceCounts(binary, table, samples, needs_yaml, options.jobs, diagnostics);
  BoltProfileText yaml = needs_yaml ? AsYaml(placed, binary) : BoltProfileText();
  if (format == BoltFormat::kYaml) return yaml;
  placed.profile.Normalize();
  return {SerializeFdata(placed.profile), ContentsOf(placed.profile), yaml.text};
}

}  // namespace fdo
