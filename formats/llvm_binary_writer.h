// LLVM's binary and extbinary sample formats, written by LLVM's own ProfileData library.

#ifndef FDO_FORMATS_LLVM_BINARY_WRITER_H_
#define FDO_FORMATS_LLVM_BINARY_WRITER_H_

#include <string>

#include "formats/llvm_sample_writer.h"
#include "model/source_profile.h"

namespace fdo {

std::string SerializeLlvmBinary(const SourceProfile& profile, const LlvmWriteOptions& options);

}  // namespace fdo

#endif  // FDO_FORMATS_LLVM_BINARY_WRITER_H_
