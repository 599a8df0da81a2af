#include "bolt/jump_tables.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/byte_cursor.h"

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

class TableReader {
 public:
  TableReader(const DecodedFunction& function, const DecodedCode& code, const ElfFile& elf)
      : function_(function), code_(code), elf_(elf) {}

  // Tables do not state their size. This reads for as long as the entries make sense.
  std::vector<ElfAddress> Read(AddressRange table, size_t entry_size) const {
    const std::string_view entries = elf_.BytesAt(table);
    std::vector<ElfAddress> targets;
    for (size_t at = 0; at + entry_size <= entries.size(); at += entry_size) {
      const ElfAddress target = entry_size == kAbsoluteEntrySize
                                    ? Load<uint64_t>(&entries[at])
                                    : table.begin + Signed32(&entries[at]);
      if (!CouldBeCase(target)) break;
      targets.push_back(target);
    }
    if (targets.size() < 2) targets.clear();
    return targets;
  }

 private:
  bool CouldBeCase(ElfAddress target) const {
    // A case that cannot happen points just past the code.
    if (!function_.SharesFunctionWith(target)) return function_.SharesFunctionWith(target - 1);
    const DecodedFunction* part = code_.Find(target);
    return part != nullptr && part->InstructionAt(target) != nullptr;
  }

  const DecodedFunction& function_;
  const DecodedCode& code_;
  const ElfFile& elf_;
};

// Adds whatever looks like a load of an address, without decoding the code.
void AddLoadedAddresses(AddressRange range, const ElfFile& elf, std::set<ElfAddress>& addresses) {
  const std::string_view code = elf.BytesAt(range);
  for (size_t at = code.find('\x8d', 1); at < code.size(); at = code.find('\x8d', at + 1)) {
    if (const auto address = LoadedAddress(code.substr(at - 1), range.begin + at - 1)) {
      addresses.insert(*address);
    }
  }
}

// The starts of the objects that could follow a relative table of `size` bytes and pass for more
// of it. Read from the wrong start, another table's entries come out too low by at most `size`, so
// only the tables of the code that close behind the function can.
std::set<ElfAddress> PossibleNextTables(const DecodedFunction& function, uint64_t size,
                                        const FunctionTable& functions, const ElfFile& elf) {
  std::set<ElfAddress> starts;
  for (AddressRange range :
       function.whole != nullptr ? function.whole->ranges : std::vector{function.code()}) {
    range.end += size;
    if (const BoltFunction* last = functions.Find(range.end)) range.end = last->code.end;
    AddLoadedAddresses(range, elf, starts);
  }
  return starts;
}

}  // namespace

std::vector<ElfAddress> JumpTableTargets(const DecodedFunction& function, const DecodedCode& code,
                                         const FunctionTable& functions, const ElfFile& elf) {
  if (elf.architecture() != Architecture::kX86_64 ||
      std::ranges::count(function.instructions, Flow::kIndirectJump, &Instruction::flow) == 0) {
    return {};
  }
  std::set<ElfAddress> relative;
  std::set<ElfAddress> absolute;
  const std::string_view bytes = elf.BytesAt(function.code());
  for (const Instruction& instruction : function.instructions) {
    const auto text = bytes.substr(instruction.address - function.code().begin, instruction.size);
    if (const auto table = LoadedAddress(text, instruction.address)) relative.insert(*table);
    if (const auto table = IndexedAddress(text)) absolute.insert(*table);
  }

  const TableReader reader(function, code, elf);
  const auto read = [&](ElfAddress table, const std::set<ElfAddress>& starts, size_t entry_size) {
    const auto next = starts.upper_bound(table);
    return reader.Read({table, next == starts.end() ? kExternalAddress : *next}, entry_size);
  };
  std::vector<ElfAddress> targets;
  const auto add = [&](const std::vector<ElfAddress>& more) {
    targets.insert(targets.end(), more.begin(), more.end());
  };
  for (const ElfAddress table : absolute) add(read(table, absolute, kAbsoluteEntrySize));
  size_t longest = 0;
  for (const ElfAddress table : relative) {
    longest = std::max(longest, read(table, relative, kRelativeEntrySize).size());
  }

  if (longest > 0) {
    const std::set<ElfAddress> starts =
        PossibleNextTables(function, longest * kRelativeEntrySize, functions, elf);
    for (const ElfAddress table : relative) add(read(table, starts, kRelativeEntrySize));
  }
  std::ranges::sort(targets);
  return targets;
}

}  // namespace fdo
