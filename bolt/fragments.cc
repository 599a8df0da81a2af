#include "bolt/fragments.h"

#include <algorithm>

#include "code/kernel_code.h"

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

bool HasInvalidCode(const Fragment& fragment, const ElfFile& elf) {
  const auto invalid =
      std::ranges::find(fragment.instructions(), Flow::kInvalid, &Instruction::flow);
  if (invalid == fragment.instructions().end()) return false;
  // Code with no stated size may end in zero bytes of padding.
  const std::string_view rest = elf.BytesAt({invalid->address, fragment.code().end});
  return rest.find_first_not_of('\0') != std::string_view::npos;
}

}  // namespace

Fragments::Fragments(const Binary& binary, const FunctionTable& table,
                     const AddressTranslation& translation, std::span<const ElfAddress> addresses,
                     int jobs)
    : elf_(binary.elf()), table_(table), symbols_(binary) {
  const ElfFile& elf = binary.elf();
  std::vector<KernelSite> static_keys;
  if (elf.is_kernel_code() && !elf.relocatable()) {
    static_keys = ReadStaticKeys(elf, table.Between("__start___jump_table", "__stop___jump_table"));
    for (const KernelSite& fault :
         ReadFaultHandlers(elf, table.Between("__start___ex_table", "__stop___ex_table"))) {
      fault_handlers_.push_back(fault.target);
    }
  }
  std::vector<SampledFunction> functions;
  for (const BoltFunction* function : FunctionsToDecode(table, symbols_, addresses)) {
    fragments_.push_back({function, symbols_.Find(function->code.begin)});
    functions.push_back({{.entry = function->code.begin, .ranges = {function->code}}});
  }
  const auto amend = [&](std::vector<Instruction>& instructions) {
    if (elf.architecture() == Architecture::kAArch64) {
      std::erase_if(instructions,
                    [&](const Instruction& data) { return table.IsData(data.address); });
    }
    if (elf.relocatable()) ForgetUnrelocatedTargets(elf.architecture(), instructions);
    ApplyStaticKeys(static_keys, instructions);
  };
  code_ = SampledCode(std::move(functions), elf, symbols_, jobs, amend);
  for (size_t i = 0; i < fragments_.size(); ++i) {
    fragments_[i].decoded = &code_.functions()[i];
    fragments_[i].translated = translation.FragmentAt(fragments_[i].code().begin);
    fragments_[i].has_invalid_code = HasInvalidCode(fragments_[i], elf);
  }
}

}  // namespace fdo
