// LLVM's binary and extbinary sample formats, version 103.
//
// Numbers are ULEB128, and names are indexes into a table. The binary format is a summary, the
// names and the functions. Extbinary puts these and more in sections that a table lists, each with
// flags and perhaps compressed.

#ifndef FDO_FORMATS_LLVM_BINARY_READER_H_
#define FDO_FORMATS_LLVM_BINARY_READER_H_

#include <optional>
#include <string>
#include <string_view>

#include "formats/llvm_sample_reader.h"

namespace fdo {

std::optional<LlvmFormat> DetectLlvmBinary(std::string_view bytes);

LlvmFileInfo AddLlvmBinary(std::string_view bytes, const std::string& path, Count weight,
                           SourceProfile& into);

}  // namespace fdo

#endif  // FDO_FORMATS_LLVM_BINARY_READER_H_
