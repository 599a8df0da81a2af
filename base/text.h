// Building and taking apart short strings.

#ifndef FDO_BASE_TEXT_H_
#define FDO_BASE_TEXT_H_

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fdo {

inline void AppendPiece(std::string& out, std::string_view text) { out += text; }
inline void AppendPiece(std::string& out, char c) { out += c; }
template <std::integral T>
void AppendPiece(std::string& out, T number) {
  out += std::to_string(number);
}

// Appends strings, characters and decimal integers to `out`.
template <class... Pieces>
void StrAppend(std::string& out, const Pieces&... pieces) {
  (AppendPiece(out, pieces), ...);
}

template <class... Pieces>
std::string StrCat(const Pieces&... pieces) {
  std::string out;
  StrAppend(out, pieces...);
  return out;
}

// Lower-case hexadecimal with no prefix.
std::string Hex(uint64_t value);

// Two hexadecimal digits for each byte.
std::string HexBytes(std::string_view bytes);

// `value` with a fixed number of decimals.
std::string Fixed(double value, int decimals);

// "12.5%". A share of nothing is "0.0%".
std::string Percent(uint64_t part, uint64_t whole);

// "1 sample", "2 samples".
std::string Plural(uint64_t count, std::string_view noun);

std::string Join(const std::vector<std::string>& pieces, std::string_view separator);

// Keeps empty pieces.
std::vector<std::string_view> Split(std::string_view text, char separator);

std::string_view Trim(std::string_view text);

// Removes the next run of non-blank characters from `text` and returns it; empty at the end.
std::string_view TakeWord(std::string_view& text);

// What follows the last slash.
std::string_view BaseName(std::string_view path);

// These take the whole of `text` or nothing. Hexadecimal may have a 0x prefix and either case.
std::optional<uint64_t> ParseDecimal(std::string_view text);
std::optional<uint64_t> ParseHex(std::string_view text);

// `text` with '?' for control characters, which could drive a terminal.
std::string Printable(std::string_view text);

// A short, printable quotation of input for a message.
std::string Quote(std::string_view text);

}  // namespace fdo

#endif  // FDO_BASE_TEXT_H_
