#include "formats/unit_record.h"

#include <cmath>
#include <utility>

#include "base/error.h"
#include "formats/packed.h"

namespace fdo {
namespace {

constexpr std::string_view kRecordMagic = "FDO1";
constexpr float kProbabilitySteps = 200;

void WriteSite(const ValueSite& site, PackedWriter& out) {
  out.Number(static_cast<uint8_t>(site.kind));
  if (!site.has_counters()) return;
  out.Number(site.divisor);
  out.Number(site.usual ? uint64_t{*site.usual} + 1 : 0);
}

ValueSite ReadSite(PackedReader& in) {
  ValueSite site{static_cast<ValueSite::Kind>(in.Below(4))};
  if (!site.has_counters()) return site;
  site.divisor = in.Small();
  if (const uint32_t usual = in.Small()) site.usual = usual - 1;
  return site;
}

void WriteBlocks(const RecordedFunction& function, PackedWriter& out) {
  out.Number(function.line);
  out.Number(function.column);
  uint32_t line = function.line;
  for (const GimpleBlock& block : function.blocks) {
    out.Number(block.statements.size());
    for (const GimpleStatement& statement : block.statements) {
      out.Number(static_cast<uint8_t>(statement.kind));
      out.Number(statement.line ^ std::exchange(line, statement.line));
      out.Number(statement.column);
      if (statement.kind == GimpleStatement::Kind::kCall) out.Write(statement.callee);
      if (statement.kind != GimpleStatement::Kind::kMarker) WriteSite(statement.site, out);
    }
    out.Number(block.successors.size());
    for (const GimpleEdge& edge : block.successors) {
      out.Number(edge.to);
      out.Number(std::lround(edge.probability * kProbabilitySteps));
      out.Number(edge.is_abnormal ? 1 : 0);
    }
  }
}

void ReadBlocks(PackedReader& in, RecordedFunction& function) {
  uint32_t line = function.line = in.Small();
  function.column = in.Small();
  function.blocks.resize(function.graph.shape.blocks.size());
  for (GimpleBlock& block : function.blocks) {
    block.statements.resize(in.Length());
    for (GimpleStatement& statement : block.statements) {
      statement.kind = static_cast<GimpleStatement::Kind>(in.Below(4));
      statement.line = line ^= in.Small();
      statement.column = in.Small();
      if (statement.kind == GimpleStatement::Kind::kCall) statement.callee = in.ReadName();
      if (statement.kind != GimpleStatement::Kind::kMarker) statement.site = ReadSite(in);
    }
    block.successors.resize(in.Length());
    for (GimpleEdge& edge : block.successors) {
      edge.to = in.Below(function.blocks.size());
      edge.probability = static_cast<float>(in.Small()) / kProbabilitySteps;
      edge.is_abnormal = in.Below(2) != 0;
    }
  }
}

}  // namespace

// A link reads only the first of the two frames.
std::string SerializeUnitRecord(const UnitRecord& record) {
  PackedWriter head;
  head.Write(record.unit);
  head.Number(record.gcc_version);
  head.Number(record.profile_digest);
  head.Number(record.applied.size());
  for (const auto& [index, weight] : record.applied) {
    head.Number(index);
    head.Number(weight);
  }
  PackedWriter functions;
  functions.Number(record.functions.size());
  for (const RecordedFunction& function : record.functions) {
    functions.Write(function.graph);
    functions.Write(function.symbol);
    if (record.gcc_version != 0) WriteBlocks(function, functions);
  }
  std::string bytes(kRecordMagic);
  head.AppendTo(bytes);
  functions.AppendTo(bytes);
  return bytes;
}

std::vector<UnitRecord> ParseUnitRecords(std::string_view section, std::string_view path,
                                         bool with_functions) {
  std::vector<UnitRecord> records;
  for (ByteCursor in(section, path); !in.at_end();) {
    if (in.Bytes(kRecordMagic.size()) != kRecordMagic) {
      Fail(path, ": its section ", kRecordSection,
           " is damaged or from a later fdo_cc; update fdo-tools, or build it again");
    }
    PackedReader head(in, path);
    UnitRecord& record =
        records.emplace_back(UnitRecord{head.ReadName(), head.Small(), head.Small()});
    for (size_t left = head.Length(); left > 0; --left) {
      const uint32_t index = head.Small();
      record.applied[index] = head.Number();
    }
    if (!with_functions) {
      in.Skip(in.Uleb128());
      continue;
    }
    PackedReader functions(in, path);
    for (size_t left = functions.Length(); left > 0; --left) {
      record.functions.push_back({.graph = functions.ReadGraph(), .symbol = functions.ReadName()});
      if (record.gcc_version != 0) ReadBlocks(functions, record.functions.back());
    }
  }
  return records;
}

}  // namespace fdo
