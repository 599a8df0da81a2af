// LLVM's text sample format. Each level of inlining is indented by one more space:
//
//   NAME:TOTAL:HEAD                       or [CALLER:LOCATION @ NAME]:TOTAL:HEAD
//    LOCATION: COUNT TARGET:COUNT...      LOCATION is OFFSET or OFFSET.DISCRIMINATOR
//    LOCATION: INLINEE:TOTAL
//     ...
//    !CFGChecksum: N
//    !Attributes: N

#ifndef FDO_FORMATS_LLVM_TEXT_READER_H_
#define FDO_FORMATS_LLVM_TEXT_READER_H_

#include <string>
#include <string_view>

#include "formats/llvm_sample_reader.h"

namespace fdo {

bool LooksLikeLlvmText(std::string_view bytes);

LlvmFileInfo AddLlvmText(std::string_view bytes, const std::string& path, Count weight,
                         SourceProfile& into);

}  // namespace fdo

#endif  // FDO_FORMATS_LLVM_TEXT_READER_H_
