#include "launch/gimple_shape.h"

#include <algorithm>

#include "base/text.h"
#include "launch/shape_builder.h"

namespace fdo {
namespace {

bool IsInGimpleWord(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// Returns the length of the bracketed text at the start, in which GCC writes types.
size_t LengthOfBrackets(std::string_view text) {
  const char close = text[0] == '(' ? ')' : '>';
  size_t end = 1;
  for (int depth = 1; end < text.size() && depth > 0; ++end) {
    depth += (text[end] == text[0] ? 1 : 0) - (text[end] == close ? 1 : 0);
  }
  return end;
}

// Its names and numbers become the operands, and its last operator the name. Strings are left out,
// as they may hold a path.
IrOperation ReadExpression(std::string_view text) {
  IrOperation operation;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    size_t length = 1;
    if (rest[0] == '"') {
      length = std::max<size_t>(rest.rfind('"'), 1) + 1;
    } else if (rest[0] == '(' || rest.starts_with("<T") ||
               (rest[0] == '<' && text.substr(0, at).ends_with("MEM "))) {
      length = LengthOfBrackets(rest);
    } else if (IsInGimpleWord(rest[0]) ||
               (rest[0] == '-' && rest.size() > 1 && std::isdigit(rest[1]) != 0)) {
      // "calls.0_1" and "1.5e" are one word, and "s.a" is two.
      const auto goes_on = [&](size_t i) {
        return IsInGimpleWord(rest[i]) ||
               (rest[i] == '.' && i + 1 < rest.size() && std::isdigit(rest[i + 1]) != 0);
      };
      while (length < rest.size() && goes_on(length)) ++length;
      const std::string_view word = rest.substr(0, length);
      if (word != "MEM") operation.operands.push_back(word == "0B" ? "0" : word);
    } else if (rest[0] != ' ' && rest[0] != ';' && rest[0] != ']' && rest[0] != ')') {
      length = std::max<size_t>(std::min(rest.find_first_not_of("<>=!"), rest.size()), 1);
      operation.name = rest.starts_with("->") ? rest.substr(0, length = 2) : rest.substr(0, length);
    }
    at += length;
  }
  using enum IrOperation::Kind;
  const std::string_view name = operation.name;
  if (operation.operands.size() == 1 && (name.empty() || name == "~")) {
    operation.kind = name.empty() ? kCopy : kNot;
  } else if (operation.operands.size() == 2 &&
             text.find(StrCat(' ', name, ' ')) != std::string_view::npos) {
    if (name == "==" || name == "!=") operation.kind = name == "==" ? kEqual : kUnequal;
    if (name == "<" || name == "<=") operation.kind = kLess;
    if (name == ">" || name == ">=") operation.kind = kGreater;
  }
  if (operation.kind != kOther) operation.name = {};
  return operation;
}

struct GimpleAssignment {
  std::string_view result;
  IrOperation operation;
};

// "[RESULT = ]EXPRESSION;", "if (CONDITION)" or "switch (VALUE) <CASES>".
GimpleAssignment ReadAssignment(const GimpleStatement& statement) {
  std::string_view text = statement.text;
  if (statement.kind == GimpleStatement::Kind::kBranch) {
    text.remove_prefix(text.find('('));
    IrOperation test = ReadExpression(text.substr(1, LengthOfBrackets(text) - 2));
    if (statement.text.starts_with("switch")) test = {.name = "switch", .operands = test.operands};
    return {"", test};
  }
  std::string_view result;
  if (const size_t equals = text.substr(0, text.find('"')).find(" ="); equals != text.npos) {
    result = text.substr(0, equals);
    text.remove_prefix(std::min(text.find(' ', equals + 1), text.size()));
  }
  if (statement.kind != GimpleStatement::Kind::kCall) return {result, ReadExpression(text)};
  if (statement.callee.starts_with("__builtin_expect")) {
    text.remove_prefix(text.find('(') + 1);
    return {result, ReadExpression(text.substr(0, text.find(',')))};
  }
  return {result, {IrOperation::Kind::kCall, statement.callee}};
}

// "t_15" is a variable of the source. "_7" and "calls.0_1" are GCC's.
bool IsGimpleVariable(std::string_view value) {
  return value.find_first_not_of("_0123456789") != value.npos && value.find('.') == value.npos;
}

bool IsAssignedOnce(std::string_view result) {
  const size_t stem = result.find_last_not_of("0123456789");
  return stem + 1 < result.size() && result[stem] == '_' &&
         result.find_first_of("*[->") == result.npos;
}

}  // namespace

CurrentFunction ShapeOfGimple(const NotesFunction& notes, const std::vector<GimpleBlock>& blocks) {
  ShapeBuilder builder;
  std::vector<GimpleAssignment> assignments;
  for (const GimpleBlock& block : blocks) {
    for (const GimpleStatement& statement : block.statements) {
      if (statement.kind == GimpleStatement::Kind::kMarker) continue;
      const auto& [result, operation] = assignments.emplace_back(ReadAssignment(statement));
      if (IsAssignedOnce(result)) builder.Define(result, operation, IsGimpleVariable(result));
    }
  }
  CurrentFunction function{{.name = notes.name}};
  Shape& shape = function.graph.shape;
  std::vector<bool> holds_if_true(blocks.size());
  auto next = assignments.begin();
  for (uint32_t i = 0; i < blocks.size(); ++i) {
    ShapeBlock& block = shape.blocks.emplace_back();
    for (const GimpleStatement& statement : blocks[i].statements) {
      if (statement.kind == GimpleStatement::Kind::kMarker) continue;
      const auto& [result, operation] = *next++;
      if (statement.kind == GimpleStatement::Kind::kCall)
        shape.calls.push_back({i, statement.callee});
      if (statement.kind == GimpleStatement::Kind::kBranch) {
        holds_if_true[i] = builder.SetTest(operation, block);
        continue;
      }
      builder.AddStatement(operation, block);
      if (!result.empty() && !IsAssignedOnce(result))
        builder.AddStatement(ReadExpression(result), block);
    }
    std::ranges::sort(block.features);
  }
  for (const NotesArc& arc : notes.arcs) {
    const std::vector<GimpleEdge>& successors = blocks[arc.from].successors;
    const auto edge = std::ranges::find(successors, arc.to, &GimpleEdge::to);
    const bool is_real = !arc.is_fake && edge != successors.end();
    using enum ShapeEdge::Kind;
    ShapeEdge::Kind kind = is_real ? kOther : kFake;
    if (is_real && edge->way != GimpleEdge::Way::kOther) {
      kind = (edge->way == GimpleEdge::Way::kTrue) == holds_if_true[arc.from] ? kHolds : kFails;
    }
    shape.edges.push_back({arc.from, arc.to, kind});
    function.guesses.push_back(is_real ? edge->probability : 0);
  }
  return function;
}

}  // namespace fdo
