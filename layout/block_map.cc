#include "layout/block_map.h"

#include <elf.h>

#include <algorithm>

#include "base/error.h"

namespace fdo {
namespace {

constexpr uint32_t kSectionType = 0x6fff4c0a;
constexpr uint32_t kUnversionedSectionType = 0x6fff4c08;

// What a function's record holds besides its blocks.
constexpr uint16_t kEntryCount = 0x01;
constexpr uint16_t kFrequencies = 0x02;
constexpr uint16_t kProbabilities = 0x04;
constexpr uint16_t kSeveralParts = 0x08;
constexpr uint16_t kNoBlocks = 0x10;
constexpr uint16_t kCallSites = 0x20;
constexpr uint16_t kHashes = 0x40;
constexpr uint16_t kEarlierCounts = 0x80;

constexpr uint64_t kLandingPad = 4;
constexpr uint64_t kCanFallThrough = 8;

uint32_t Small(ByteCursor& in) {
  const uint64_t value = in.Uleb128();
  if (value > UINT32_MAX) in.FailDamaged("a number is too large");
  return value;
}

uint16_t ReadFeatures(ByteCursor& in, std::string_view source) {
  const uint8_t version = in.U8();
  if (version < 2 || version > 5) {
    Fail(source, ": has version ", int{version},
         ", and only 2 to 5 are known; build with clang 19 to 22");
  }
  const uint16_t features = version < 5 ? in.U8() : in.U16();
  if (features > 0xff) Fail(source, ": has an unknown feature; build with clang 19 to 22");
  if ((features & kNoBlocks) != 0) {
    Fail(source,
         ": lists no blocks; build without -mllvm -basic-block-address-map-skip-bb-entries");
  }
  return features;
}

MappedPart ReadBlocks(ByteCursor& in, uint16_t features, ElfAddress at) {
  const uint32_t count = Small(in);
  in.Expect(count, 4);
  MappedPart part(count);
  const auto advance = [&] {
    if (__builtin_add_overflow(at, Small(in), &at)) in.FailDamaged("an address is too large");
    return at;
  };
  for (MappedBlock& block : part) {
    block.id = Small(in);
    block.code.begin = advance();
    for (uint32_t calls = (features & kCallSites) != 0 ? Small(in) : 0; calls > 0; --calls)
      advance();
    block.code.end = advance();
    const uint64_t flags = in.Uleb128();
    block.is_landing_pad = (flags & kLandingPad) != 0;
    block.can_fall_through = (flags & kCanFallThrough) != 0;
    if ((features & kHashes) != 0) in.U64();
  }
  return part;
}

void SkipCompilerCounts(ByteCursor& in, uint16_t features, size_t blocks) {
  const auto skip = [&](uint16_t feature) { return (features & feature) != 0 ? in.Uleb128() : 0; };
  skip(kEntryCount);
  if ((features & (kFrequencies | kProbabilities)) == 0) return;
  for (; blocks > 0; --blocks) {
    skip(kFrequencies);
    skip(kEarlierCounts);
    for (uint64_t successors = skip(kProbabilities); successors > 0; --successors) {
      in.Uleb128();  // Its number and its probability.
      in.Uleb128();
      skip(kEarlierCounts);
    }
  }
}

// For each section of a relocatable file, its addresses by offset.
std::map<uint32_t, std::map<uint64_t, ElfAddress>> RelocateMaps(const ElfFile& elf) {
  std::map<uint32_t, std::map<uint64_t, ElfAddress>> relocated;
  if (!elf.relocatable()) return relocated;
  const std::vector<ElfSymbol> symbols = elf.ReadSymbols(SHT_SYMTAB);
  for (const ElfSection& section : elf.sections()) {
    if (section.type != SHT_RELA || section.info >= elf.sections().size() ||
        elf.sections()[section.info].type != kSectionType) {
      continue;
    }
    for (const ElfRelocation& entry : elf.ReadRelocations(section)) {
      if (entry.symbol >= symbols.size()) continue;
      relocated[section.info][entry.offset] = symbols[entry.symbol].address + entry.addend;
    }
  }
  return relocated;
}

std::vector<MappedFunction> ReadSections(const ElfFile& elf) {
  std::vector<MappedFunction> functions;
  auto relocated = RelocateMaps(elf);
  const std::string source = StrCat(elf.path(), ": its block address map");
  for (const ElfSection& section : elf.sections()) {
    if (section.type == kUnversionedSectionType) {
      Fail(source, ": is from clang 14 or older; build with clang 19 to 22");
    }
    if (section.type != kSectionType) continue;
    ParseBlockMap({section.bytes, source, elf.byte_order()}, source, elf.address_size(),
                  relocated[section.index], functions);
  }
  return functions;
}

}  // namespace

void ParseBlockMap(ByteCursor section, std::string_view source, size_t address_size,
                   const std::map<uint64_t, ElfAddress>& relocated,
                   std::vector<MappedFunction>& out) {
  while (!section.at_end()) {
    const uint16_t features = ReadFeatures(section, source);
    MappedFunction function;
    size_t blocks = 0;
    for (uint32_t parts = (features & kSeveralParts) != 0 ? Small(section) : 1; parts > 0;
         --parts) {
      const auto found = relocated.find(section.offset());
      const ElfAddress stored = address_size == 8 ? section.U64() : section.U32();
      MappedPart part =
          ReadBlocks(section, features, found == relocated.end() ? stored : found->second);
      blocks += part.size();
      if (!part.empty()) function.parts.push_back(std::move(part));
    }
    SkipCompilerCounts(section, features, blocks);
    if (blocks > 0) out.push_back(std::move(function));
  }
}

std::vector<MappedFunction> ReadBlockMap(const Binary& binary) {
  std::vector<MappedFunction> functions = ReadSections(binary.elf());
  if (functions.empty()) functions = ReadSections(binary.debug_elf());
  if (functions.empty()) {
    Fail(binary.path(),
         ": has no block address map, which Propeller needs; compile with clang "
         "-fbasic-block-address-map and record again. Under -flto or -flto=thin that flag does "
         "nothing: link with -fuse-ld=lld -Wl,--lto-basic-block-address-map instead. llvm-strip "
         "removes the map");
  }
  // Functions that the linker folded into one have a record each.
  std::ranges::stable_sort(functions, {}, &MappedFunction::entry);
  functions.erase(std::ranges::unique(functions, {}, &MappedFunction::entry).begin(),
                  functions.end());
  return functions;
}

}  // namespace fdo
