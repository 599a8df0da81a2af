#include "launch/ir_shape.h"

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "base/text.h"
#include "launch/shape_builder.h"
#include "rebase/respelling.h"

namespace fdo {
namespace {

using Tokens = std::vector<std::string_view>;

constexpr float kGuessForLoopBody = 8;

// A quoted name is one token with its sigil. So is "(", which follows a callee.
Tokens TokensOf(std::string_view line) {
  Tokens tokens;
  for (size_t at = 0; (at = line.find_first_not_of(" ,)]", at)) < line.size();) {
    size_t end = line[at] == '(' ? at + 1 : line.find_first_of(" ,()]\"", at);
    if (line[at] != '(' && end < line.size() && line[end] == '"') {
      end = std::min(line.find('"', end + 1), line.size() - 1) + 1;
    }
    tokens.push_back(line.substr(at, end - at));
    at = end;
  }
  return tokens;
}

// What follows `key`, up to a comma or a bracket, and without quotes.
std::string_view FieldOf(std::string_view line, std::string_view key) {
  const size_t at = line.find(key);
  if (at == std::string_view::npos) return "";
  line.remove_prefix(at + key.size());
  return line.starts_with('"') ? line.substr(1, line.find('"', 1) - 1)
                               : line.substr(0, line.find_first_of(", )}"));
}

std::string_view SymbolOf(std::string_view token) {
  token.remove_prefix(1);
  if (token.starts_with('"')) token = token.substr(1, token.size() - 2);
  if (token.starts_with("\\01")) token.remove_prefix(3);
  return token;
}

bool IsType(std::string_view token) {
  return token.starts_with("%\"") || token.starts_with("%struct.") ||
         token.starts_with("%class.") || token.starts_with("%union.");
}

Tokens OperandsOf(std::span<const std::string_view> tokens) {
  Tokens operands;
  for (const std::string_view token : tokens) {
    if (token == "align" || token.starts_with('!')) break;
    if (token == "null" || token == "false") operands.emplace_back("0");
    if (token == "true") operands.emplace_back("1");
    const bool is_value = (token[0] == '%' || token[0] == '@') && !IsType(token);
    if (is_value || token[0] == '-' || std::isdigit(token[0]) != 0) operands.push_back(token);
  }
  return operands;
}

IrOperation::Kind KindOfComparison(std::string_view predicate) {
  using enum IrOperation::Kind;
  if (predicate.ends_with("eq")) return kEqual;
  if (predicate.ends_with("ne")) return kUnequal;
  if (predicate.size() != 3) return kOther;
  return predicate[1] == 'l' ? kLess : predicate[1] == 'g' ? kGreater : kOther;
}

class IrReader {
 public:
  IrReader(std::string_view text, Name unit) : lines_(Split(text, '\n')), unit_(unit) {
    for (const std::string_view line : lines_) {
      if (!line.starts_with('!')) continue;
      is_cpp_ |= line.find("language: DW_LANG_C_plus_plus") != line.npos;
      metadata_[line.substr(0, line.find(' '))] = line;
      // A descriptor is "!{i64 GUID, i64 CHECKSUM, !"NAME"}".
      const Tokens tokens = line.find(" = !{i64 ") == line.npos ? Tokens() : TokensOf(line);
      if (tokens.size() > 5) checksums_.try_emplace(tokens[3], tokens[5]);
    }
  }

  ShapedModule Run() {
    std::string assembly;
    for (size_t i = 0, start = 0; i < lines_.size(); ++i) {
      if (lines_[i].starts_with("define ")) start = i;
      if (lines_[i] == "}") ReadFunction(std::span(lines_).subspan(start, i - start));
      if (lines_[i].find(" asm ") != std::string_view::npos) assembly += lines_[i];
    }
    result_.asm_names_a_static = std::ranges::any_of(result_.functions, [&](const auto& function) {
      return !function.graph.unit.empty() && assembly.find(function.graph.name) != assembly.npos;
    });
    return std::move(result_);
  }

 private:
  struct Block {
    std::vector<IrOperation> statements;
    std::optional<IrOperation> test;
    Tokens successors;
    float guess = 1;  // For an edge into it, before the shares are scaled to 1.
  };

  // The name that it would have without pseudo probes, which even in C bring a mangled one.
  Name NameOf(std::string_view symbol) const {
    const std::string name(symbol.substr(0, symbol.find(".__uniq.")));
    return is_cpp_ || name == symbol ? name : BareNameOf(name);
  }

  void ReadFunction(std::span<const std::string_view> lines) {
    builder_ = {};
    blocks_.clear();
    numbers_.clear();
    variables_.clear();
    function_ = {};
    FunctionGraph& graph = function_.graph;
    graph.shape.blocks.resize(2);
    for (const std::string_view line : lines.subspan(1)) {
      if (line.empty() || line.starts_with("    #dbg")) continue;
      if (line[0] != ' ') {
        StartBlock(line.substr(0, line.find(':')));
      } else if (!blocks_.empty()) {
        ReadInstruction(line);
      }
    }
    if (blocks_.empty() || graph.shape.checksum == 0) return;
    const Tokens header = TokensOf(lines[0]);
    const std::string_view symbol =
        SymbolOf(*std::ranges::find_if(header, [](auto token) { return token[0] == '@'; }));
    graph.name = NameOf(symbol);
    result_.symbols.emplace_back(symbol);
    if (header[1] == "internal") graph.unit = unit_;
    const std::string_view file =
        metadata_[FieldOf(metadata_[FieldOf(lines[0], "!dbg ")], "file: ")];
    graph.file = (std::filesystem::path(FieldOf(file, "directory: ")) / FieldOf(file, "filename: "))
                     .lexically_normal()
                     .native();
    JoinBlocks();
    result_.functions.push_back(std::move(function_));
  }

  void StartBlock(std::string_view label) {
    numbers_[label] = function_.graph.shape.blocks.size();
    function_.graph.shape.blocks.emplace_back();
    const bool is_body = label.starts_with("for.body") || label.starts_with("while.body");
    blocks_.push_back({.guess = is_body ? kGuessForLoopBody : 1});
  }

  void ReadInstruction(std::string_view line) {
    const Tokens all = TokensOf(line);
    Block& block = blocks_.back();
    for (size_t i = 1; i < all.size(); ++i) {
      if (all[i - 1] == "label") block.successors.push_back(all[i].substr(1));
    }
    if (line.starts_with("    ") || all.empty()) return AddCallProbe(line);
    const bool has_result = all.size() > 2 && all[1] == "=";
    const std::string_view result = has_result ? all[0] : "";
    const std::span<const std::string_view> tokens = std::span(all).subspan(has_result ? 2 : 0);
    IrOperation operation{.name = tokens[0], .operands = OperandsOf(tokens)};
    const std::string_view opcode = operation.name;
    Tokens& operands = operation.operands;
    using enum IrOperation::Kind;
    if (opcode == "alloca") return static_cast<void>(variables_.insert(result));
    if (opcode == "landingpad" || opcode == "unreachable") block.guess = 0;
    if (opcode == "br" || opcode == "switch") {
      if (tokens[1] == "label" || operands.empty()) return;
      block.test = {opcode == "br" ? kCopy : kOther, opcode, {operands[0]}};
      return;
    }
    if (std::ranges::count(tokens, "call") > 0 || opcode == "invoke") {
      if (!ReadCall(tokens, line, operation)) return;
    } else if (opcode == "store" && operands.size() == 2 && variables_.contains(operands[1])) {
      builder_.Define(operands[1], {kCopy, "", {operands[0]}}, /*is_variable=*/true);
    } else if (opcode == "getelementptr" && std::ranges::any_of(tokens, IsType)) {
      // The result has the name of the field, which outlasts its number.
      std::erase_if(operands, [](std::string_view one) { return std::isdigit(one[0]) != 0; });
      operands.push_back(result.substr(1));
    } else if ((opcode == "icmp" || opcode == "fcmp") && operands.size() == 2) {
      const auto predicate = std::ranges::find_if(
          tokens, [](std::string_view one) { return KindOfComparison(one) != kOther; });
      if (predicate != tokens.end()) operation = {KindOfComparison(*predicate), "", operands};
    } else if (opcode == "xor" && tokens[1] == "i1" && operands.back() == "1") {
      operation = {kNot, "", {operands[0]}};
    } else if (operands.size() == 1 && (opcode == "load" ? variables_.contains(operands[0])
                                                         : std::ranges::count(tokens, "to") > 0)) {
      operation = {kCopy, "", operands};
    }
    if (has_result) builder_.Define(result, operation, /*is_variable=*/false);
    block.statements.push_back(std::move(operation));
  }

  // Returns whether it is a statement of the program.
  bool ReadCall(std::span<const std::string_view> tokens, std::string_view line,
                IrOperation& operation) {
    const auto callee = std::ranges::adjacent_find(tokens, [](auto token, auto next) {
      return (token[0] == '@' || token[0] == '%') && !IsType(token) && next == "(";
    });
    operation.operands.clear();
    if (callee == tokens.end()) return true;
    const std::string_view name = callee->starts_with('@') ? NameOf(SymbolOf(*callee)) : Name();
    const Tokens arguments = OperandsOf({callee + 1, tokens.end()});
    Shape& shape = function_.graph.shape;
    if (name == "llvm.pseudoprobe" && arguments.size() > 1) {
      shape.blocks.back().probe = ParseDecimal(arguments[1]).value_or(0);
      shape.checksum = ParseDecimal(checksums_[arguments[0]]).value_or(0);
      return false;
    }
    if (name.starts_with("llvm.lifetime") || name.starts_with("llvm.dbg")) return false;
    operation = {IrOperation::Kind::kCall, name};
    if (name.starts_with("llvm.expect") && !arguments.empty()) {
      operation = {IrOperation::Kind::kCopy, "", {arguments[0]}};
    } else if (!name.starts_with("llvm.")) {
      shape.calls.push_back({static_cast<uint32_t>(shape.blocks.size() - 1), name});
      AddCallProbe(line);
    }
    return true;
  }

  // It is in the discriminator of the call's location, which an invoke has on its second line.
  void AddCallProbe(std::string_view line) {
    constexpr uint64_t kAlsoHasBase = 1 << 28;
    const std::string_view scope = metadata_[FieldOf(metadata_[FieldOf(line, "!dbg ")], "scope: ")];
    const uint64_t packed = ParseDecimal(FieldOf(scope, "discriminator: ")).value_or(0);
    std::vector<ShapeCall>& calls = function_.graph.shape.calls;
    if ((packed & 7) != 7 || calls.empty()) return;
    calls.back().probe = packed >> 3 & ((packed & kAlsoHasBase) != 0 ? 0x1fff : 0xffff);
  }

  void JoinBlocks() {
    using enum ShapeEdge::Kind;
    Shape& shape = function_.graph.shape;
    const auto join = [&](uint32_t from, uint32_t to, ShapeEdge::Kind kind) {
      const auto edges = shape.EdgesFrom(from);
      if (to == 0 || std::ranges::count(edges, to, &ShapeEdge::to) > 0) return;
      shape.edges.push_back({from, to, kind});
      function_.guesses.push_back(to == 1 ? 1 : blocks_[to - 2].guess);
    };
    join(0, 2, kOther);
    for (uint32_t i = 2; i < shape.blocks.size(); ++i) {
      const auto& [statements, test, successors, guess] = blocks_[i - 2];
      for (const IrOperation& statement : statements)
        builder_.AddStatement(statement, shape.blocks[i]);
      std::ranges::sort(shape.blocks[i].features);
      const bool holds_first = test && builder_.SetTest(*test, shape.blocks[i]);
      const bool is_two_way = test && test->kind == IrOperation::Kind::kCopy;
      if (successors.empty()) join(i, 1, kOther);
      for (size_t k = 0; k < successors.size(); ++k) {
        join(i, numbers_[successors[k]],
             !is_two_way               ? kOther
             : holds_first == (k == 0) ? kHolds
                                       : kFails);
      }
    }
  }

  Tokens lines_;
  Name unit_;
  bool is_cpp_ = false;
  std::unordered_map<std::string_view, std::string_view> metadata_;
  std::unordered_map<std::string_view, std::string_view> checksums_;  // By GUID.
  ShapedModule result_;

  // Of the function that is being read.
  CurrentFunction function_;
  ShapeBuilder builder_;
  std::vector<Block> blocks_;
  std::unordered_map<std::string_view, uint32_t> numbers_;
  std::unordered_set<std::string_view> variables_;
};

}  // namespace

ShapedModule ShapeOfIr(std::string_view text, Name unit) { return IrReader(text, unit).Run(); }

}  // namespace fdo
