#include "code/jump_tables.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "base/byte_cursor.h"
#include "code/sampled_code.h"

namespace fdo {
namespace {

constexpr size_t kLeaSize = 7;
constexpr size_t kRelativeEntrySize = 4;
constexpr size_t kAbsoluteEntrySize = 8;

int64_t Signed32(const char* bytes) { return static_cast<int32_t>(Load<uint32_t>(bytes)); }

// The address that `lea TABLE(%rip), %REGISTER` loads, if `code` starts with that.
std::optional<ElfAddress> LoadedAddress(std::string_view code, ElfAddress address) {
  if (code.size() < kLeaSize || code[1] != '\x8d' || (code[0] & 0xfb) != 0x48 ||
      (code[2] & 0xc7) != 0x05) {
    return std::nullopt;
  }
  return address + kLeaSize + Signed32(&code[3]);
}

// The table of `jmp *TABLE(,%INDEX,8)`, or of a mov with that operand.
std::optional<ElfAddress> IndexedAddress(std::string_view instruction) {
  constexpr size_t kFromOpcode = 7;
  if (instruction.size() < kFromOpcode) return std::nullopt;
  const std::string_view code = instruction.substr(instruction.size() - kFromOpcode);
  if ((code[0] != '\xff' && code[0] != '\x8b') || (code[1] & 0xc7) != 0x04 ||
      (code[2] & 0xc7) != 0xc5) {
    return std::nullopt;
  }
  return Signed32(&code[3]);
}

// The register that `lea` loads.
int LoadedRegister(std::string_view lea) { return (lea[0] & 4) << 1 | (lea[2] >> 3 & 7); }

// The BASE of `movslq (%BASE,%INDEX,4), %REGISTER`, which reads an entry of a relative table.
std::optional<int> TableRegister(std::string_view code) {
  if (code.size() < 4 || (code[0] & 0xf8) != 0x48 || code[1] != '\x63' || (code[2] & 7) != 4 ||
      (code[2] & 0xc0) == 0xc0 || (code[3] & 0xc0) != 0x80) {
    return std::nullopt;
  }
  return (code[0] & 1) << 3 | (code[3] & 7);
}

// Adds whatever looks like a load of an address, without decoding the code.
void AddLoadedAddresses(AddressRange range, const ElfFile& elf, std::set<ElfAddress>& addresses) {
  const std::string_view code = elf.BytesAt(range);
  for (size_t at = code.find('\x8d', 1); at < code.size(); at = code.find('\x8d', at + 1)) {
    if (const auto address = LoadedAddress(code.substr(at - 1), range.begin + at - 1)) {
      addresses.insert(*address);
    }
  }
}

// The end of the function, or of the gap between functions, that `address` is in.
ElfAddress EndOfCodeAt(ElfAddress address, const SymbolMap& symbols) {
  if (const Function* function = symbols.Find(address)) {
    return std::ranges::upper_bound(function->ranges, address, {}, &AddressRange::end)->end;
  }
  const auto next = std::ranges::upper_bound(symbols.functions(), address, {}, &Function::entry);
  return next == symbols.functions().end() ? address : next->entry;
}

class TableFinder {
 public:
  TableFinder(const SampledFunction& function, const SampledCode& code, const SymbolMap& symbols,
              const ElfFile& elf)
      : function_(function),
        whole_(symbols.Find(function.function.entry)),
        code_(code),
        symbols_(symbols),
        elf_(elf) {}

  std::vector<JumpTable> Run() {
    std::set<ElfAddress> relative;
    std::set<ElfAddress> absolute;
    ForEachInstruction([&](const Instruction& instruction, std::string_view text) {
      if (const auto table = LoadedAddress(text, instruction.address)) relative.insert(*table);
      if (const auto table = IndexedAddress(text)) absolute.insert(*table);
    });
    for (const ElfAddress table : absolute) Add(table, Read(table, absolute, kAbsoluteEntrySize));
    size_t longest = 0;
    for (const ElfAddress table : relative) {
      longest = std::max(longest, Read(table, relative, kRelativeEntrySize).size());
    }
    if (longest > 0) {
      const std::set<ElfAddress> starts = PossibleNextTables(longest * kRelativeEntrySize);
      for (const ElfAddress table : relative) Add(table, Read(table, starts, kRelativeEntrySize));
    }
    std::ranges::stable_sort(tables_, {}, &JumpTable::address);
    if (!tables_.empty()) AssignJumps();
    return std::move(tables_);
  }

 private:
  template <class Visitor>
  void ForEachInstruction(Visitor visit) const {
    auto instruction = function_.instructions.begin();
    for (const AddressRange range : function_.function.ranges) {
      const std::string_view bytes = elf_.BytesAt(range);
      for (; instruction != function_.instructions.end() && range.Contains(instruction->address);
           ++instruction) {
        visit(*instruction, bytes.substr(instruction->address - range.begin, instruction->size));
      }
    }
  }

  void Add(ElfAddress address, std::vector<ElfAddress> targets) {
    if (!targets.empty()) tables_.push_back({address, std::move(targets)});
  }

  // Tables do not state their size. This reads up to the next of `starts`, for as long as the
  // entries make sense.
  std::vector<ElfAddress> Read(ElfAddress table, const std::set<ElfAddress>& starts,
                               size_t entry_size) const {
    const auto next = starts.upper_bound(table);
    const std::string_view entries =
        elf_.BytesAt({table, next == starts.end() ? kExternalAddress : *next});
    std::vector<ElfAddress> targets;
    for (size_t at = 0; at + entry_size <= entries.size(); at += entry_size) {
      const ElfAddress target = entry_size == kAbsoluteEntrySize ? Load<uint64_t>(&entries[at])
                                                                 : table + Signed32(&entries[at]);
      if (!CouldBeCase(target)) break;
      targets.push_back(target);
    }
    if (targets.size() < 2) targets.clear();
    return targets;
  }

  bool IsInFunction(ElfAddress address) const {
    return function_.function.Contains(address) || (whole_ != nullptr && whole_->Contains(address));
  }

  bool CouldBeCase(ElfAddress target) const {
    // A case that cannot happen points just past the code.
    if (!IsInFunction(target)) return IsInFunction(target - 1);
    const SampledFunction* part = code_.Find(target);
    return part != nullptr && part->InstructionAt(target);
  }

  // The starts of the objects that could follow a relative table of `size` bytes and pass for more
  // of it. Read from the wrong start, another table's entries come out too low by at most `size`,
  // so only the tables of the code that close behind the function can.
  std::set<ElfAddress> PossibleNextTables(uint64_t size) const {
    std::set<ElfAddress> starts;
    for (const AddressRange range : (whole_ != nullptr ? *whole_ : function_.function).ranges) {
      AddLoadedAddresses({range.begin, EndOfCodeAt(range.end + size, symbols_)}, elf_, starts);
    }
    return starts;
  }

  JumpTable* TableAt(std::optional<ElfAddress> address) {
    if (!address) return nullptr;
    const auto found = std::ranges::lower_bound(tables_, *address, {}, &JumpTable::address);
    return found != tables_.end() && found->address == *address ? &*found : nullptr;
  }

  // A jump uses the table that was last named or read since the branch before it. A table's address
  // may be loaded long before, as outside a loop, so that is kept for each register.
  void AssignJumps() {
    std::array<JumpTable*, 16> in_register{};
    JumpTable* current = nullptr;
    ForEachInstruction([&](const Instruction& instruction, std::string_view text) {
      if (JumpTable* loaded = TableAt(LoadedAddress(text, instruction.address))) {
        current = in_register[LoadedRegister(text)] = loaded;
      } else if (JumpTable* indexed = TableAt(IndexedAddress(text))) {
        current = indexed;
      } else if (const std::optional<int> base = TableRegister(text);
                 base && in_register[*base] != nullptr) {
        current = in_register[*base];
      }
      if (instruction.flow == Flow::kIndirectJump && current != nullptr) {
        current->jumps.push_back(instruction.address);
      }
      if (instruction.always_branches()) current = nullptr;
    });
  }

  const SampledFunction& function_;
  const Function* whole_;  // With the parts that the compiler split off; may be null.
  const SampledCode& code_;
  const SymbolMap& symbols_;
  const ElfFile& elf_;
  std::vector<JumpTable> tables_;
};

}  // namespace

std::vector<JumpTable> FindJumpTables(const SampledFunction& function, const SampledCode& code,
                                      const SymbolMap& symbols, const ElfFile& elf) {
  if (elf.architecture() != Architecture::kX86_64 ||
      std::ranges::count(function.instructions, Flow::kIndirectJump, &Instruction::flow) == 0) {
    return {};
  }
  return TableFinder(function, code, symbols, elf).Run();
}

}  // namespace fdo
