#include "base/line_reader.h"

#include <utility>

#include "base/diagnostics.h"

namespace fdo {

void WarnIfLastNumberIsOpen(std::string_view bytes, const std::string& path,
                            Diagnostics& diagnostics) {
  if (bytes.empty() || bytes.back() < '0' || bytes.back() > '9') return;
  const bool is_binary = bytes.substr(0, 4096).find('\0') != std::string_view::npos;
  if (is_binary || Trim(bytes.substr(bytes.rfind('\n') + 1)).starts_with('#')) return;
  diagnostics.Warn(path,
                   ": the last line has no newline, so the file may be cut off; copy it again, or "
                   "add the newline if it is whole");
}

LineReader::LineReader(std::string_view text, std::string path)
    : rest_(WithoutByteOrderMark(text)), path_(std::move(path)) {
  if (rest_.starts_with("\xff\xfe") || rest_.starts_with("\xfe\xff")) {
    Fail(path_, ": the text is UTF-16; save it as UTF-8");
  }
  // A NUL means binary data, in which a caller is only looking for a text format.
  const std::string_view start = Trim(rest_.substr(0, 4096));
  if (start.find('\n') == std::string_view::npos && start.find('\r') != std::string_view::npos &&
      start.find('\0') == std::string_view::npos && !path_.empty()) {
    Fail(path_, ": the lines end in a carriage return alone; save the file with LF or CRLF");
  }
}

std::optional<std::string_view> LineReader::Next() {
  while (!rest_.empty()) {
    const size_t newline = rest_.find('\n');
    const std::string_view line = WithoutByteOrderMark(rest_.substr(0, newline));
    rest_.remove_prefix(newline == std::string_view::npos ? rest_.size() : newline + 1);
    ++line_number_;
    const std::string_view content = Trim(line);
    if (!content.empty() && content.front() != '#') {
      return std::string_view(line.begin(), content.end());
    }
  }
  return std::nullopt;
}

}  // namespace fdo
