// PCRE2 has two matchers. The one that backtracks is by far the faster, but some patterns take it
// exponential time. So it gets a few steps for each character, and then its automaton takes over.

#include "base/name_pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "base/error.h"

namespace fdo {
namespace {

// With no captures, a back-reference is an error. The others give ECMAScript's [^], \u and $.
constexpr uint32_t kSyntax = PCRE2_NO_AUTO_CAPTURE | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_ALT_BSUX |
                             PCRE2_DOLLAR_ENDONLY | PCRE2_ANCHORED;
constexpr uint32_t kDeepestGroup = 2000;
constexpr uint32_t kStepsForEachCharacter = 64;
constexpr size_t kLargestStack = 64 << 20;
constexpr size_t kWordsOfState = 6;
constexpr size_t kSpareStates = 1000;

const uint8_t* Bytes(const std::string& text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

std::string ProblemText(int error) {
  std::array<uint8_t, 256> text{};
  pcre2_get_error_message(error, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

std::shared_ptr<pcre2_code> Compile(const std::string& pattern, uint32_t options, int& error) {
  const std::shared_ptr<pcre2_compile_context> context(pcre2_compile_context_create(nullptr),
                                                       pcre2_compile_context_free);
  pcre2_set_parens_nest_limit(context.get(), kDeepestGroup);
  size_t offset = 0;
  return {pcre2_compile(Bytes(pattern), pattern.size(), options, &error, &offset, context.get()),
          pcre2_code_free};
}

// The length of each character, class or bracket with its repetition, by its place from the last.
// None if the pattern is too large to list them.
auto ItemsOf(const std::string& pattern) {
  std::map<size_t, size_t, std::greater<>> items;
  const auto note = [](pcre2_callout_enumerate_block* item, void* found) {
    static_cast<decltype(items)*>(found)->emplace(item->pattern_position, item->next_item_length);
    return 0;
  };
  int error = 0;
  pcre2_callout_enumerate(Compile(pattern, kSyntax | PCRE2_AUTO_CALLOUT, error).get(), note,
                          &items);
  return items;
}

// A search would get new steps at each character, so `before` does the searching.
NamePattern MakePattern(const std::string& pattern, std::string_view before, std::string_view after,
                        std::string_view flag) {
  const std::string subject = StrCat(flag, ": ", Quote(pattern));
  const auto refuse = [&](const std::string& problem) {
    Fail(subject, " is not a regular expression (", problem,
         "); write .* for any text, and \\ before a character that should match itself");
  };
  int error = 0;
  // Our parentheses could mend "a)(b".
  if (!Compile(pattern, kSyntax, error)) refuse(ProblemText(error));
  std::string plain = pattern;
  for (const auto& [at, length] : ItemsOf(pattern)) {
    const std::string item = pattern.substr(at, length);
    if (item.starts_with('{')) refuse("a { needs a number and a }");
    // The automaton has a state for each length of x+, but only one for xx*.
    const std::string atom = item.substr(0, length - (item.ends_with("+?") ? 2 : 1));
    if (length > 1 && item[atom.size()] == '+' && atom != ")" && atom != "\\") {
      plain.replace(at, length, StrCat(atom, atom, '*'));
    }
  }
  const auto code = Compile(StrCat(before, "(?:", plain, ')', after), kSyntax, error);
  if (!code) refuse(ProblemText(error));
  size_t size = 0;
  pcre2_pattern_info(code.get(), PCRE2_INFO_SIZE, &size);
  pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);

  const std::shared_ptr<pcre2_jit_stack> stack(pcre2_jit_stack_create(1, kLargestStack, nullptr),
                                               pcre2_jit_stack_free);
  const std::shared_ptr<pcre2_match_context> limits(pcre2_match_context_create(nullptr),
                                                    pcre2_match_context_free);
  const std::shared_ptr<pcre2_match_data> match(pcre2_match_data_create(1, nullptr),
                                                pcre2_match_data_free);
  std::vector<int> workspace(kWordsOfState * (size + kSpareStates));
  return [=](const std::string& name) mutable {
    pcre2_jit_stack_assign(limits.get(), nullptr, stack.get());
    pcre2_set_match_limit(limits.get(), kStepsForEachCharacter * (name.size() + size));
    int result = pcre2_match(code.get(), Bytes(name), name.size(), 0, 0, match.get(), limits.get());
    if (result < PCRE2_ERROR_NOMATCH) {
      result = pcre2_dfa_match(code.get(), Bytes(name), name.size(), 0, PCRE2_DFA_SHORTEST,
                               match.get(), nullptr, workspace.data(), workspace.size());
    }
    if (result >= PCRE2_ERROR_NOMATCH) return result >= 0;
    Fail(subject, " takes too much work on the name ", Quote(name), " (", ProblemText(result),
         "); use fewer repetitions within repetitions");
  };
}

}  // namespace

NamePattern WholeNamePattern(const std::string& pattern, std::string_view flag) {
  return MakePattern(pattern, "", "$", flag);
}

NamePattern PartOfNamePattern(const std::string& pattern, std::string_view flag) {
  return MakePattern(pattern, "[^]*?", "", flag);
}

}  // namespace fdo
