#include "base/name_pattern.h"

#include <regex>

#include "base/error.h"

namespace fdo {
namespace {

// libstdc++'s default matcher recurses for each character, and C++ names can outgrow the stack.
std::regex Compile(const std::string& pattern, std::string_view flag) {
  try {
    return std::regex(
        pattern, std::regex::ECMAScript | std::regex::nosubs | std::regex_constants::__polynomial);
  } catch (const std::regex_error& error) {
    Fail(flag, ": ", Quote(pattern), " is not a regular expression (", error.what(),
         "); write .* for any text, and \\ before a character that should match itself");
  }
}

}  // namespace

NamePattern WholeNamePattern(const std::string& pattern, std::string_view flag) {
  return [regex = Compile(pattern, flag)](const std::string& name) {
    return std::regex_match(name, regex);
  };
}

NamePattern PartOfNamePattern(const std::string& pattern, std::string_view flag) {
  return [regex = Compile(pattern, flag)](const std::string& name) {
    return std::regex_search(name, regex);
  };
}

}  // namespace fdo
