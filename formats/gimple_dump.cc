#include "formats/gimple_dump.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <unordered_set>

#include "base/text.h"
#include "formats/gcno.h"

namespace fdo {
namespace {

using Kind = GimpleStatement::Kind;
constexpr size_t kNotFound = std::string_view::npos;

// Dumps are large, and this is many times faster than string_view::find.
size_t FindText(std::string_view text, std::string_view wanted) {
  const void* found = memmem(text.data(), text.size(), wanted.data(), wanted.size());
  return found == nullptr ? kNotFound : static_cast<const char*>(found) - text.data();
}

bool SkipPrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view TakeDumpLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

void SkipIndent(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
}

template <class Number>
bool TakeDumpNumber(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

// "[FILE:LINE:COLUMN] ", with " discrim N" after the column in later releases. The file's name may
// hold any character.
bool TakeDumpLocation(std::string_view& text, GimpleStatement& statement) {
  if (!text.starts_with('[')) return false;
  for (size_t colon = 0; (colon = text.find(':', colon + 1)) != kNotFound;) {
    std::string_view rest = text.substr(colon + 1);
    uint32_t line = 0;
    uint32_t column = 0;
    uint32_t discriminator = 0;
    if (!TakeDumpNumber(rest, line) || !SkipPrefix(rest, ":") || !TakeDumpNumber(rest, column))
      continue;
    if (SkipPrefix(rest, " discrim ")) TakeDumpNumber(rest, discriminator);
    if (!SkipPrefix(rest, "] ")) continue;
    statement.line = line;
    statement.column = column;
    text = rest;
    return true;
  }
  return false;
}

// Operands have locations of their own.
std::string WithoutLocations(std::string_view text) {
  std::string result;
  GimpleStatement unused;
  for (size_t open = 0; (open = text.find('[')) != kNotFound;) {
    result += text.substr(0, open);
    text.remove_prefix(open);
    // The bracket of an index, as in `a[i_1]`, must not begin the name of a later file.
    const size_t close = text.find(']');
    std::string_view location = text.substr(0, close == kNotFound ? 0 : close + 2);
    if (location.rfind('[') == 0 && TakeDumpLocation(location, unused)) {
      text.remove_prefix(close + 2);
    } else {
      result += '[';
      text.remove_prefix(1);
    }
  }
  return result += text;
}

// "name_12" or "_12", as GCC writes a value that is assigned once.
bool LooksLikeValue(std::string_view name) {
  const size_t stem = name.find_last_not_of("0123456789");
  return stem != kNotFound && stem + 1 < name.size() && name[stem] == '_';
}

class BlockReader {
 public:
  std::vector<GimpleBlock> Read(std::string_view text) {
    blocks_.resize(2);
    blocks_[kEntryBlock].successors.push_back({2, 1});
    // Blocks that GCC removed are printed before the body.
    text.remove_prefix(std::min(FindText(text, "\n{\n"), text.size()));
    while (!text.empty()) {
      std::string_view line = TakeDumpLine(text);
      if (line == "}" && blocks_.size() > 2) return Finish();
      if (!SkipPrefix(line, ";;")) {
        if (blocks_.size() > 2) ReadStatement(line);
      } else if (!ReadComment(line)) {
        break;
      }
    }
    return {};
  }

 private:
  bool ReadComment(std::string_view line) {
    SkipIndent(line);
    if (SkipPrefix(line, "basic block ")) {
      uint32_t number = 0;
      if (!TakeDumpNumber(line, number) || number != blocks_.size()) return false;
      blocks_.emplace_back();
      in_successors_ = false;
    } else if (SkipPrefix(line, "succ:") || in_successors_) {
      in_successors_ = true;
      ReadEdge(line);
    }
    return true;
  }

  // "7 [66.0% (guessed)]  count:708669600 (estimated locally) (ABNORMAL,EXECUTABLE)"
  void ReadEdge(std::string_view line) {
    SkipIndent(line);
    GimpleEdge edge{.to = kExitBlock, .probability = 0.5};
    if (!(SkipPrefix(line, "EXIT") || TakeDumpNumber(line, edge.to)) ||
        FindText(line, "FAKE") != kNotFound)
      return;
    if (SkipPrefix(line, " [always")) {
      edge.probability = 1;
    } else if (SkipPrefix(line, " [never")) {
      edge.probability = 0;
    } else if (uint32_t percent = 0; SkipPrefix(line, " [") && TakeDumpNumber(line, percent)) {
      edge.probability = (static_cast<float>(std::min(percent, 99U)) + 0.5F) / 100;
    }
    edge.is_abnormal = FindText(line, "ABNORMAL") != kNotFound;
    if (FindText(line, "TRUE_VALUE") != kNotFound) edge.way = GimpleEdge::Way::kTrue;
    if (FindText(line, "FALSE_VALUE") != kNotFound) edge.way = GimpleEdge::Way::kFalse;
    blocks_.back().successors.push_back(edge);
  }

  void ReadStatement(std::string_view line) {
    if (!SkipPrefix(line, "  ")) return;  // A label.
    GimpleStatement statement;
    TakeDumpLocation(line, statement);
    if (SkipPrefix(line, "# DEBUG ")) {
      if (!line.starts_with("BEGIN_STMT") && !line.starts_with("INLINE_ENTRY")) return;
      statement.kind = Kind::kMarker;
    } else if (SkipPrefix(line, "# ")) {
      values_.insert(line.substr(0, line.find_first_of(" (")));
      return;
    } else if (line.starts_with("if (") || line.starts_with("switch (")) {
      statement.kind = Kind::kBranch;
    } else if (line.starts_with(' ') || line.starts_with("goto ") || line == "else") {
      return;
    } else {
      ReadAssignmentOrCall(line, statement);
    }
    if (statement.kind != Kind::kMarker) statement.text = WithoutLocations(line);
    blocks_.back().statements.push_back(std::move(statement));
  }

  // A call is "[RESULT = ]CALLEE (ARGUMENTS);".
  void ReadAssignmentOrCall(std::string_view line, GimpleStatement& statement) {
    if (line.starts_with("__asm__") || line.starts_with("return ")) return;
    const std::string_view before_text = line.substr(0, line.find('"'));
    if (const size_t equals = before_text.find(" ="); equals != kNotFound) {
      values_.insert(line.substr(0, std::min(equals, line.find('('))));
      line.remove_prefix(std::min(line.find(' ', equals + 1), line.size()));
      SkipIndent(line);
    }
    if (line.starts_with("OBJ_TYPE_REF(")) {
      statement.kind = Kind::kCall;
      return;
    }
    const std::string_view callee = line.substr(0, line.find(' '));
    if (callee.empty() || !line.substr(callee.size()).starts_with(" (")) return;
    // A dot begins one of GCC's internal functions, which are not called.
    if (std::string_view(".(\"[").find(callee[0]) != kNotFound) return;
    if (callee.find_first_of("<[") != kNotFound) return;
    statement.kind = Kind::kCall;
    const bool is_pointer = callee.ends_with(')') || (callee[0] >= '0' && callee[0] <= '9');
    if (!is_pointer) statement.callee = callee;
  }

  // Only the assignments tell the pointer `sha_256` from a function of that name.
  std::vector<GimpleBlock> Finish() {
    for (GimpleBlock& block : blocks_) {
      for (GimpleStatement& statement : block.statements) {
        if (LooksLikeValue(statement.callee) && values_.contains(statement.callee)) {
          statement.callee = {};
        }
      }
      for (const GimpleEdge& edge : block.successors) {
        if (edge.to >= blocks_.size() || edge.to == kEntryBlock) return {};
      }
    }
    return std::move(blocks_);
  }

  std::vector<GimpleBlock> blocks_;
  std::unordered_set<std::string_view> values_;
  bool in_successors_ = false;
};

// Each symbol has a line "NAME/NUMBER (...)", and then indented ones. The functions follow again.
void ReadSymbolTable(std::string_view text, GimpleDump& dump) {
  std::string_view name;
  uint32_t id = 0;
  bool is_external = false;
  for (std::string_view line; !text.empty() && (line = TakeDumpLine(text)) != "{";) {
    if (!line.starts_with(' ')) {
      name = line.substr(0, line.find('/'));
    } else if (line.starts_with("  Visibility:")) {
      is_external = FindText(line, " external ") != kNotFound;
    } else if (SkipPrefix(line, "  Profile id: ") && TakeDumpNumber(line, id)) {
      if (is_external && !dump.functions.contains(name)) dump.external_bodies.push_back(name);
    } else if (line.starts_with("  Thunk")) {
      dump.thunks.emplace_back(name, id);
    }
  }
}

}  // namespace

// ";; Function NAME (ASSEMBLY-NAME, funcdef_no=..."
GimpleDump SplitGimpleDump(std::string_view dump) {
  constexpr std::string_view kHeading = "\n;; Function ";
  const size_t table = std::min(FindText(dump, "\nSymbol table:\n"), dump.size());
  GimpleDump result{.is_whole = table < dump.size()};
  std::string_view rest = dump.substr(0, table);
  for (size_t at = FindText(rest, kHeading); at != kNotFound;) {
    rest.remove_prefix(at + kHeading.size());
    at = FindText(rest, kHeading);
    std::string_view heading = rest.substr(0, rest.find('\n'));
    heading = heading.substr(0, heading.rfind(", funcdef_no="));
    result.functions.emplace(heading.substr(heading.rfind('(') + 1), rest.substr(0, at));
  }
  ReadSymbolTable(dump.substr(table), result);
  return result;
}

// A line "Stmt ..." stands for each kind of value counter, and such a remainder has three.
uint32_t CountRemainders(std::string_view text) {
  text.remove_prefix(std::min(FindText(text, "\nStmt "), text.size()));
  std::unordered_map<std::string_view, int> kinds;
  uint32_t remainders = 0;
  while (!text.empty()) {
    const std::string_view line = TakeDumpLine(text);
    if (!line.starts_with("Stmt ")) continue;
    if (FindText(line.substr(0, line.find('"')), " % ") != kNotFound && ++kinds[line] == 3) {
      ++remainders;
    }
  }
  return remainders;
}

std::string_view FindSourcePath(std::string_view dump, std::string_view base_name) {
  for (const char before : {'/', '['}) {
    const size_t at = FindText(dump, StrCat(before, base_name, ':'));
    if (at == kNotFound) continue;
    const size_t begin = dump.rfind('[', at) + 1;
    return dump.substr(begin, at + 1 + base_name.size() - begin);
  }
  return {};
}

std::vector<GimpleBlock> ReadGimpleBlocks(std::string_view text) {
  return BlockReader().Read(text);
}

}  // namespace fdo
