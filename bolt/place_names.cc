#include "bolt/place_names.h"

namespace fdo {

PlaceNames::Resolved PlaceNames::Resolve(const BoltFunction* function) {
  const auto [found, is_new] = resolved_.try_emplace(function);
  if (!is_new) return found->second;
  const TranslatedFragment* fragment =
      function == nullptr ? nullptr : translation_.FragmentAt(function->code.begin);
  named_.push_back(fragment == nullptr ? function : table_.Find(fragment->function));
  return found->second = {static_cast<uint32_t>(named_.size() - 1), fragment};
}

CodePlace PlaceNames::Source(const BoltFunction* function, ElfAddress address) {
  const auto [symbol, fragment] = Resolve(function);
  const uint64_t offset = function == nullptr ? 0 : address - function->code.begin;
  return {symbol, fragment == nullptr ? offset : fragment->OriginalSource(offset)};
}

CodePlace PlaceNames::Target(const BoltFunction* function, ElfAddress address) {
  const auto [symbol, fragment] = Resolve(function);
  const uint64_t offset = function == nullptr ? 0 : address - function->code.begin;
  return {symbol, fragment == nullptr ? offset : fragment->OriginalTarget(offset)};
}

std::vector<BranchSymbol> PlaceNames::Symbols(LocalNames style) const {
  std::vector<const BoltFunction*> known = named_;
  std::erase(known, nullptr);
  std::vector<std::string> names = table_.Names(known, style);
  auto name = names.begin();
  std::vector<BranchSymbol> symbols;
  symbols.reserve(named_.size());
  for (const BoltFunction* function : named_) {
    symbols.push_back(function == nullptr
                          ? BranchSymbol{std::string(kUnknownSymbol), SymbolKind::kNone}
                          : BranchSymbol{std::move(*name++)});
  }
  return symbols;
}

}  // namespace fdo
