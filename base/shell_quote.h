// Users' text in a command that we run or print.

#ifndef FDO_BASE_SHELL_QUOTE_H_
#define FDO_BASE_SHELL_QUOTE_H_

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace fdo {

// `text` as one word of a POSIX shell's command. Quotes are added only if it needs them.
inline std::string ShellQuote(std::string_view text) {
  // NAME=VALUE at the start of a command would be an assignment, which a flag cannot be.
  const std::string_view marks = text.starts_with('-') ? "+,-./:@_=" : "+,-./:@_";
  const auto is_plain = [&](unsigned char c) {
    return std::isalnum(c) != 0 || marks.find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + '\'';
}

}  // namespace fdo

#endif  // FDO_BASE_SHELL_QUOTE_H_
