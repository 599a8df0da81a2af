#include "formats/gimple_dump.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "base/text.h"
#include "formats/gcno.h"

namespace fdo {
namespace {

using Kind = GimpleStatement::Kind;
using llvm::StringRef;
constexpr size_t kNotFound = std::string_view::npos;

// Dumps are large, and this is many times faster than string_view::find.
size_t FindText(std::string_view text, std::string_view wanted) {
  const void* found = memmem(text.data(), text.size(), wanted.data(), wanted.size());
  return found == nullptr ? kNotFound : static_cast<const char*>(found) - text.data();
}

StringRef TakeDumpLine(StringRef& text) {
  const auto [line, rest] = text.split('\n');
  text = rest;
  return line;
}

bool TakeDumpNumber(StringRef& text, uint32_t& number) { return !text.consumeInteger(10, number); }

// "[FILE:LINE:COLUMN] ", with " discrim N" after the column in later releases. The file's name may
// hold any character.
bool TakeDumpLocation(StringRef& text, GimpleStatement& statement) {
  if (!text.starts_with("[")) return false;
  for (size_t colon = 0; (colon = text.find(':', colon + 1)) != kNotFound;) {
    StringRef rest = text.substr(colon + 1);
    uint32_t line = 0;
    uint32_t column = 0;
    uint32_t discriminator = 0;
    if (!TakeDumpNumber(rest, line) || !rest.consume_front(":") || !TakeDumpNumber(rest, column))
      continue;
    if (rest.consume_front(" discrim ")) TakeDumpNumber(rest, discriminator);
    if (!rest.consume_front("] ")) continue;
    statement.line = line;
    statement.column = column;
    text = rest;
    return true;
  }
  return false;
}

// Operands have locations of their own.
std::string WithoutLocations(StringRef text) {
  std::string result;
  GimpleStatement unused;
  for (size_t open = 0; (open = text.find('[')) != kNotFound;) {
    result += text.substr(0, open);
    text = text.substr(open);
    // The bracket of an index, as in `a[i_1]`, must not begin the name of a later file.
    const size_t close = text.find(']');
    StringRef location = text.substr(0, close == kNotFound ? 0 : close + 2);
    if (location.rfind('[') == 0 && TakeDumpLocation(location, unused)) {
      text = text.substr(close + 2);
    } else {
      result += '[';
      text = text.substr(1);
    }
  }
  return result += text;
}

// "name_12" or "_12", as GCC writes a value that is assigned once.
bool LooksLikeValue(StringRef name) {
  const size_t stem = name.find_last_not_of("0123456789");
  return stem != kNotFound && stem + 1 < name.size() && name[stem] == '_';
}

// After a function's body, a line "Stmt ..." stands for each value counter of a statement. There
// a callee has its name in the source, so a call is known by that and its last argument.
std::string KeyOfCounters(StringRef statement) {
  const size_t arguments = statement.find(" (");
  if (arguments == kNotFound) return statement.str();
  StringRef callee = statement.substr(0, arguments);
  callee = callee.substr(callee.rfind(' ') + 1);
  callee.consume_front("__builtin_");
  return callee.str() + statement.substr(statement.rfind(' ')).str();
}

class BlockReader {
 public:
  std::vector<GimpleBlock> Read(StringRef text) {
    for (StringRef rest = text.substr(FindText(text, "\nStmt ")); !rest.empty();) {
      StringRef line = TakeDumpLine(rest);
      if (line.consume_front("Stmt ")) ++counters_[KeyOfCounters(line)];
    }
    blocks_.resize(2);
    blocks_[kEntryBlock].successors.push_back({2, 1});
    // Blocks that GCC removed are printed before the body.
    text = text.substr(FindText(text, "\n{\n"));
    while (!text.empty()) {
      StringRef line = TakeDumpLine(text);
      if (line == "}" && blocks_.size() > 2) return Finish();
      if (!line.consume_front(";;")) {
        if (blocks_.size() > 2) ReadStatement(line);
      } else if (!ReadComment(line)) {
        break;
      }
    }
    return {};
  }

 private:
  bool ReadComment(StringRef line) {
    line = line.ltrim(' ');
    if (line.consume_front("basic block ")) {
      uint32_t number = 0;
      if (!TakeDumpNumber(line, number) || number != blocks_.size()) return false;
      blocks_.emplace_back();
      in_successors_ = false;
    } else if (line.consume_front("succ:") || in_successors_) {
      in_successors_ = true;
      ReadEdge(line);
    }
    return true;
  }

  // "7 [66.0% (guessed)]  count:708669600 (estimated locally) (ABNORMAL,EXECUTABLE)"
  void ReadEdge(StringRef line) {
    line = line.ltrim(' ');
    GimpleEdge edge{.to = kExitBlock, .probability = 0.5};
    if (!(line.consume_front("EXIT") || TakeDumpNumber(line, edge.to)) || line.contains("FAKE"))
      return;
    if (line.consume_front(" [always")) {
      edge.probability = 1;
    } else if (line.consume_front(" [never")) {
      edge.probability = 0;
    } else if (uint32_t percent = 0; line.consume_front(" [") && TakeDumpNumber(line, percent)) {
      edge.probability = (static_cast<float>(std::min(percent, 99U)) + 0.5F) / 100;
    }
    edge.is_abnormal = line.contains("ABNORMAL");
    if (line.contains("TRUE_VALUE")) edge.way = GimpleEdge::Way::kTrue;
    if (line.contains("FALSE_VALUE")) edge.way = GimpleEdge::Way::kFalse;
    blocks_.back().successors.push_back(edge);
  }

  void ReadStatement(StringRef line) {
    if (!line.consume_front("  ")) return;  // A label.
    GimpleStatement statement;
    TakeDumpLocation(line, statement);
    if (line.consume_front("# DEBUG ")) {
      if (!line.starts_with("BEGIN_STMT") && !line.starts_with("INLINE_ENTRY")) return;
      statement.kind = Kind::kMarker;
    } else if (line.consume_front("# ")) {
      values_.insert(line.substr(0, line.find_first_of(" (")));
      return;
    } else if (line.starts_with("if (") || line.starts_with("switch (")) {
      statement.kind = Kind::kBranch;
    } else if (line.starts_with(" ") || line.starts_with("goto ") || line == "else") {
      return;
    } else {
      ReadAssignmentOrCall(line, statement);
    }
    if (statement.kind != Kind::kMarker) statement.text = WithoutLocations(line);
    statement.site = SiteOf(statement);
    blocks_.back().statements.push_back(std::move(statement));
  }

  ValueSite SiteOf(const GimpleStatement& statement) {
    using enum ValueSite::Kind;
    StringRef text = statement.text;
    if (counters_.empty() || statement.is_indirect_call()) return {};
    const auto counters = counters_.find(KeyOfCounters(text));
    if (counters == counters_.end()) return {};
    if (statement.kind == Kind::kCall) return {kSize};
    ValueSite site{counters->second == 1 ? kDivisor : kUnsignedRemainder};
    text = text.rsplit('_').second;
    TakeDumpNumber(text, site.divisor);
    return site;
  }

  // A call is "[RESULT = ]CALLEE (ARGUMENTS);".
  void ReadAssignmentOrCall(StringRef line, GimpleStatement& statement) {
    if (line.starts_with("__asm__") || line.starts_with("return ")) return;
    const StringRef before_text = line.substr(0, line.find('"'));
    if (const size_t equals = before_text.find(" ="); equals != kNotFound) {
      values_.insert(line.substr(0, std::min(equals, line.find('('))));
      line = line.substr(line.find(' ', equals + 1)).ltrim(' ');
    }
    if (line.starts_with("OBJ_TYPE_REF(")) {
      statement.kind = Kind::kCall;
      return;
    }
    const StringRef callee = line.substr(0, line.find(' '));
    if (callee.empty() || !line.substr(callee.size()).starts_with(" (")) return;
    // A dot begins one of GCC's internal functions, which are not called.
    if (StringRef(".(\"[").contains(callee[0])) return;
    if (callee.find_first_of("<[") != kNotFound) return;
    statement.kind = Kind::kCall;
    const bool is_pointer = callee.ends_with(")") || (callee[0] >= '0' && callee[0] <= '9');
    if (!is_pointer) statement.callee = callee;
  }

  // Only the assignments tell the pointer `sha_256` from a function of that name.
  std::vector<GimpleBlock> Finish() {
    for (GimpleBlock& block : blocks_) {
      for (GimpleStatement& statement : block.statements) {
        if (LooksLikeValue(statement.callee) && values_.contains(statement.callee)) {
          statement.callee = {};
          statement.site = {};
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
  std::unordered_map<std::string, int> counters_;  // How many each statement has.
  bool in_successors_ = false;
};

// Each symbol has a line "NAME/NUMBER (...)", and then indented ones. The functions follow again.
void ReadSymbolTable(StringRef text, GimpleDump& dump) {
  StringRef name;
  uint32_t id = 0;
  bool is_external = false;
  for (StringRef line; !text.empty() && (line = TakeDumpLine(text)) != "{";) {
    if (!line.starts_with(" ")) {
      name = line.substr(0, line.find('/'));
    } else if (line.starts_with("  Visibility:")) {
      is_external = line.contains(" external ");
    } else if (line.consume_front("  Profile id: ") && TakeDumpNumber(line, id)) {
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
