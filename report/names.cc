#include "report/names.h"

#include <cxxabi.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/text.h"

namespace fdo {
namespace {

// LLVM's demangler rejects how older GCCs spelt the conditions of enable_if.
std::string DemangleSymbol(std::string_view mangled) {
  std::string name = llvm::demangle(mangled);
  if (name != mangled) return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

// What "$CODE$" stands for.
std::optional<std::string> RustEscape(std::string_view code) {
  constexpr std::array<std::string_view, 8> kCodes = {"SP", "BP", "RF", "LT",
                                                      "GT", "LP", "RP", "C"};
  if (const auto* known = std::ranges::find(kCodes, code); known != kCodes.end()) {
    return std::string(1, "@*&<>(),"[known - kCodes.begin()]);
  }
  const std::optional<uint64_t> point =
      code.starts_with('u') ? ParseHex(code.substr(1)) : std::nullopt;
  std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
  char* end = bytes.data();
  if (!point || *point > UINT32_MAX || !llvm::ConvertCodePointToUTF8(*point, end)) {
    return std::nullopt;
  }
  return std::string(bytes.data(), end);
}

std::string RustIdentifier(std::string_view rest) {
  if (rest.starts_with("_$")) rest.remove_prefix(1);
  std::string text;
  while (!rest.empty()) {
    const size_t end = rest.starts_with('$') ? rest.find('$', 1) : std::string_view::npos;
    const std::optional<std::string> escaped =
        end == std::string_view::npos ? std::nullopt : RustEscape(rest.substr(1, end - 1));
    if (escaped) {
      text += *escaped;
      rest.remove_prefix(end + 1);
    } else if (rest.starts_with("..")) {
      text += "::";
      rest.remove_prefix(2);
    } else {
      text += rest[0];
      rest.remove_prefix(1);
    }
  }
  return text;
}

// Rust's legacy form looks like a nested C++ name whose last part is a hash, which is left out.
std::optional<std::string> DemangleLegacyRust(std::string_view rest) {
  constexpr size_t kHashSize = 17;
  if (!rest.starts_with("_ZN")) return std::nullopt;
  rest.remove_prefix(3);
  std::vector<std::string_view> parts;
  while (!rest.starts_with('E')) {
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const std::optional<uint64_t> size = ParseDecimal(digits);
    if (!size || *size > rest.size() - digits.size()) return std::nullopt;
    parts.push_back(rest.substr(digits.size(), *size));
    rest.remove_prefix(digits.size() + *size);
  }
  const std::string_view suffix = rest.substr(1);
  if (parts.size() < 2 || parts.back().size() != kHashSize || !parts.back().starts_with('h') ||
      !ParseHex(parts.back().substr(1)) || (!suffix.empty() && suffix.find_first_of("/@. ") != 0)) {
    return std::nullopt;
  }
  parts.pop_back();
  std::vector<std::string> path(parts.size());
  std::ranges::transform(parts, path.begin(), RustIdentifier);
  return StrCat(Join(path, "::"), suffix);
}

}  // namespace

std::string Demangle(std::string_view name) {
  // The demangler recurses, so a longer name could outgrow the stack.
  constexpr size_t kLongest = 8192;
  constexpr std::string_view kInitializer = "_GLOBAL__sub_I_";
  size_t begin = name.starts_with('_') ? 0 : name.find_last_of(";:") + 1;
  if (name.substr(begin).starts_with(kInitializer)) begin += kInitializer.size();
  if (const std::optional<std::string> rust = DemangleLegacyRust(name.substr(begin))) {
    return StrCat(name.substr(0, begin), *rust);
  }
  const size_t end = std::min(name.size(), name.find_first_of("/@. ", begin));
  const std::string_view mangled = name.substr(begin, end - begin);
  if (!mangled.starts_with("_Z") && !mangled.starts_with("_R")) return std::string(name);
  if (mangled.size() > kLongest) return std::string(name);
  std::string suffix(name.substr(end));
  constexpr std::string_view kUnique = ".__uniq.";
  if (suffix.starts_with(kUnique)) {
    suffix.erase(0, suffix.find_first_not_of("0123456789", kUnique.size()));
  }
  return StrCat(name.substr(0, begin), DemangleSymbol(mangled), suffix);
}

}  // namespace fdo
