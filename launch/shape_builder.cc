#include "launch/shape_builder.h"

#include <algorithm>

#include "base/text.h"
#include "rebase/respelling.h"

namespace fdo {
namespace {

using OperationKind = IrOperation::Kind;

// Deeper operations say more of how a value was reached than of what is asked about it.
constexpr int kDepthOfTests = 3;
constexpr int kLongestChain = 16;

bool IsNumber(std::string_view word) {
  return !word.empty() && (std::isdigit(word[0]) != 0 || word[0] == '-');
}

// The demangler is slow, and the names of a file's callees repeat.
uint32_t HashOfCallee(std::string_view symbol) {
  thread_local std::unordered_map<Name, uint32_t> hashes;
  const auto [entry, is_new] = hashes.try_emplace(symbol);
  // A class or a namespace may be renamed, and a parameter added.
  if (is_new)
    entry->second = StableHash(BareNameOf(std::string(symbol.substr(0, symbol.find('.')))));
  return entry->second;
}

Feature FeatureOf(FeatureKind kind, uint32_t hash) {
  return static_cast<int>(kind) << kFeatureHashBits | (hash & ((1 << kFeatureHashBits) - 1));
}

// The compilers number their copies of a name: i_17, calls.0, %i.addr, %i5.
std::string_view WithoutNumber(std::string_view name) {
  name.remove_prefix(name.starts_with('%') || name.starts_with('@') ? 1 : 0);
  name = name.substr(0, name.find('.'));
  return name.substr(0, name.find_last_not_of("0123456789_") + 1);
}

Feature LeafOf(std::string_view word) {
  if (IsNumber(word)) return FeatureOf(FeatureKind::kConstant, StableHash(word));
  const std::string_view name = WithoutNumber(word);
  return FeatureOf(FeatureKind::kName,
                   name.starts_with("_Z") ? HashOfCallee(name) : StableHash(name));
}

uint32_t HashOfOperation(const IrOperation& operation) {
  if (operation.kind == OperationKind::kCall) return HashOfCallee(operation.name);
  return StableHash(operation.name) + static_cast<uint32_t>(operation.kind);
}

void MixInto(uint32_t& form, uint32_t hash) { form = (form ^ hash) * 0x01000193 + 1; }

}  // namespace

void ShapeBuilder::Define(std::string_view value, const IrOperation& operation, bool is_variable) {
  const auto [entry, is_first] =
      definitions_.try_emplace(value, Definition{operation, is_variable});
  if (!is_first) entry->second = {{}, /*is_variable=*/true};
}

// Past copies, to the operation that tells what `value` is. Null if its name does.
const IrOperation* ShapeBuilder::LookThrough(std::string_view value) const {
  const IrOperation* first = nullptr;
  bool is_variable = false;
  for (int i = 0; i < kLongestChain; ++i) {
    const auto found = definitions_.find(value);
    if (found == definitions_.end()) break;
    const IrOperation& operation = found->second.operation;
    if (i == 0 && !found->second.is_variable) first = &operation;
    is_variable |= found->second.is_variable;
    if (operation.kind != OperationKind::kCopy) {
      return is_variable && operation.kind == OperationKind::kOther ? first : &operation;
    }
    value = operation.operands[0];
  }
  return first;
}

void ShapeBuilder::Describe(std::string_view value, int depth, ShapeTest& test) const {
  const IrOperation* operation = LookThrough(value);
  for (int i = 0; i < kLongestChain && operation && operation->kind == OperationKind::kCopy; ++i) {
    operation = LookThrough(value = operation->operands[0]);
  }
  if (operation == nullptr) return test.leaves.push_back(LeafOf(value));
  MixInto(test.form, HashOfOperation(*operation));
  if (operation->kind == OperationKind::kCall || depth == 0) return;
  for (const std::string_view operand : operation->operands) Describe(operand, depth - 1, test);
}

void ShapeBuilder::AddStatement(const IrOperation& operation, ShapeBlock& block) const {
  const uint32_t hash = HashOfOperation(operation);
  if (operation.kind == OperationKind::kCall) {
    block.features.push_back(FeatureOf(FeatureKind::kConstant, hash));
    block.features.push_back(FeatureOf(FeatureKind::kName, hash));
  } else if (operation.kind == OperationKind::kOther) {
    block.features.push_back(FeatureOf(FeatureKind::kOperation, hash));
  }
  for (const std::string_view operand : operation.operands) {
    const auto found = definitions_.find(operand);
    const bool is_temporary = found != definitions_.end() && !found->second.is_variable;
    if (!is_temporary && (IsNumber(operand) || !WithoutNumber(operand).empty())) {
      block.features.push_back(LeafOf(operand));
    }
  }
}

bool ShapeBuilder::SetTest(const IrOperation& condition, ShapeBlock& block) const {
  IrOperation test = condition;
  bool holds = true;
  // Goes through negations, and through comparisons of a truth value with zero.
  for (int i = 0; i < kLongestChain; ++i) {
    if (test.kind == OperationKind::kCopy || test.kind == OperationKind::kNot) {
      const bool is_negated = test.kind == OperationKind::kNot;
      test = {is_negated ? OperationKind::kEqual : OperationKind::kUnequal,
              "",
              {test.operands[0], "0"}};
    }
    const bool is_equality =
        test.kind == OperationKind::kEqual || test.kind == OperationKind::kUnequal;
    if (!is_equality || test.operands[1] != "0") break;
    const IrOperation* inner = LookThrough(test.operands[0]);
    if (inner == nullptr || inner->kind < OperationKind::kCopy) break;
    holds ^= test.kind == OperationKind::kEqual;
    test = *inner;
  }
  std::vector<ShapeTest> sides(test.operands.size());
  for (size_t i = 0; i < sides.size(); ++i) Describe(test.operands[i], kDepthOfTests, sides[i]);
  holds ^= test.kind == OperationKind::kUnequal || test.kind == OperationKind::kGreater;
  const bool is_ordered = test.kind == OperationKind::kLess || test.kind == OperationKind::kGreater;
  // A constant comes last. Other sides go by their hashes, so that a > b is the same as b < a.
  const auto rank = [&](size_t i) { return std::pair(IsNumber(test.operands[i]), sides[i]); };
  if (test.kind >= OperationKind::kEqual && rank(1) < rank(0)) {
    std::swap(sides[0], sides[1]);
    holds ^= is_ordered;
  }
  block.test = {.form = is_ordered ? 1U : 0U, .is_ordered = is_ordered};
  if (test.kind < OperationKind::kEqual) MixInto(block.test.form, HashOfOperation(test));
  for (const ShapeTest& side : sides) {
    MixInto(block.test.form, side.form);
    block.test.leaves.insert(block.test.leaves.end(), side.leaves.begin(), side.leaves.end());
  }
  block.test.form |= 1U << 31;
  return holds;
}

}  // namespace fdo
