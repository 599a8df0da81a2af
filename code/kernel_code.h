// Where a kernel's file does not show the flow of its code.

#ifndef FDO_CODE_KERNEL_CODE_H_
#define FDO_CODE_KERNEL_CODE_H_

#include <vector>

#include "code/instruction.h"
#include "symbolize/elf_file.h"

namespace fdo {

// An instruction, and where a table says that it may lead.
struct KernelSite {
  ElfAddress address;
  ElfAddress target;
};

// The kernel switches these between a jump and a no-op as it runs. Sorted.
std::vector<KernelSite> ReadStaticKeys(const ElfFile& kernel, AddressRange jump_table);

// Where the kernel resumes after a fault in code that touches user memory.
std::vector<KernelSite> ReadFaultHandlers(const ElfFile& kernel, AddressRange exception_table);

// Turns the instructions at `static_keys` into conditional jumps.
void ApplyStaticKeys(const std::vector<KernelSite>& static_keys,
                     std::vector<Instruction>& instructions);

// In a module, a branch to another section has a distance of zero until it is loaded. This makes
// such branches indirect.
void ForgetUnrelocatedTargets(Architecture architecture, std::vector<Instruction>& instructions);

}  // namespace fdo

#endif  // FDO_CODE_KERNEL_CODE_H_
