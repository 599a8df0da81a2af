#include "symbolize/function_finder.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "base/limits.h"

namespace fdo {
namespace {

namespace dwarf = llvm::dwarf;

class FunctionFinder {
 public:
  FunctionFinder(llvm::DWARFUnit& unit, std::span<const ElfAddress> addresses,
                 const DwarfSections& sections, const LiveCode& live, Declarations& declarations)
      : unit_(unit),
        addresses_(addresses),
        sections_(sections),
        live_(live),
        declarations_(declarations),
        claimed_(addresses.size()) {}

  FoundFunctions Run() {
    // Types and unsampled functions are most of a unit, and seldom have code inside them.
    if (Walk(/*may_skip=*/true) && std::ranges::find(claimed_, false) != claimed_.end()) {
      Walk(/*may_skip=*/false);
    }
    declarations_.NameInlinedStatics(out_of_line_);
    if (declarations_.has_orphans()) FindWholes();
    for (size_t i = 0; i < addresses_.size(); ++i) {
      if (!claimed_[i]) found_.unclaimed.push_back(addresses_[i]);
    }
    return std::move(found_);
  }

 private:
  static constexpr size_t kNoFunction = ~size_t{0};

  // What the children of an entry belong to.
  struct Level {
    size_t function = kNoFunction;
    ScopeId scope = kFunctionScope;
    int depth = 0;
  };

  // Returns whether it skipped any entries.
  bool Walk(bool may_skip) {
    const llvm::DWARFDataExtractor data = unit_.getDebugInfoExtractor();
    const uint64_t end = unit_.getNextUnitOffset();
    bool skipped = false;
    out_of_line_.clear();
    std::vector<Level> levels = {{}};
    DwarfEntry current{&unit_};
    for (uint64_t offset = unit_.getUnitDIE().getOffset(); offset < end && !levels.empty();) {
      if (!current.entry.extractFast(unit_, &offset, data, end, 0)) {
        sections_.FailDamaged(StrCat("the entry at 0x", Hex(offset), " cannot be read"));
      }
      if (current.entry.getAbbreviationDeclarationPtr() == nullptr) {
        levels.pop_back();
        continue;
      }
      const dwarf::Tag tag = current.entry.getTag();
      Level inner = levels.back();
      if (tag == dwarf::DW_TAG_subprogram) {
        inner = {.function = VisitFunction(current)};
      } else if (tag == dwarf::DW_TAG_inlined_subroutine && inner.function != kNoFunction) {
        inner = VisitInlinedCall(current, inner);
      }
      if (!current.entry.hasChildren()) continue;
      if (may_skip && !MayHoldWantedCode(tag, inner)) {
        if (const uint64_t sibling = SiblingOf(current, data, offset); sibling > offset) {
          offset = sibling;
          skipped = true;
          continue;
        }
      }
      levels.push_back(inner);
    }
    return skipped;
  }

  void FindWholes() {
    const llvm::DWARFDataExtractor data = unit_.getDebugInfoExtractor();
    const uint64_t end = unit_.getNextUnitOffset();
    DwarfEntry current{&unit_};
    for (uint64_t offset = unit_.getUnitDIE().getOffset();
         offset < end && declarations_.has_orphans() &&
         current.entry.extractFast(unit_, &offset, data, end, 0);) {
      if (current.entry.getTag() == dwarf::DW_TAG_subprogram) declarations_.Adopt(current);
    }
  }

  static bool MayHoldWantedCode(dwarf::Tag tag, const Level& inner) {
    if (inner.function != kNoFunction) {
      return tag != dwarf::DW_TAG_call_site && tag != dwarf::DW_TAG_GNU_call_site;
    }
    // GCC puts only declarations in namespaces, and clang writes no sibling references.
    return tag == dwarf::DW_TAG_module;
  }

  // `end` is where the entry's attributes end.
  uint64_t SiblingOf(const DwarfEntry& entry, const llvm::DWARFDataExtractor& data,
                     uint64_t end) const {
    // GCC writes it last, which spares a second pass over the attributes.
    const auto attributes = entry.entry.getAbbreviationDeclarationPtr()->attributes();
    if (attributes.empty()) return 0;
    if (const auto& last = attributes.end()[-1];
        last.Attr == dwarf::DW_AT_sibling && last.Form == dwarf::DW_FORM_ref4) {
      end -= 4;
      return unit_.getOffset() + data.getU32(&end);
    }
    const auto sibling = entry.die().find(dwarf::DW_AT_sibling);
    return sibling && sibling->getForm() != dwarf::DW_FORM_ref_addr
               ? unit_.getOffset() + sibling->getRawUValue()
               : 0;
  }

  llvm::DWARFAddressRangesVector RangesOf(const DwarfEntry& entry) const {
    auto ranges = entry.die().getAddressRanges();
    if (!ranges) sections_.FailDamaged(llvm::toString(ranges.takeError()));
    return std::move(*ranges);
  }

  // Whether `range` has addresses that no earlier function took. It takes them.
  bool Claim(AddressRange range) {
    const std::span<const ElfAddress> inside = AddressesIn(range, addresses_);
    const auto first = claimed_.begin() + (inside.data() - addresses_.data());
    if (inside.empty() || *first) return false;
    std::fill_n(first, inside.size(), true);
    return true;
  }

  size_t VisitFunction(const DwarfEntry& entry) {
    found_.has_declaration_lines =
        found_.has_declaration_lines || entry.Has(dwarf::DW_AT_decl_line);
    if (!entry.Has(dwarf::DW_AT_low_pc) && !entry.Has(dwarf::DW_AT_ranges)) return kNoFunction;
    Function function;
    bool wanted = false;
    for (const llvm::DWARFAddressRange& listed : RangesOf(entry)) {
      const AddressRange range{listed.LowPC, listed.HighPC};
      if (!live_.HoldsFunctions(range)) continue;
      function.ranges.push_back(range);
      wanted |= Claim(range) ||
                (HoldsAny(range, addresses_) && live_.MayHoldFoldedFunctions(range.begin));
    }
    if (function.ranges.empty()) return kNoFunction;
    function.entry = function.ranges[0].begin;
    const Function* symbol = live_.symbols().Find(function.entry);
    if (symbol != nullptr) {
      function.name = symbol->name;
      if (function.Contains(symbol->entry)) function.entry = symbol->entry;
    }
    out_of_line_.push_back({entry, symbol});
    if (!wanted || !taken_.insert(entry.entry.getOffset()).second) return kNoFunction;

    if (symbol != nullptr) function.aliases = symbol->aliases;
    SortAndJoin(function.ranges);
    SourceFunction& sampled = found_.functions.emplace_back().sampled;
    sampled.function = std::move(function);
    sampled.source.scopes.push_back({&declarations_.OfFunction(entry, symbol)});
    return found_.functions.size() - 1;
  }

  static void SortAndJoin(std::vector<AddressRange>& ranges) {
    std::ranges::sort(ranges);
    size_t last = 0;
    for (const AddressRange range : ranges) {
      if (range.begin > ranges[last].end) ranges[++last] = range;
      ranges[last].end = std::max(ranges[last].end, range.end);
    }
    ranges.resize(last + 1);
  }

  Level VisitInlinedCall(const DwarfEntry& entry, const Level& outer) {
    if (outer.depth + 1 >= kMaxInlineDepth) {
      Fail(sections_.elf().path(), ": calls are inlined more than ", kMaxInlineDepth,
           " deep, which is the limit; build with less recursive inlining");
    }
    Scope scope{.parent = outer.scope};
    for (const llvm::DWARFAttribute& attribute : entry.die().attributes()) {
      if (attribute.Attr == dwarf::DW_AT_abstract_origin) {
        scope.declaration = &declarations_.OfInlinedCall(entry, attribute.Value);
      } else if (attribute.Attr == dwarf::DW_AT_call_line) {
        scope.call_line = attribute.Value.getRawUValue();
      } else if (attribute.Attr == dwarf::DW_AT_call_column) {
        scope.call_column = attribute.Value.getRawUValue();
      } else if (attribute.Attr == dwarf::DW_AT_GNU_discriminator) {
        scope.call_discriminator = attribute.Value.getRawUValue();
      }
    }
    if (scope.declaration == nullptr) return outer;
    FoundFunction& function = found_.functions[outer.function];
    const auto id = static_cast<ScopeId>(function.sampled.source.scopes.size());
    function.sampled.source.scopes.push_back(scope);
    for (const llvm::DWARFAddressRange& range : RangesOf(entry)) {
      if (range.LowPC < range.HighPC) function.inlined.push_back({{range.LowPC, range.HighPC}, id});
    }
    return {outer.function, id, outer.depth + 1};
  }

  llvm::DWARFUnit& unit_;
  std::span<const ElfAddress> addresses_;
  const DwarfSections& sections_;
  const LiveCode& live_;
  Declarations& declarations_;
  std::vector<bool> claimed_;
  std::unordered_set<uint64_t> taken_;  // The entries of the functions found.
  std::vector<OutOfLineFunction> out_of_line_;
  FoundFunctions found_;
};

}  // namespace

FoundFunctions FindFunctions(llvm::DWARFUnit& unit, std::span<const ElfAddress> addresses,
                             const DwarfSections& sections, const LiveCode& live,
                             Declarations& declarations) {
  return FunctionFinder(unit, addresses, sections, live, declarations).Run();
}

}  // namespace fdo
