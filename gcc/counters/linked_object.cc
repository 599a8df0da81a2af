#include "gcc/counters/linked_object.h"

#include <elf.h>

#include <algorithm>

#include "base/byte_cursor.h"
#include "symbolize/dwarf_sections.h"

namespace fdo {
namespace {

// The bytes that a linker may write for a relocation, counted from its offset. It replaces whole
// instructions that use the GOT or thread-local storage.
std::pair<int64_t, int64_t> ReachOf(uint32_t type) {
  const bool is_plain = type == R_X86_64_PC32 || type == R_X86_64_PLT32 || type == R_X86_64_32 ||
                        type == R_X86_64_32S;
  if (is_plain) return {0, 4};
  return {-4, type == R_X86_64_TLSGD || type == R_X86_64_TLSLD ? 20 : 8};
}

// The debug info names the compiler's flags.
bool WroteNotes(const ElfFile& object) {
  constexpr std::string_view kFlag = " -ftest-coverage";
  const ElfSection* strings = object.FindSection(".debug_str");
  if (strings == nullptr) return false;
  return (strings->flags & SHF_COMPRESSED) == 0
             ? strings->bytes.find(kFlag) != std::string_view::npos
             : DwarfSections(object, 1)[DwarfSections::kStr].find(kFlag) != std::string_view::npos;
}

bool GoesBy(const Function& function, std::string_view name) {
  // A linker's option can put __wrap_NAME in the place of NAME, and NAME in that of __real_NAME.
  const auto fits = [&](std::string_view own) {
    return own.ends_with(name) || name.ends_with(own);
  };
  return fits(function.name) || std::ranges::any_of(function.aliases, fits);
}

}  // namespace

LinkedObject::LinkedObject(const std::string& notes_path) {
  if (!notes_path.ends_with(".gcno")) return;
  const std::string path = notes_path.substr(0, notes_path.size() - 4) + "o";
  if (!IsRegularFile(path) || !LooksLikeElf(MappedFile(path).bytes())) return;
  const ElfFile& elf = elf_.emplace(path);
  if (elf.architecture() != Architecture::kX86_64 || !WroteNotes(elf)) return;
  for (const ElfSection& section : elf.sections()) {
    if (section.name.starts_with(".gnu.lto_")) return;
    if (section.type != SHT_RELA || section.info >= elf.sections().size() ||
        !elf.sections()[section.info].executable()) {
      continue;
    }
    for (const ElfRelocation& one : elf.ReadRelocations(section)) {
      relocations_[{section.info, one.offset}] = one;
    }
  }
  symbols_ = elf.ReadSymbols(SHT_SYMTAB);
  for (const ElfSymbol& symbol : symbols_) by_name_[symbol.name] = &symbol;
}

LinkedObject::Verdict LinkedObject::Compare(const Function& function, const ElfFile& binary,
                                            const SymbolMap& symbols) const {
  const auto found = by_name_.find(function.name);
  if (!elf_ || found == by_name_.end() || found->second->type != STT_FUNC ||
      found->second->section >= elf_->sections().size() ||
      binary.FindSection(".note.bolt_info") != nullptr) {
    return Verdict::kUnknown;
  }
  const ElfSymbol& symbol = *found->second;
  const Verdict differs = symbol.binding == STB_WEAK ? Verdict::kOtherCopy : Verdict::kDifferent;
  const ElfSection& section = elf_->sections()[symbol.section];
  const uint64_t begin = symbol.address - section.addresses.begin;
  if (begin >= section.bytes.size()) return Verdict::kUnknown;
  std::string code(section.bytes.substr(begin, symbol.size));
  const std::string_view linked = binary.BytesAt({function.entry, function.entry + code.size()});
  if (linked.size() != code.size()) return differs;
  for (auto it = relocations_.lower_bound({symbol.section, begin});
       it != relocations_.end() && it->first < std::pair(symbol.section, begin + code.size());
       ++it) {
    const ElfRelocation& relocation = it->second;
    const auto at = static_cast<int64_t>(relocation.offset - begin);
    const auto [from, to] = ReachOf(relocation.type);
    for (int64_t i = std::max<int64_t>(at + from, 0); i < std::min(at + to, std::ssize(code));
         ++i) {
      code[i] = linked[i];
    }
    if (relocation.type != R_X86_64_PLT32 || at + 4 > std::ssize(code) ||
        relocation.symbol >= symbols_.size() ||
        symbols_[relocation.symbol].name == "__tls_get_addr") {
      continue;
    }
    const Function* callee =
        symbols.Find(function.entry + at + 4 + static_cast<int32_t>(Load<uint32_t>(&linked[at])));
    if (callee != nullptr && by_name_.contains(callee->name) &&
        !GoesBy(*callee, symbols_[relocation.symbol].name)) {
      return differs;
    }
  }
  return code == linked ? Verdict::kSame : differs;
}

}  // namespace fdo
