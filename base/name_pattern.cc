// std::regex recurses for each character of a name and can take exponential time, and LLVM's
// matcher lacks ECMAScript's syntax. So a pattern becomes an automaton here, which takes one step
// for each character. It reads names backwards: one pass then tells for every position whether a
// match starts there, which is what a lookahead asks.

#include "base/name_pattern.h"

#include <algorithm>
#include <bitset>
#include <cctype>
#include <map>
#include <memory>
#include <regex>
#include <utility>

#include "base/error.h"

namespace fdo {
namespace {

constexpr int kMaxNesting = 250;
constexpr size_t kMaxSize = 1'000'000;
constexpr uint64_t kUnbounded = UINT64_MAX;

using Characters = std::bitset<256>;

enum class Kind : uint8_t {
  kCharacter,
  kSequence,
  kChoice,
  kRepeat,
  kStart,
  kEnd,
  kWordBoundary,
  kLookahead,
};

struct Term {
  Kind kind;
  std::vector<Term> parts = {};
  Characters characters = {};
  uint64_t least = 0;
  uint64_t most = 0;
  bool negated = false;
};

struct Mistake : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Parser {
 public:
  explicit Parser(std::string_view pattern) : rest_(pattern) {}

  Term Parse() && {
    Term whole = Choice(0);
    if (!rest_.empty()) throw Mistake{"a ) has no ("};
    return whole;
  }

 private:
  bool Take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  Term Choice(int depth) {
    if (depth > kMaxNesting) throw Mistake{StrCat("over ", kMaxNesting, " groups are nested")};
    Term choice{Kind::kChoice};
    do {
      Term sequence{Kind::kSequence};
      while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
        sequence.parts.push_back(Repeated(Atom(depth)));
      }
      choice.parts.push_back(std::move(sequence));
    } while (Take("|"));
    return choice;
  }

  Term Atom(int depth) {
    if (Take("^")) return {Kind::kStart};
    if (Take("$")) return {Kind::kEnd};
    if (Take("\\b")) return {Kind::kWordBoundary};
    if (Take("\\B")) return {.kind = Kind::kWordBoundary, .negated = true};
    if (!Take("(")) return {.kind = Kind::kCharacter, .characters = OneCharacter()};
    const bool negated = Take("?!");
    const bool looks_ahead = negated || Take("?=");
    if (!looks_ahead) Take("?:");
    Term group{.kind = looks_ahead ? Kind::kLookahead : Kind::kSequence, .negated = negated};
    group.parts.push_back(Choice(depth + 1));
    if (!Take(")")) throw Mistake{"a ( has no )"};
    return group;
  }

  // Whether a repetition is greedy does not change whether there is a match.
  Term Repeated(Term term) {
    constexpr int kMostInARow = 8;
    for (int stacked = 0; stacked < kMostInARow; ++stacked) {
      Term repeat{.kind = Kind::kRepeat, .most = kUnbounded};
      if (Take("+")) {
        repeat.least = 1;
      } else if (Take("?")) {
        repeat.most = 1;
      } else if (Take("{")) {
        repeat.most = repeat.least = Number();
        if (Take(",")) repeat.most = rest_.starts_with('}') ? kUnbounded : Number();
        if (!Take("}") || repeat.most < repeat.least) throw Mistake{"a range in {} is wrong"};
      } else if (!Take("*")) {
        break;
      }
      Take("?");
      repeat.parts.push_back(std::move(term));
      term = std::move(repeat);
    }
    return term;
  }

  uint64_t Number() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    const std::optional<uint64_t> number = ParseDecimal(digits);
    if (!number) throw Mistake{"a { needs a number"};
    Take(digits);
    return *number;
  }

  // The length of the character, escape or class in brackets that comes next.
  size_t CharacterLength() const {
    if (rest_.starts_with("\\c")) return 3;
    if (rest_.starts_with("\\x")) return 4;
    if (rest_.starts_with("\\u")) return 6;
    if (!rest_.starts_with('[')) return rest_.starts_with('\\') ? 2 : 1;
    size_t at = 1;
    while (at < rest_.size() && rest_[at] != ']') {
      const std::string_view two = rest_.substr(at, 2);
      if (two == "[:" || two == "[." || two == "[=") {
        at = std::min(rest_.find(StrCat(two[1], ']'), at + 2), rest_.size()) + 2;
      } else {
        at += two[0] == '\\' ? 2 : 1;
      }
    }
    return at + 1;
  }

  // For one character std::regex is safe, and it knows all the escapes and classes.
  Characters OneCharacter() {
    const std::string text(rest_.substr(0, CharacterLength()));
    Take(text);
    const auto [known, is_new] = known_.try_emplace(text);
    if (!is_new) return known->second;
    try {
      const std::regex regex(text);
      for (size_t byte = 0; byte < known->second.size(); ++byte) {
        known->second[byte] = std::regex_match(std::string(1, static_cast<char>(byte)), regex);
      }
    } catch (const std::regex_error&) {
      throw Mistake{StrCat("it cannot have ", Quote(text), " there")};
    }
    return known->second;
  }

  std::string_view rest_;
  std::map<std::string, Characters> known_;
};

class Automaton {
 public:
  explicit Automaton(const Term& pattern) : entry_(Compile(pattern, kAccept)) {}

  bool Matches(std::string_view name, bool whole) const {
    Run run{name, {}, std::vector<size_t>(states_.size())};
    for (const size_t entry : lookaheads_) run.lookaheads.push_back(Starts(entry, false, run));
    const std::vector<bool> starts = Starts(entry_, whole, run);
    return whole ? starts[0] : std::ranges::find(starts, true) != starts.end();
  }

 private:
  static constexpr size_t kAccept = 0;

  struct State {
    Kind kind;
    size_t next = kAccept;
    size_t other = 0;  // A choice's second way, or the number of a lookahead.
    Characters characters = {};
    bool negated = false;
  };

  struct Run {
    std::string_view name;
    std::vector<std::vector<bool>> lookaheads;
    std::vector<size_t> visited;  // For each state, in which step.
    size_t step = 0;
  };

  size_t Add(const State& state) {
    states_.push_back(state);
    return states_.size() - 1;
  }

  // Returns the state that reads `term` and then goes to `next`.
  size_t Compile(const Term& term, size_t next) {
    if (++size_ > kMaxSize) throw Mistake{"it repeats too much"};
    if (term.kind == Kind::kRepeat) return CompileRepeat(term, next);
    if (term.kind == Kind::kSequence) {
      for (const Term& part : term.parts) next = Compile(part, next);
      return next;
    }
    if (term.kind == Kind::kChoice) {
      size_t entry = Compile(term.parts[0], next);
      for (size_t i = 1; i < term.parts.size(); ++i) {
        entry = Add({Kind::kChoice, entry, Compile(term.parts[i], next)});
      }
      return entry;
    }
    if (term.kind == Kind::kLookahead) {
      const size_t entry = Compile(term.parts[0], kAccept);
      lookaheads_.push_back(entry);
    }
    return Add({term.kind, next, lookaheads_.size() - 1, term.characters, term.negated});
  }

  size_t CompileRepeat(const Term& repeat, size_t next) {
    const Term& part = repeat.parts[0];
    size_t entry = next;
    uint64_t least = repeat.least;
    if (repeat.most == kUnbounded) {
      const size_t loop = Add({Kind::kChoice, next});
      const size_t body = Compile(part, loop);
      states_[loop].other = body;
      entry = least == 0 ? loop : body;
      least -= least == 0 ? 0 : 1;
    } else {
      for (uint64_t i = least; i < repeat.most; ++i) {
        entry = Add({Kind::kChoice, next, Compile(part, entry)});
      }
    }
    for (uint64_t i = 0; i < least; ++i) entry = Compile(part, entry);
    return entry;
  }

  static bool Holds(const State& state, size_t position, const Run& run) {
    const auto in_word = [&](size_t i) {
      return i < run.name.size() &&
             (std::isalnum(static_cast<unsigned char>(run.name[i])) != 0 || run.name[i] == '_');
    };
    switch (state.kind) {
      case Kind::kStart:
        return position == 0;
      case Kind::kEnd:
        return position == run.name.size();
      case Kind::kWordBoundary:
        return (in_word(position - 1) != in_word(position)) != state.negated;
      case Kind::kLookahead:
        return run.lookaheads[state.other][position] != state.negated;
      default:
        return true;
    }
  }

  // For each position, whether a match starts there.
  std::vector<bool> Starts(size_t entry, bool must_reach_end, Run& run) const {
    std::vector<bool> starts(run.name.size() + 1);
    std::vector<size_t> pending;
    std::vector<size_t> advanced;
    for (size_t position = starts.size(); position-- > 0; pending.swap(advanced)) {
      ++run.step;
      if (!must_reach_end || position == run.name.size()) pending.push_back(entry);
      while (!pending.empty()) {
        const size_t index = pending.back();
        pending.pop_back();
        if (std::exchange(run.visited[index], run.step) == run.step) continue;
        const State& state = states_[index];
        if (index == kAccept) {
          starts[position] = true;
        } else if (state.kind == Kind::kCharacter) {
          if (position > 0 && state.characters[static_cast<unsigned char>(run.name[position - 1])])
            advanced.push_back(state.next);
        } else if (Holds(state, position, run)) {
          pending.push_back(state.next);
          if (state.kind == Kind::kChoice) pending.push_back(state.other);
        }
      }
    }
    return starts;
  }

  std::vector<State> states_ = {{Kind::kSequence}};
  std::vector<size_t> lookaheads_;  // Their entries, inner ones first.
  size_t size_ = 0;
  size_t entry_;
};

NamePattern MakePattern(const std::string& pattern, std::string_view flag, bool whole) {
  try {
    return [automaton = std::make_shared<Automaton>(Parser(pattern).Parse()),
            whole](const std::string& name) { return automaton->Matches(name, whole); };
  } catch (const Mistake& mistake) {
    Fail(flag, ": ", Quote(pattern), " is not a regular expression (", mistake.what(),
         "); write .* for any text, and \\ before a character that should match itself");
  }
}

}  // namespace

NamePattern WholeNamePattern(const std::string& pattern, std::string_view flag) {
  return MakePattern(pattern, flag, /*whole=*/true);
}

NamePattern PartOfNamePattern(const std::string& pattern, std::string_view flag) {
  return MakePattern(pattern, flag, /*whole=*/false);
}

}  // namespace fdo
