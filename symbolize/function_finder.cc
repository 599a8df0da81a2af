#include "symbolize/function_finder.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "base/limits.h"
#include "symbolize/entry_ranges.h"

namespace fdo {
namespace {

namespace dwarf = llvm::dwarf;

class FunctionFinder {
 public:
  FunctionFinder(UnitEntries& entries, std::span<const ElfAddress> addresses,
                 const DwarfSections& sections, const LiveCode& live, Declarations& declarations)
      : entries_(entries),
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
    const uint64_t end = entries_.end();
    bool skipped = false;
    out_of_line_.clear();
    std::vector<Level> levels = {{}};
    for (uint64_t offset = entries_.begin(); offset < end && !levels.empty();) {
      const DwarfEntry entry = entries_.At(offset);
      const EntryShape shape = entry.shape;
      offset = entries_.After(entry);
      if (shape.abbreviation == nullptr) {
        levels.pop_back();
        continue;
      }
      Level inner = levels.back();
      if (shape.tag == dwarf::DW_TAG_subprogram) {
        found_.has_declaration_lines |= shape.has_line;
        inner = {.function = shape.has_code ? VisitFunction(entry) : kNoFunction};
      } else if (shape.tag == dwarf::DW_TAG_inlined_subroutine && inner.function != kNoFunction) {
        inner = VisitInlinedCall(entry, inner);
      }
      if (!shape.has_children) continue;
      if (may_skip && !MayHoldWantedCode(shape.tag, inner)) {
        if (const uint64_t sibling = entries_.SiblingOf(entry, offset); sibling > offset) {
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
    uint64_t offset = entries_.begin();
    while (offset < entries_.end() && declarations_.has_orphans()) {
      const DwarfEntry entry = entries_.At(offset);
      offset = entries_.After(entry);
      if (entry.shape.tag == dwarf::DW_TAG_subprogram) declarations_.Adopt(entry);
    }
  }

  static bool MayHoldWantedCode(dwarf::Tag tag, const Level& inner) {
    if (inner.function != kNoFunction) {
      return tag != dwarf::DW_TAG_call_site && tag != dwarf::DW_TAG_GNU_call_site;
    }
    // GCC puts only declarations in namespaces, and clang writes no sibling references.
    return tag == dwarf::DW_TAG_module;
  }

  void ReadRanges(const DwarfEntry& entry, const EntryRanges& place) {
    if (llvm::Error error = place.Read(entry, sections_[DwarfSections::kRnglists], ranges_)) {
      sections_.FailDamaged(llvm::toString(std::move(error)));
    }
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
    EntryRanges place;
    entry.ForEachAttribute([&](const DwarfAttribute& attribute) { place.Note(attribute); });
    ReadRanges(entry, place);
    std::erase_if(ranges_, [&](AddressRange range) { return !live_.HoldsFunctions(range); });
    if (ranges_.empty()) return kNoFunction;
    bool wanted = false;
    for (const AddressRange range : ranges_) {
      wanted |= Claim(range) ||
                (live_.MayHoldFoldedFunctions(range.begin) && HoldsAny(range, addresses_));
    }
    const Function* symbol = live_.symbols().Find(ranges_[0].begin);
    out_of_line_.push_back({entry, symbol});
    if (!wanted || !taken_.insert(entry.offset).second) return kNoFunction;

    Function function{.entry = ranges_[0].begin, .ranges = ranges_};
    if (symbol != nullptr) {
      function.name = symbol->name;
      function.aliases = symbol->aliases;
      if (function.Contains(symbol->entry)) function.entry = symbol->entry;
    }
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
    EntryRanges place;
    entry.ForEachAttribute([&](const DwarfAttribute& attribute) {
      if (attribute.name == dwarf::DW_AT_abstract_origin) {
        scope.declaration = &declarations_.OfInlinedCall(entry, attribute);
      } else if (attribute.name == dwarf::DW_AT_call_line) {
        scope.call_line = attribute.value;
      } else if (attribute.name == dwarf::DW_AT_call_column) {
        scope.call_column = attribute.value;
      } else if (attribute.name == dwarf::DW_AT_GNU_discriminator) {
        scope.call_discriminator = attribute.value;
      } else {
        place.Note(attribute);
      }
    });
    if (scope.declaration == nullptr) return outer;
    FoundFunction& function = found_.functions[outer.function];
    const auto id = static_cast<ScopeId>(function.sampled.source.scopes.size());
    function.sampled.source.scopes.push_back(scope);
    ReadRanges(entry, place);
    for (const AddressRange range : ranges_) {
      if (range.begin < range.end) function.inlined.push_back({range, id});
    }
    return {outer.function, id, outer.depth + 1};
  }

  UnitEntries& entries_;
  std::span<const ElfAddress> addresses_;
  const DwarfSections& sections_;
  const LiveCode& live_;
  Declarations& declarations_;
  std::vector<bool> claimed_;
  std::unordered_set<uint64_t> taken_;  // The entries of the functions found.
  std::vector<OutOfLineFunction> out_of_line_;
  std::vector<AddressRange> ranges_;  // Of the current entry.
  FoundFunctions found_;
};

}  // namespace

FoundFunctions FindFunctions(UnitEntries& entries, std::span<const ElfAddress> addresses,
                             const DwarfSections& sections, const LiveCode& live,
                             Declarations& declarations) {
  return FunctionFinder(entries, addresses, sections, live, declarations).Run();
}

}  // namespace fdo
