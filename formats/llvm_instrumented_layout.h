// What we know of LLVM's instrumented profiles without its library: how to recognise them, and the
// lengths in an indexed file, which the library follows unchecked.

#ifndef FDO_FORMATS_LLVM_INSTRUMENTED_LAYOUT_H_
#define FDO_FORMATS_LLVM_INSTRUMENTED_LAYOUT_H_

#include <string_view>

namespace fdo {

bool LooksLikeRawCounters(std::string_view bytes);
bool LooksLikeIndexedCounters(std::string_view bytes);
bool LooksLikeTextCounters(std::string_view bytes);

// Fails if a part of the indexed profile would lie outside `bytes`.
void CheckIndexedCounters(std::string_view bytes, std::string_view path);

// The same for the other forms, where LLVM allocates what a size says before it looks for the data.
void CheckRawCounters(std::string_view bytes, std::string_view path);
// `text` has no comments and no blank lines.
void CheckTextCounters(std::string_view text, std::string_view path);

}  // namespace fdo

#endif  // FDO_FORMATS_LLVM_INSTRUMENTED_LAYOUT_H_
