#include "symbolize/module_layout.h"

#include <elf.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"

namespace fdo {
namespace {

constexpr uint64_t kArm64StubSize = 12;
constexpr uint64_t kArm64CacheLine = 64;

// Start-up code goes to memory of its own. So does exit code, if modules are never unloaded.
bool IsStartUpCode(const ElfSection& section) { return section.name.starts_with(".init"); }
bool GoesWithStartUpCode(const ElfSection& section, std::string_view magic) {
  return section.name.starts_with(".exit") && !magic.empty() &&
         magic.find("mod_unload") == std::string_view::npos;
}

// One for each distinct place in another section that the relocations branch to. The loader finds
// repeats by moving these relocations to the front and sorting them. Its search stops one short,
// which can leave the last unsorted and count it again, so we have to search in the same order.
uint64_t CountArm64Stubs(std::vector<ElfRelocation> relocations, uint32_t section,
                         const std::vector<ElfSymbol>& symbols) {
  const auto leaves = [&](const ElfRelocation& relocation) {
    return (relocation.type == R_AARCH64_CALL26 || relocation.type == R_AARCH64_JUMP26) &&
           relocation.symbol < symbols.size() && symbols[relocation.symbol].section != section;
  };
  const auto key = [](const ElfRelocation& relocation) {
    return std::tuple(relocation.type, relocation.symbol, relocation.addend);
  };
  auto front = relocations.begin();
  for (auto back = relocations.end(); back - front > 1;) {
    if (leaves(*front)) {
      ++front;
    } else if (leaves(*--back)) {
      std::iter_swap(front, back++);
    }
  }
  std::ranges::sort(relocations.begin(), front, {}, key);
  uint64_t stubs = 0;
  for (size_t i = 0; i < relocations.size(); ++i) {
    const ElfRelocation& each = relocations[i];
    if (leaves(each) && (i == 0 || each.addend != 0 || key(each) != key(relocations[i - 1])))
      ++stubs;
  }
  return stubs;
}

uint64_t Arm64PltSize(const ElfFile& module, std::string_view magic) {
  const std::vector<ElfSection>& sections = module.sections();
  const std::vector<ElfSymbol> symbols = module.ReadSymbols(SHT_SYMTAB);
  uint64_t stubs = 1;  // A spare one.
  for (const ElfSection& section : sections) {
    if (section.type != SHT_RELA || section.info >= sections.size()) continue;
    const ElfSection& code = sections[section.info];
    if (!code.executable() || IsStartUpCode(code) || GoesWithStartUpCode(code, magic)) continue;
    stubs += CountArm64Stubs(module.ReadRelocations(section), code.index, symbols);
  }
  return stubs * kArm64StubSize;
}

// Linux 5.5 to 6.1 have a second trampoline, for tracers that want all registers.
uint64_t Arm64TrampolineSize(std::string_view magic) {
  const std::vector<std::string_view> numbers =
      Split(magic.substr(0, magic.find_first_not_of("0123456789.")), '.');
  const std::pair<uint64_t, uint64_t> release(
      ParseDecimal(numbers[0]).value_or(0),
      numbers.size() > 1 ? ParseDecimal(numbers[1]).value_or(0) : 0);
  const bool has_two = release >= decltype(release)(5, 5) && release <= decltype(release)(6, 1);
  return (has_two ? 2 : 1) * kArm64StubSize;
}

struct Space {
  uint32_t index;
  uint64_t size;
  uint64_t alignment;
};

// The file has only a placeholder for the stubs that the loader makes, and it may not be marked as
// code.
std::vector<Space> SpacesOfCode(const ElfFile& module, std::string_view magic) {
  const bool is_arm64 = module.architecture() == Architecture::kAArch64;
  std::vector<Space> spaces;
  const ElfSection* unknown_stubs = nullptr;
  for (const ElfSection& section : module.sections()) {
    if (is_arm64 && section.name == ".plt") {
      spaces.push_back({section.index, Arm64PltSize(module, magic), kArm64CacheLine});
    } else if (is_arm64 && section.name == ".text.ftrace_trampoline") {
      spaces.push_back({section.index, Arm64TrampolineSize(magic), 4});
    } else if (module.architecture() == Architecture::kOther &&
               (section.name == ".plt" || section.name == ".stubs")) {
      unknown_stubs = &section;
    } else if (section.executable() && !IsStartUpCode(section)) {
      if (unknown_stubs != nullptr && section.name == ".text") {
        Fail(module.path(), ": the kernel puts stubs (", unknown_stubs->name,
             ") before this module's code, and their size is known only for arm64; build the "
             "module into the kernel");
      }
      spaces.push_back({section.index, section.addresses.size(), section.alignment});
    }
  }
  return spaces;
}

}  // namespace

std::vector<PlacedSection> LayOutModule(const ElfFile& module) {
  const std::string_view magic = VersionMagic(module);
  std::vector<Space> spaces = SpacesOfCode(module, magic);
  // Exit code that was freed leaves no gap. It never ran, so any place after the rest will do.
  std::ranges::stable_partition(spaces, [&](const Space& space) {
    return !GoesWithStartUpCode(module.sections()[space.index], magic);
  });
  std::vector<PlacedSection> placed;
  ElfAddress next = kModuleBase;
  for (const auto& [index, size, alignment] : spaces) {
    next = (next + alignment - 1) / alignment * alignment;
    placed.push_back({index, {next, next + size}});
    next += size;
  }
  return placed;
}

std::string_view VersionMagic(const ElfFile& module) {
  constexpr std::string_view kKey = "vermagic=";
  const ElfSection* info = module.FindSection(".modinfo");
  for (const std::string_view entry : Split(info == nullptr ? "" : info->bytes, '\0')) {
    if (entry.starts_with(kKey)) return entry.substr(kKey.size());
  }
  return {};
}

}  // namespace fdo
