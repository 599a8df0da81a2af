// Reads LLVM's text, binary and extbinary sample profiles.
//
// The readers add a file straight into a profile that may hold other files already. A merge then
// allocates only for what is new, which makes it several times as fast as building each input.
// ProfileData's readers cannot do that, and keep a file's kind in process-wide variables.

#ifndef FDO_FORMATS_LLVM_SAMPLE_READER_H_
#define FDO_FORMATS_LLVM_SAMPLE_READER_H_

#include <optional>
#include <string>
#include <string_view>

#include "formats/llvm_sample_writer.h"
#include "model/source_profile.h"

namespace fdo {

std::optional<LlvmFormat> DetectLlvmFormat(std::string_view bytes);

// What a file says about itself besides its counts.
struct LlvmFileInfo {
  ProfileTraits traits;
  LlvmWriteOptions encoding;
  bool had_vtables = false;  // LLVM 22's vtable counts, which the model has no place for.
};

// Adds the counts, times `weight`, and the symbol list to `into`, and leaves its traits alone.
// After an error `into` holds a part of the file.
LlvmFileInfo AddLlvmProfile(std::string_view bytes, const std::string& path, Count weight,
                            SourceProfile& into);

// The parts of both for text.
bool LooksLikeLlvmText(std::string_view bytes);
LlvmFileInfo AddLlvmText(std::string_view bytes, const std::string& path, Count weight,
                         SourceProfile& into);

}  // namespace fdo

#endif  // FDO_FORMATS_LLVM_SAMPLE_READER_H_
