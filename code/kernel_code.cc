#include "code/kernel_code.h"

#include <algorithm>

#include "base/byte_cursor.h"

namespace fdo {
namespace {

// Each entry starts with the distances to an instruction and to where it may lead.
std::vector<KernelSite> ReadTable(const ElfFile& kernel, AddressRange table, size_t entry_size) {
  const std::string_view entries = kernel.BytesAt(table);
  const auto address_at = [&](size_t at) {
    return table.begin + at + static_cast<int32_t>(Load<uint32_t>(&entries[at]));
  };
  std::vector<KernelSite> sites;
  if (entries.size() % entry_size != 0) return sites;  // An old kernel's layout.
  for (size_t at = 0; at < entries.size(); at += entry_size) {
    sites.push_back({address_at(at), address_at(at + 4)});
  }
  std::ranges::stable_sort(sites, {}, &KernelSite::address);
  return sites;
}

}  // namespace

std::vector<KernelSite> ReadStaticKeys(const ElfFile& kernel, AddressRange jump_table) {
  return ReadTable(kernel, jump_table, 16);
}

std::vector<KernelSite> ReadFaultHandlers(const ElfFile& kernel, AddressRange exception_table) {
  return ReadTable(kernel, exception_table, 12);
}

void ApplyStaticKeys(const std::vector<KernelSite>& static_keys,
                     std::vector<Instruction>& instructions) {
  if (instructions.empty()) return;
  auto key =
      std::ranges::lower_bound(static_keys, instructions[0].address, {}, &KernelSite::address);
  for (; key != static_keys.end() && key->address <= instructions.back().address; ++key) {
    Instruction& site =
        *std::ranges::lower_bound(instructions, key->address, {}, &Instruction::address);
    if (site.address != key->address) continue;
    site.target = key->target;
    site.flow = Flow::kConditionalJump;
  }
}

void ForgetUnrelocatedTargets(Architecture architecture, std::vector<Instruction>& instructions) {
  for (Instruction& instruction : instructions) {
    const ElfAddress zero =
        architecture == Architecture::kAArch64 ? instruction.address : instruction.end();
    if (instruction.target != zero) continue;
    instruction.target = 0;
    if (instruction.flow == Flow::kCall) instruction.flow = Flow::kIndirectCall;
    if (instruction.flow == Flow::kJump) instruction.flow = Flow::kIndirectJump;
  }
}

}  // namespace fdo
