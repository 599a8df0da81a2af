// Linux rewrites its code as it boots, so a recorded address need not start an instruction of the
// file. Two things move:
//
// - A call or jump is replaced by shorter instructions: a call of a retpoline thunk by an indirect
//   call, a paravirtual call by a direct one. The CPU's "alternatives" do so for other code too.
// - Calls are led through the padding before their callee, where the kernel has put a check of the
//   callee's type (FineIBT) or a count of the call depth.

#ifndef FDO_CODE_KERNEL_PATCHES_H_
#define FDO_CODE_KERNEL_PATCHES_H_

#include <optional>

#include "code/instruction.h"
#include "samples/sample_counts.h"
#include "symbolize/binary.h"
#include "symbolize/function.h"

namespace fdo {

// Whether other instructions may have run in the bytes of this one, which is of a kernel.
bool KernelMaySplit(const Instruction& instruction, const ElfFile& kernel);

// If a kernel's `function` is only the padding before another, the entry of that one.
std::optional<ElfAddress> EntryAfterPadding(const Function& function);

// Moves the addresses of the code that ran to the instructions of the file that it stood for.
void UndoKernelPatches(const Binary& kernel, SampleCounts& counts);

}  // namespace fdo

#endif  // FDO_CODE_KERNEL_PATCHES_H_
