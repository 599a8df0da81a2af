#include "base/name_pattern.h"

#include <algorithm>
#include <cstdlib>
#include <regex>

#include "base/error.h"

namespace fdo {
namespace {

// By default std::regex recurses for each character of a name and can take exponential time. This
// mode of libstdc++ does neither. RE2 and llvm::Regex lack ECMAScript's lookahead.
constexpr auto kSyntax =
    std::regex::ECMAScript | std::regex::nosubs | std::regex_constants::__polynomial;

// The library still recurses through the pattern, so its size is limited.
constexpr double kMaxSize = 20'000;
constexpr double kSizeOfGroup = 10;

// At least the number of terms once all repetitions are written out.
double SizeOf(const std::string& pattern) {
  double size = 0;
  for (size_t i = 0; i < pattern.size(); ++i) {
    size += pattern[i] == '(' ? kSizeOfGroup : 1;
    if (i == 0 || pattern[i] != '{') continue;
    char* end = nullptr;
    double times = std::strtoul(&pattern[i + 1], &end, 10);
    if (*end == ',') times = std::max<double>(times + 1, std::strtoul(end + 1, &end, 10));
    const bool of_many = std::string_view(")}?*+").find(pattern[i - 1]) != std::string_view::npos;
    size += times * (of_many ? size : 1);
  }
  return size;
}

// std::regex_search would start again at each character, so `around` does the searching.
NamePattern MakePattern(const std::string& pattern, std::string_view around,
                        std::string_view flag) {
  if (SizeOf(pattern) > kMaxSize) {
    Fail(flag, ": ", Quote(pattern), " is too large; shorten it, or use * in place of {N}");
  }
  try {
    std::regex().assign(pattern, kSyntax);  // Our parentheses could mend "a)(b".
    return [regex = std::regex(StrCat(around, "(?:", pattern, ')', around), kSyntax)](
               const std::string& name) { return std::regex_match(name, regex); };
  } catch (const std::regex_error& error) {
    Fail(flag, ": ", Quote(pattern), " is not a regular expression (", error.what(),
         "); write .* for any text, and \\ before a character that should match itself");
  }
}

}  // namespace

NamePattern WholeNamePattern(const std::string& pattern, std::string_view flag) {
  return MakePattern(pattern, "", flag);
}

NamePattern PartOfNamePattern(const std::string& pattern, std::string_view flag) {
  return MakePattern(pattern, "[^]*", flag);
}

}  // namespace fdo
