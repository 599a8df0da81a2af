#include "bolt/decoded_code.h"

#include <algorithm>
#include <optional>

#include "base/byte_cursor.h"
#include "base/parallel.h"
#include "base/text.h"
#include "code/disassembler.h"

namespace fdo {
namespace {

std::vector<const BoltFunction*> FunctionsToDecode(const FunctionTable& table,
                                                   const SymbolMap& symbols,
                                                   std::span<const ElfAddress> addresses) {
  std::vector<const BoltFunction*> functions;
  const auto add = [&](ElfAddress address) {
    if (!functions.empty() && functions.back()->code.Contains(address)) return;
    if (const BoltFunction* function = table.Find(address)) functions.push_back(function);
  };
  std::ranges::for_each(addresses, add);
  // A part that never ran still decides where blocks start, by jumping back.
  for (const Function* whole : symbols.HotFunctions(addresses)) {
    for (const AddressRange part : whole->ranges) add(part.begin);
  }
  std::ranges::sort(functions);
  functions.erase(std::ranges::unique(functions).begin(), functions.end());
  return functions;
}

// In a kernel module, a branch to another section has a distance of zero until it is loaded.
void ForgetUnrelocatedTarget(Instruction& instruction, Architecture architecture) {
  const ElfAddress zero =
      architecture == Architecture::kAArch64 ? instruction.address : instruction.end();
  if (instruction.target != zero) return;
  instruction.target = 0;
  if (instruction.flow == Flow::kCall) instruction.flow = Flow::kIndirectCall;
  if (instruction.flow == Flow::kJump) instruction.flow = Flow::kIndirectJump;
}

void Decode(const Disassembler& disassembler, const ElfFile& elf, const FunctionTable& table,
            std::vector<Instruction>& scratch, DecodedFunction& function) {
  scratch.clear();
  disassembler.DecodeAll(elf.BytesAt(function.code()), function.code().begin, scratch);
  if (elf.architecture() == Architecture::kAArch64) {
    std::erase_if(scratch, [&](const Instruction& data) { return table.IsData(data.address); });
  }
  for (Instruction& instruction : scratch) {
    if (elf.relocatable()) ForgetUnrelocatedTarget(instruction, elf.architecture());
    if (instruction.flow != Flow::kInvalid || function.has_invalid_code) continue;
    // Code with no stated size may end in zero bytes of padding.
    const std::string_view rest = elf.BytesAt({instruction.address, function.code().end});
    function.has_invalid_code = rest.find_first_not_of('\0') != std::string_view::npos;
  }
  function.instructions = scratch;
}

struct KernelSite {
  ElfAddress address;
  ElfAddress target;
};

// Each entry starts with the distances to an instruction and to where it may lead.
std::vector<KernelSite> ReadKernelTable(const ElfFile& kernel, const FunctionTable& symbols,
                                        std::string_view name, size_t entry_size) {
  const AddressRange table = symbols.Between(StrCat("__start_", name), StrCat("__stop_", name));
  const std::string_view entries = kernel.BytesAt(table);
  const auto address_at = [&](size_t at) {
    return table.begin + at + static_cast<int32_t>(Load<uint32_t>(&entries[at]));
  };
  std::vector<KernelSite> sites;
  if (entries.size() % entry_size != 0) return sites;  // An old kernel's layout.
  for (size_t at = 0; at < entries.size(); at += entry_size)
    sites.push_back({address_at(at), address_at(at + 4)});
  return sites;
}

}  // namespace

const Instruction* DecodedFunction::InstructionAt(ElfAddress address) const {
  const auto found = std::ranges::lower_bound(instructions, address, {}, &Instruction::address);
  return found != instructions.end() && found->address == address ? &*found : nullptr;
}

DecodedCode::DecodedCode(const Binary& binary, const FunctionTable& table,
                         std::span<const ElfAddress> addresses, int jobs)
    : symbols_(binary) {
  for (const BoltFunction* function : FunctionsToDecode(table, symbols_, addresses)) {
    by_address_.Add(function->code, functions_.size());
    functions_.push_back({function, symbols_.Find(function->code.begin)});
  }
  by_address_.Freeze();

  struct Worker {
    std::optional<Disassembler> disassembler;
    std::vector<Instruction> scratch;
  };
  std::vector<Worker> workers(jobs);
  ParallelFor(jobs, functions_.size(), [&](size_t i, int worker) {
    auto& [disassembler, scratch] = workers[worker];
    if (!disassembler) disassembler.emplace(binary.elf().architecture());
    Decode(*disassembler, binary.elf(), table, scratch, functions_[i]);
  });
  if (binary.elf().is_kernel_code() && !binary.elf().relocatable()) {
    ReadKernelTables(binary.elf(), table);
  }
}

void DecodedCode::ReadKernelTables(const ElfFile& kernel, const FunctionTable& table) {
  // The kernel switches a static key's instruction between a jump and a no-op as it runs, so BOLT
  // treats it as conditional.
  for (const auto& [address, target] : ReadKernelTable(kernel, table, "__jump_table", 16)) {
    const DecodedFunction* function = Find(address);
    const Instruction* site = function == nullptr ? nullptr : function->InstructionAt(address);
    if (site == nullptr) continue;
    functions_[IndexOf(*function)].instructions[site - function->instructions.data()] = {
        address, target, site->size, Flow::kConditionalJump};
  }
  for (const KernelSite& fault : ReadKernelTable(kernel, table, "__ex_table", 12)) {
    fault_handlers_.push_back(fault.target);
  }
}

}  // namespace fdo
