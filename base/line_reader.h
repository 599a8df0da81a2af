// The lines of a text input, as people and editors save them.

#ifndef FDO_BASE_LINE_READER_H_
#define FDO_BASE_LINE_READER_H_

#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"

namespace fdo {

// What separates the fields of a line.
inline bool IsSpaceOrTab(char c) { return c == ' ' || c == '\t'; }

class Diagnostics;

// Editors put one at the start of a file, and so of any line once files are joined.
inline std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  while (text.starts_with(kMark)) text.remove_prefix(kMark.size());
  return text;
}

// Text that ends in a number with no newline was either typed that way or cut off.
void WarnIfLastNumberIsOpen(std::string_view bytes, const std::string& path,
                            Diagnostics& diagnostics);

// Drops UTF-8 byte order marks, trailing blanks (so CRLF too), blank lines and lines whose first
// word starts with '#'. Keeps indentation, which some formats need. Refuses UTF-16.
class LineReader {
 public:
  LineReader(std::string_view text, std::string path);

  std::optional<std::string_view> Next();

  // Fails with "PATH:LINE: " before the message.
  template <class... Pieces>
  [[noreturn]] void FailHere(const Pieces&... pieces) const {
    Fail(path_, ':', line_number_, ": ", pieces...);
  }

  // The text after the last line returned.
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  std::string path_;
  size_t line_number_ = 0;
};

}  // namespace fdo

#endif  // FDO_BASE_LINE_READER_H_
