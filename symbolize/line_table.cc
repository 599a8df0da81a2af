#include "symbolize/line_table.h"

#include <llvm/DebugInfo/DIContext.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "symbolize/line_program.h"

namespace fdo {
namespace {

using Row = llvm::DWARFDebugLine::Row;
using Sequence = llvm::DWARFDebugLine::Sequence;

std::optional<uint64_t> TableOffsetOf(llvm::DWARFUnit& unit) {
  return llvm::dwarf::toSectionOffset(unit.getUnitDIE().find(llvm::dwarf::DW_AT_stmt_list));
}

llvm::DWARFDataExtractor LineDataOf(const llvm::DWARFUnit& unit) {
  return {unit.getLineSection().Data, unit.isLittleEndian(), unit.getAddressByteSize()};
}

ElfAddress AddressOf(const Row& row) { return row.Address.Address; }

void Extend(std::vector<SourceSpan>& spans, const SourceSpan& span) {
  if (span.range.begin >= span.range.end) return;
  if (!spans.empty() && spans.back().range.end == span.range.begin &&
      spans.back().line == span.line && spans.back().discriminator == span.discriminator &&
      spans.back().file == span.file) {
    spans.back().range.end = span.range.end;
  } else {
    spans.push_back(span);
  }
}

}  // namespace

LineTable::LineTable(llvm::DWARFUnit& unit, const DwarfSections& sections, const LiveCode& live,
                     std::optional<std::vector<AddressRange>> wanted) {
  const std::optional<uint64_t> start = TableOffsetOf(unit);
  if (!start) return;
  uint64_t offset = *start;
  const llvm::DWARFDataExtractor data = LineDataOf(unit);
  if (!HasKnownPathForms(data, offset)) {
    sections.FailDamaged(StrCat("the line table at 0x", Hex(offset), " has an impossible header"));
  }
  // LLVM also reports harmless oddities of a header, and reads on.
  if (llvm::Error error =
          table_.Prologue.parse(data, &offset, llvm::consumeError, unit.getContext(), &unit)) {
    sections.FailDamaged(llvm::toString(std::move(error)));
  }
  const llvm::DWARFDebugLine::Prologue& header = table_.Prologue;
  const llvm::StringRef whole =
      data.getData().substr(*start, header.sizeofTotalLength() + header.TotalLength);
  const std::string_view program = whole.substr(header.getLength());
  // A row takes four bytes or more, as a rule. Growing by doubling would cost more than the parse.
  table_.Rows.reserve(program.size() / 4);
  const auto is_live = [&](AddressRange range) { return live.InSection(range); };
  if (!RunLineProgram(program, sections.elf().byte_order(), is_live, table_, std::move(wanted))) {
    sections.FailDamaged(StrCat("the line table at 0x", Hex(*start), " ends early"));
  }
  sections.Release(DwarfSections::kLine, *start, *start + whole.size());
  std::ranges::sort(table_.Sequences, {}, [](const Sequence& sequence) {
    return std::pair(sequence.LowPC, sequence.FirstRowIndex);
  });
}

void LineTable::AppendSpans(AddressRange range, uint32_t declaration_line,
                            std::vector<SourceSpan>& spans) const {
  const auto& sequences = table_.Sequences;
  for (ElfAddress at = range.begin; at < range.end;) {
    const auto later = std::ranges::upper_bound(sequences, at, {}, &Sequence::LowPC);
    const Sequence* best = nullptr;
    const auto distance = [&](const Sequence& sequence) {
      return table_.Rows[sequence.FirstRowIndex].Line - declaration_line;
    };
    for (auto it = later; it != sequences.begin() && it[-1].LowPC == later[-1].LowPC; --it) {
      if (it[-1].HighPC > at && (best == nullptr || distance(it[-1]) <= distance(*best))) {
        best = &it[-1];
      }
    }
    if (best == nullptr) {
      const ElfAddress end = later == sequences.end() ? range.end : later->LowPC;
      Extend(spans, {.range = {at, std::min(end, range.end)}});
      at = end;
      continue;
    }
    const std::span<const Row> rows(&table_.Rows[best->FirstRowIndex],
                                    best->LastRowIndex - best->FirstRowIndex);
    // Of several rows at one address, the last describes the instruction.
    auto next = std::ranges::upper_bound(rows.subspan(1), at, {}, AddressOf);
    for (; next != rows.end() && at < range.end; ++next) {
      const ElfAddress end = std::clamp(AddressOf(*next), at, range.end);
      Extend(spans,
             {{at, end}, kFunctionScope, next[-1].Line, next[-1].Discriminator, next[-1].File});
      at = end;
    }
    // Only a damaged table, whose addresses run backwards, leaves a rest.
    if (const ElfAddress end = std::min(best->HighPC, range.end); at < end) {
      Extend(spans, {.range = {at, end}});
      at = end;
    }
  }
}

std::span<const Row> LineTable::RowsFrom(ElfAddress address) const {
  const auto later = std::ranges::upper_bound(table_.Sequences, address, {}, &Sequence::LowPC);
  if (later == table_.Sequences.begin()) return {};
  const std::span<const Row> rows(&table_.Rows[later[-1].FirstRowIndex],
                                  later[-1].LastRowIndex - later[-1].FirstRowIndex);
  return {std::ranges::lower_bound(rows, address, {}, AddressOf), rows.end()};
}

// A cold part that lies just before its function is in one range with it, but in another sequence.
template <class Visit>
void LineTable::ForEachRow(std::span<const AddressRange> ranges, const Visit& visit) const {
  for (const AddressRange range : ranges) {
    for (ElfAddress at = range.begin; at < range.end;) {
      const std::span<const Row> rows = RowsFrom(at);
      for (const Row& row : rows) {
        if (AddressOf(row) >= range.end) break;
        if (!row.EndSequence) visit(row);
      }
      if (rows.empty() || AddressOf(rows.back()) <= at) break;
      at = AddressOf(rows.back());
    }
  }
}

uint32_t LineTable::FirstLineAt(ElfAddress address) const {
  const std::span<const Row> rows = RowsFrom(address);
  return !rows.empty() && AddressOf(rows[0]) == address && !rows[0].EndSequence ? rows[0].Line : 0;
}

std::vector<ColumnRow> LineTable::ColumnsIn(std::span<const AddressRange> ranges) const {
  std::vector<ColumnRow> columns;
  ForEachRow(ranges,
             [&](const Row& row) { columns.push_back({AddressOf(row), row.Line, row.Column}); });
  return columns;
}

std::vector<StatementMarker> LineTable::MarkersIn(std::span<const AddressRange> ranges) const {
  std::vector<StatementMarker> markers;
  bool tracked = false;
  ForEachRow(ranges, [&](const Row& row) {
    if (row.IsStmt) markers.push_back({AddressOf(row), row.Line, row.Column, row.File});
    tracked |= !row.IsStmt;
  });
  if (!tracked) markers.clear();
  return markers;
}

// A flow-sensitive unit numbers the blocks of a line from 1 in the low byte, which is 0 where only
// a later pass added bits. An ordinary discriminator has no low byte of 0, 1 or 3.
bool LineTable::HasOrdinaryLlvmDiscriminators() const {
  bool has_any = false;
  for (const Row& row : table_.Rows) {
    const uint32_t bits = row.Discriminator;
    if (bits == 0 || (bits & 7) == 7) continue;  // The latter hold pseudo probes.
    if (const uint32_t low = bits & 0xff; low <= 1 || low == 3) return false;
    has_any = true;
  }
  return has_any;
}

const std::string& FileNames::PathOf(llvm::DWARFUnit& unit, uint64_t file) {
  const auto [path, is_new] = paths_.try_emplace({&unit, file});
  if (is_new) path->second = ReadPath(unit, file);
  return path->second;
}

std::string FileNames::ReadPath(llvm::DWARFUnit& unit, uint64_t file) {
  llvm::DWARFUnit* owner = unit.isDWOUnit() ? unit.getLinkedUnit() : &unit;
  if (owner == nullptr) return "";
  const auto [prologue, is_new] = prologues_.try_emplace(owner);
  if (std::optional<uint64_t> offset = TableOffsetOf(*owner);
      is_new && offset && HasKnownPathForms(LineDataOf(*owner), *offset)) {
    llvm::consumeError(prologue->second.parse(LineDataOf(*owner), &*offset, llvm::consumeError,
                                              owner->getContext(), owner));
  }
  const auto directory = owner->getUnitDIE().find(llvm::dwarf::DW_AT_comp_dir);
  std::string path;
  if (prologue->second.getVersion() != 0) {
    prologue->second.getFileNameByIndex(
        file, directory ? reader_.String(*directory) : "",
        llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, path);
  }
  return path;
}

}  // namespace fdo
