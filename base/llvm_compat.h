// Every difference between the LLVM releases that we build with (19 to 22).

#ifndef FDO_BASE_LLVM_COMPAT_H_
#define FDO_BASE_LLVM_COMPAT_H_

#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/Triple.h>

#include <string>

namespace fdo {

// What the target registry and the MC factories take to name a target.
#if LLVM_VERSION_MAJOR >= 22
using LlvmTargetName = llvm::Triple;
#else
using LlvmTargetName = std::string;
#endif

// Chooses the split layout of a sample profile. The call was renamed after LLVM 19.
template <class SampleProfileWriter, class Layout>
void UseSplitLayout(SampleProfileWriter& writer, Layout split) {
  if constexpr (requires { writer.setUseCtxSplitLayout(); }) {
    writer.setUseCtxSplitLayout();
  } else {
    writer.resetSecLayout(split);
  }
}

// The printer's text before the operands; may be null. LLVM 19 takes a pointer.
template <class Printer, class Inst>
const char* MnemonicOf(Printer& printer, const Inst& instruction) {
  if constexpr (requires { printer.getMnemonic(instruction); }) {
    return printer.getMnemonic(instruction).first;
  } else {
    return printer.getMnemonic(&instruction).first;
  }
}

}  // namespace fdo

#endif  // FDO_BASE_LLVM_COMPAT_H_
