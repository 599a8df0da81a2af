#include "bolt/plt.h"

#include <elf.h>

#include <map>

#include "base/byte_cursor.h"
#include "base/text.h"

namespace fdo {
namespace {

// The slot of the global offset table that a stub jumps through -> the stub.
using StubsBySlot = std::multimap<ElfAddress, PltStub>;

bool IsPlt(const ElfSection& section) {
  return section.executable() && (section.name == ".plt" || section.name == ".plt.got" ||
                                  section.name == ".plt.sec" || section.name == ".iplt");
}

void FindX86Stubs(const ElfSection& section, StubsBySlot& stubs) {
  constexpr std::string_view kEndbr64 = "\xf3\x0f\x1e\xfa";
  constexpr std::string_view kJumpThroughSlot = "\xff\x25";
  constexpr size_t kJumpSize = 6;
  const bool is_lazy = section.name == ".plt" || section.name == ".iplt";
  const size_t size = is_lazy || section.bytes.starts_with(kEndbr64) ? 16 : 8;
  for (size_t at = 0; at + size <= section.bytes.size(); at += size) {
    const std::string_view code = section.bytes.substr(at, size);
    const size_t jump = code.find(kJumpThroughSlot);
    if (jump > size - kJumpSize) continue;
    const auto distance = static_cast<int32_t>(Load<uint32_t>(&code[jump + 2]));
    const ElfAddress stub = section.addresses.begin + at;
    stubs.insert({stub + jump + kJumpSize + distance, {stub, section.index}});
  }
}

// A stub is [bti c]; adrp x16, PAGE; ldr x17, [x16, OFFSET]; and so on.
void FindAArch64Stubs(const ElfSection& section, StubsBySlot& stubs) {
  constexpr uint32_t kBtiC = 0xd503245f;
  const auto word = [&](size_t at) { return Load<uint32_t>(&section.bytes[at]); };
  for (size_t at = 0; at + 8 <= section.bytes.size(); at += 4) {
    const uint32_t adrp = word(at);
    const uint32_t ldr = word(at + 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) continue;
    const uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    const int64_t distance = int64_t{static_cast<int32_t>(pages << 11)} * 2;
    const ElfAddress address = section.addresses.begin + at;
    const ElfAddress slot = address / 4096 * 4096 + distance + ElfAddress{ldr >> 10 & 0xfff} * 8;
    stubs.insert({slot, {at > 0 && word(at - 4) == kBtiC ? address - 4 : address, section.index}});
  }
}

std::vector<PltStub> NameStubs(const StubsBySlot& stubs, const ElfFile& elf) {
  const std::vector<ElfSymbol> symbols = elf.ReadSymbols(SHT_DYNSYM);
  std::vector<PltStub> named;
  for (const ElfSection& section : elf.sections()) {
    if (section.type != SHT_RELA || (section.flags & SHF_ALLOC) == 0) continue;
    for (const ElfRelocation& relocation : elf.ReadRelocations(section)) {
      const bool has_symbol = relocation.symbol != 0 && relocation.symbol < symbols.size();
      if (!has_symbol && relocation.type != R_X86_64_IRELATIVE &&
          relocation.type != R_AARCH64_IRELATIVE) {
        continue;
      }
      for (auto [stub, end] = stubs.equal_range(relocation.offset); stub != end; ++stub) {
        named.push_back(stub->second);
        if (has_symbol) named.back().name = StrCat(symbols[relocation.symbol].name, "@PLT");
        if (!has_symbol) named.back().resolver = relocation.addend;
      }
    }
  }
  return named;
}

}  // namespace

std::vector<PltStub> FindPltStubs(const ElfFile& elf) {
  StubsBySlot stubs;
  std::vector<PltStub> headers;
  for (const ElfSection& section : elf.sections()) {
    if (!IsPlt(section)) continue;
    if (elf.architecture() == Architecture::kX86_64) FindX86Stubs(section, stubs);
    if (elf.architecture() == Architecture::kAArch64) FindAArch64Stubs(section, stubs);
    headers.push_back(
        {section.addresses.begin, section.index, StrCat("__BOLT_PSEUDO_", section.name)});
  }
  // BOLT finds relocations through the dynamic section, so it names no stub of a static program.
  const bool has_names = !stubs.empty() && elf.FindSection(".dynamic") != nullptr;
  std::vector<PltStub> named = has_names ? NameStubs(stubs, elf) : std::vector<PltStub>();
  named.insert(named.end(), headers.begin(), headers.end());
  return named;
}

}  // namespace fdo
