#include "symbolize/symbol_names.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"

namespace fdo {
namespace {

// The demangler recurses, so a longer name could outgrow the stack.
constexpr size_t kLongestDemangled = 4096;

bool IsNumber(std::string_view text) { return ParseDecimal(text).has_value(); }

// Whether the character at `at` follows C, CI or D and is the digit of some variant.
bool LooksLikeVariantDigit(std::string_view symbol, size_t at) {
  const std::string_view before = symbol.substr(0, at);
  return std::string_view("0124").find(symbol[at]) != std::string_view::npos &&
         (before.ends_with('C') || before.ends_with("CI") || before.ends_with('D'));
}

// Libraries give a function reserved names for their own use, beside the public one. A function
// with versions has its plain name at the code that picks one.
bool ComesWithAliases(std::string_view symbol) {
  return symbol.starts_with("__") || symbol.ends_with(".resolver");
}

}  // namespace

std::string_view WithoutCloneSuffixes(std::string_view symbol) {
  constexpr std::array<std::string_view, 7> kSuffixes = {
      ".cold", ".constprop", ".isra", ".llvm", ".localalias", ".lto_priv", ".part"};
  for (size_t dot = symbol.rfind('.'); dot != std::string_view::npos; dot = symbol.rfind('.')) {
    const std::string_view stem = IsNumber(symbol.substr(dot + 1)) ? symbol.substr(0, dot) : symbol;
    const auto* suffix = std::ranges::find_if(
        kSuffixes, [&](std::string_view candidate) { return stem.ends_with(candidate); });
    if (suffix == kSuffixes.end()) break;
    symbol = stem.substr(0, stem.size() - suffix->size());
  }
  return symbol;
}

std::string_view WholeOfOutlinedPart(std::string_view symbol) {
  if (symbol.find('.') == std::string_view::npos) return {};
  // The words that take a number. Any other number is that of the copy that was taken apart, if
  // the name of a block follows it.
  constexpr std::array<std::string_view, 8> kNumbered = {
      "__uniq", "cold", "constprop", "isra", "llvm", "lto_priv", "part", "specialized"};
  const auto is_numbered = [&](std::string_view word) {
    return std::ranges::find(kNumbered, word) != kNumbered.end();
  };
  const std::vector<std::string_view> words = Split(symbol, '.');
  size_t end = words[0].size();
  for (size_t i = 1; i + 1 < words.size(); end += 1 + words[i++].size()) {
    const std::string_view next = words[i + 1];
    const bool is_block = !IsNumber(next) && !is_numbered(next) && !next.starts_with("omp_") &&
                          !next.starts_with('_');
    if (IsNumber(words[i]) ? is_block && !is_numbered(words[i - 1])
                           : words[i] == "cold" && IsNumber(next)) {
      return symbol.substr(0, end);
    }
  }
  return {};
}

// All variants demangle alike, whereas a digit in an identifier shows.
std::optional<size_t> FindVariantDigit(std::string_view symbol) {
  if (!symbol.starts_with("_Z") || symbol.size() > kLongestDemangled) return std::nullopt;
  const std::string name(symbol);
  std::string demangled;
  for (size_t at = name.size(); at-- > 0;) {
    if (!LooksLikeVariantDigit(name, at)) continue;
    if (demangled.empty()) {
      llvm::ItaniumPartialDemangler parser;
      if (parser.partialDemangle(name.c_str()) || !parser.isCtorOrDtor()) return std::nullopt;
      demangled = llvm::demangle(name);
    }
    std::string other = name;
    other[at] = name[at] == '1' ? '2' : '1';
    if (llvm::demangle(other) == demangled) return at;
  }
  return std::nullopt;
}

bool AreVariants(std::string_view a, std::string_view b) {
  if (a.size() != b.size() || !a.starts_with("_Z")) return false;
  const size_t at = std::ranges::mismatch(a, b).in1 - a.begin();
  return at < a.size() && LooksLikeVariantDigit(a, at) && LooksLikeVariantDigit(b, at) &&
         a.substr(at + 1) == b.substr(at + 1) && FindVariantDigit(a) == at;
}

std::vector<std::string_view> FoldedSymbols(const Function& function, std::string_view name) {
  if (function.aliases.empty()) return {};
  std::vector<std::string_view> symbols = function.aliases;
  symbols.push_back(function.name);
  if (std::ranges::any_of(symbols, ComesWithAliases)) return {};
  std::erase_if(symbols, [&](std::string_view symbol) {
    const std::string_view plain = WithoutCloneSuffixes(symbol);
    return plain == WithoutCloneSuffixes(name) || AreVariants(plain, name);
  });
  std::ranges::sort(symbols);
  // A compiler makes variant 1 an alias of variant 2, and looks only for the latter.
  std::vector<std::string_view> folded;
  for (const std::string_view symbol : symbols) {
    std::string base(symbol);
    if (const std::optional<size_t> digit = FindVariantDigit(symbol);
        digit && base[*digit] == '1') {
      base[*digit] = '2';
      if (std::ranges::binary_search(symbols, std::string_view(base))) continue;
    }
    if (folded.empty() || WithoutCloneSuffixes(folded.back()) != WithoutCloneSuffixes(symbol)) {
      folded.push_back(symbol);
    }
  }
  return folded;
}

}  // namespace fdo
