#include "symbolize/unit_decoder.h"

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "base/parallel.h"
#include "base/text.h"
#include "symbolize/function_finder.h"

namespace fdo {
namespace {

namespace dwarf = llvm::dwarf;

uint32_t LeadingNumber(std::string_view text) {
  return ParseDecimal(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

// "GNU C++17 12.2.0 -O2", "GNU GIMPLE 12.2.0" or "Debian clang version 19.1.7".
Compiler CompilerOf(std::string_view producer) {
  constexpr std::string_view kClang = "clang version ";
  if (const size_t at = producer.find(kClang); at != std::string_view::npos) {
    return {Compiler::Family::kClang, LeadingNumber(producer.substr(at + kClang.size()))};
  }
  if (TakeWord(producer) != "GNU") return {};
  for (std::string_view word; !(word = TakeWord(producer)).empty();) {
    if (word.find('.') != std::string_view::npos && LeadingNumber(word) != 0) {
      return {Compiler::Family::kGcc, LeadingNumber(word)};
    }
  }
  return {};
}

// Only the binary says that it has flow-sensitive code, and not which units are that code.
DiscriminatorLayout LayoutOf(Compiler compiler, const LineTable& table, const SymbolMap& symbols) {
  if (compiler.family == Compiler::Family::kGcc) {
    return compiler.major >= 16 ? DiscriminatorLayout::kGcc16 : DiscriminatorLayout::kNumber;
  }
  return symbols.has_flow_sensitive_discriminators() && !table.HasOrdinaryLlvmDiscriminators()
             ? DiscriminatorLayout::kFlowSensitive
             : DiscriminatorLayout::kLlvm;
}

// Cuts `lines` where the innermost scope changes. A child follows its parent, so of the scopes
// that cover an address, the innermost has the highest number.
std::vector<SourceSpan> AssignScopes(const std::vector<SourceSpan>& lines,
                                     std::vector<ScopeRange>& inlined) {
  std::ranges::sort(inlined, {}, [](const ScopeRange& part) { return part.range.begin; });
  std::priority_queue<std::pair<ScopeId, ElfAddress>> open;  // With the end of its range.
  auto next = inlined.begin();
  std::vector<SourceSpan> spans;
  spans.reserve(lines.size());
  for (const SourceSpan& line : lines) {
    for (ElfAddress at = line.range.begin; at < line.range.end; at = spans.back().range.end) {
      for (; next != inlined.end() && next->range.begin <= at; ++next) {
        open.emplace(next->scope, next->range.end);
      }
      while (!open.empty() && open.top().second <= at) open.pop();
      SourceSpan& span = spans.emplace_back(line);
      span.range.begin = at;
      if (next != inlined.end()) span.range.end = std::min(span.range.end, next->range.begin);
      if (open.empty()) continue;
      span.scope = open.top().first;
      span.range.end = std::min(span.range.end, open.top().second);
    }
  }
  return spans;
}

SourceFunction WithLines(FoundFunction found, const LineTable& table,
                         const std::shared_ptr<const SourceUnit>& unit) {
  const std::vector<AddressRange>& ranges = found.sampled.function.ranges;
  SourceMap& source = found.sampled.source;
  std::vector<SourceSpan> lines;
  for (const AddressRange range : ranges)
    table.AppendSpans(range, source.declaration().line, lines);
  source.spans = AssignScopes(lines, found.inlined);
  source.unit = unit;
  // Older releases do not mark the condition of a loop.
  if (unit->compiler.family == Compiler::Family::kGcc && unit->compiler.major >= 11) {
    source.statements = table.MarkersIn(ranges);
  }
  return std::move(found.sampled);
}

std::vector<AddressRange> RangesOfAll(const FoundFunctions& found) {
  std::vector<AddressRange> ranges;
  for (const FoundFunction& each : found.functions) {
    std::ranges::copy(each.sampled.function.ranges, std::back_inserter(ranges));
  }
  return ranges;
}

// clang's bare line tables have no entry for a function into which nothing was inlined.
void AddFunctionsFromSymbols(const SymbolMap& symbols, SourceUnit& unit, FoundFunctions& found) {
  for (const Function* symbol : symbols.HotFunctions(found.unclaimed)) {
    SourceFunction& sampled = found.functions.emplace_back().sampled;
    sampled.function = *symbol;
    unit.declarations.push_back({.name = std::string(symbol->name)});
    sampled.source.scopes.push_back({&unit.declarations.back()});
  }
}

// rustc looks a function up by its symbol, and its line tables have only the name in the source.
void NameAfterSymbols(SourceUnit& unit, FoundFunctions& found) {
  for (auto& each : found.functions) {
    const std::string_view symbol = each.sampled.function.name;
    if (symbol.empty()) continue;
    Declaration& named = unit.declarations.emplace_back(each.sampled.source.declaration());
    named.name = symbol.substr(0, symbol.find(".llvm."));
    each.sampled.source.scopes[kFunctionScope].declaration = &named;
  }
}

// A function with no declared line is taken to start at the line of its entry or, where it was
// inlined, at its lowest line.
void EstimateMissingLines(const std::vector<SourceFunction>& functions, const LineTable& table,
                          SourceUnit& unit) {
  std::unordered_map<const Declaration*, uint32_t> lowest;
  for (const auto& [function, source] : functions) {
    const auto see = [&, &scopes = source.scopes](ScopeId scope, uint32_t line) {
      if (line == 0 || scopes[scope].declaration->line != 0) return;
      uint32_t& known = lowest.try_emplace(scopes[scope].declaration, line).first->second;
      known = std::min(known, line);
    };
    for (const SourceSpan& span : source.spans) see(span.scope, span.line);
    for (const Scope& scope : source.scopes) see(scope.parent, scope.call_line);
    if (source.declaration().line != 0) continue;
    if (const uint32_t line = table.FirstLineAt(function.entry))
      lowest[&source.declaration()] = line;
  }
  for (Declaration& declaration : unit.declarations) {
    if (const auto found = lowest.find(&declaration); found != lowest.end()) {
      declaration.line = found->second;
    }
  }
}

}  // namespace

DecodedUnit DecodeUnit(DwarfReader& reader, const SampledUnit& sampled, const LiveCode& live,
                       bool with_files) {
  const DwarfSections& sections = reader.info().sections;
  llvm::DWARFUnit& skeleton = reader.UnitAt(sampled.place.offset);
  llvm::DWARFUnit* full = reader.FullUnit(skeleton);
  if (full == nullptr) return {.missing_split_file = SplitFileOf(skeleton)};
  const llvm::DWARFDie root = full->getUnitDIE();
  const auto text_of = [&](dwarf::Attribute attribute) {
    const auto value = root.find(attribute);
    return value ? reader.String(*value) : "";
  };
  const auto language =
      static_cast<dwarf::SourceLanguage>(dwarf::toUnsigned(root.find(dwarf::DW_AT_language), 0));
  if (language == dwarf::DW_LANG_Mips_Assembler) return {};

  const auto unit = std::make_shared<SourceUnit>();
  unit->compiler = CompilerOf(text_of(dwarf::DW_AT_producer));
  unit->is_gcc_lto_of_cpp =
      text_of(dwarf::DW_AT_producer).starts_with("GNU GIMPLE") && dwarf::isCPlusPlus(language);
  Declarations declarations(reader, with_files, *unit);
  UnitEntries& entries = reader.EntriesOf(*full);
  FoundFunctions found;
  std::optional<LineTable> table;
  // Which lines are needed is known only from the functions, so a spare worker reads them all.
  const bool needs_all_lines =
      sampled.jobs > 1 || live.symbols().has_flow_sensitive_discriminators();
  ParallelFor(sampled.jobs, needs_all_lines ? 2 : 1, [&](size_t task, int) {
    if (task == 0) found = FindFunctions(entries, sampled.addresses, sections, live, declarations);
    if (task == 1) table.emplace(skeleton, sections, live, std::nullopt);
  });

  DecodedUnit decoded;
  decoded.is_rust = text_of(dwarf::DW_AT_producer).find("(rustc ") != std::string_view::npos;
  const bool bare = (unit->compiler.family == Compiler::Family::kClang || decoded.is_rust) &&
                    !found.has_declaration_lines;
  if (bare) {
    decoded.bare_unit = text_of(dwarf::DW_AT_name);
    AddFunctionsFromSymbols(live.symbols(), *unit, found);
    if (decoded.is_rust) NameAfterSymbols(*unit, found);
  }
  if (!table) table.emplace(skeleton, sections, live, RangesOfAll(found));
  unit->discriminators = LayoutOf(unit->compiler, *table, live.symbols());
  decoded.functions.resize(found.functions.size());
  ParallelFor(sampled.jobs, found.functions.size(), [&](size_t i, int) {
    decoded.functions[i] = WithLines(std::move(found.functions[i]), *table, unit);
    SourceFunction& function = decoded.functions[i];
    if (with_files) function.source.columns = table->ColumnsIn(function.function.ranges);
  });
  // To clang, a generated function really is at line 0. GCC has a line for every function.
  if (bare || unit->compiler.family == Compiler::Family::kGcc) {
    EstimateMissingLines(decoded.functions, *table, *unit);
  }
  return decoded;
}

}  // namespace fdo
