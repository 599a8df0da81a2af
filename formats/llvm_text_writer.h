// LLVM's text sample format, in the order that LLVM writes it.

#ifndef FDO_FORMATS_LLVM_TEXT_WRITER_H_
#define FDO_FORMATS_LLVM_TEXT_WRITER_H_

#include <string>

#include "model/source_profile.h"

namespace fdo {

// Fails on a name that a reader would take for something else.
std::string SerializeLlvmText(const SourceProfile& profile, int jobs = 1);

}  // namespace fdo

#endif  // FDO_FORMATS_LLVM_TEXT_WRITER_H_
