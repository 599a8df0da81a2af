#include "convert/to_graphs.h"

#include <algorithm>
#include <unordered_map>

#include "base/parallel.h"
#include "code/flow_solver.h"
#include "context/probe_counts.h"
#include "convert/to_gcda.h"
#include "formats/unit_record.h"
#include "model/merge.h"
#include "model/values.h"

namespace fdo {
namespace {

// Collects one binary's counts, under paths that do not depend on where it was built.
class GraphCollector {
 public:
  GraphCollector(const Binary& binary, bool of_gcc, GraphProfile& profile)
      : records_(ParseUnitRecords(binary.SectionBytes(kRecordSection), binary.path(), true)),
        program_(ProgramName(binary.path())),
        profile_(profile) {
    std::erase_if(records_,
                  [&](const UnitRecord& one) { return (one.gcc_version != 0) != of_gcc; });
    if (!records_.empty()) top_ = records_[0].unit;
    for (const UnitRecord& record : records_) {
      const std::string_view unit = record.unit;
      top_ = top_.substr(0, std::ranges::mismatch(top_, unit).in1 - top_.begin());
      top_ = top_.substr(0, top_.rfind('/') + 1);
    }
    for (const UnitRecord& record : records_) {
      profile_.units.try_emplace(Relative(record.unit));
      for (const RecordedFunction& one : record.functions)
        profile_.known.insert(KnownHash(one.graph));
    }
  }

  const std::vector<UnitRecord>& records() const { return records_; }

  // The copies of an inline function all have its counts, which are to be added once.
  void Add(const UnitRecord& record, FunctionGraph graph, const GraphCounts& counts) {
    if (std::ranges::all_of(counts.edges, [](Count count) { return count == 0; })) return;
    profile_.units[Relative(record.unit)] = true;
    graph.file = Relative(graph.file);
    graph.unit = Relative(graph.unit);
    graph.program = program_;
    if (added_.emplace(graph.name, graph.unit, graph.shape.edges.size()).second) {
      profile_.functions[std::move(graph)].Add(counts);
    }
  }

 private:
  // Of a header from elsewhere, the last directory is enough.
  Name Relative(std::string_view path) const {
    if (path.starts_with(top_)) return path.substr(top_.size());
    return path.substr(path.substr(0, path.size() - BaseName(path).size() - 1).rfind('/') + 1);
  }

  std::vector<UnitRecord> records_;
  Name program_;
  GraphProfile& profile_;
  std::string_view top_;  // The directory that holds all units.
  std::set<std::tuple<Name, Name, size_t>> added_;
};

// GCC's own ids and checksums depend on paths, so the records have none. These only tell apart.
ObjectGraphs NotesOf(const UnitRecord& record) {
  ObjectGraphs object{record.unit};
  object.notes.header.version = record.gcc_version;
  for (const auto& [graph, line, column, blocks, symbol] : record.functions) {
    NotesFunction& function = object.notes.functions.emplace_back(
        NotesFunction{.id = StableHash(StrCat(graph.name.str(), ' ', graph.unit.str())),
                      .name = graph.name,
                      .file = graph.file,
                      .line = line,
                      .column = column,
                      .blocks = static_cast<uint32_t>(blocks.size())});
    for (const auto& [from, to, kind] : graph.shape.edges) {
      function.arcs.push_back({.from = from, .to = to, .is_fake = kind == ShapeEdge::Kind::kFake});
      function.graph_checksum = (function.graph_checksum * 31 + from) * 31 + to;
    }
    object.block_readers.emplace_back([&recorded = blocks] { return recorded; });
  }
  return object;
}

// A committed profile should hold no more of a program's data than a compiler can use.
void AddCommonValues(const FunctionEstimate& estimate, GraphCounts& counts) {
  constexpr double kLeastShare = 0.1;
  for (const auto& [statement, values] : estimate.values) {
    const double least = kLeastShare * SumOfValues(values);
    for (const auto& [value, count] : values) {
      const uint32_t kept = count < least ? LumpOf(value) : value;
      AddTo(counts.values[{statement.first, statement.second, kept}],
            static_cast<Count>(std::min(count * kGraphScale, 0x1p62)));
    }
  }
}

// Fits the edges to the counts of the blocks. An optimizer may have dropped a block's probe.
GraphCounts CountsOfProbes(const Shape& shape, const FunctionProfile& probes,
                           const std::unordered_map<Name, Name>& names) {
  FlowNetwork network;
  network.nodes.resize(shape.blocks.size());
  network.nodes[0].is_source = network.nodes[1].is_sink = true;
  for (size_t i = 0; i < shape.blocks.size(); ++i) {
    const auto* probe = probes.body.find({shape.blocks[i].probe});
    if (probe == probes.body.end()) continue;
    network.nodes[i].measured = {static_cast<double>(probe->second.count) * kGraphScale, 1};
  }
  for (const ShapeEdge& edge : shape.edges) network.edges.push_back({edge.from, edge.to, {}});
  GraphCounts counts{SolveFlow(network).edges};
  for (uint32_t i = 0; i < shape.calls.size(); ++i) {
    const auto* probe = probes.body.find({shape.calls[i].probe});
    if (probe == probes.body.end() || !shape.calls[i].callee.empty()) continue;
    for (const auto& [target, count] : probe->second.call_targets) {
      const auto name = names.find(target);
      AddTo(counts.targets[{i, name == names.end() ? target : name->second}],
            SaturatingMultiply(count, kGraphScale));
    }
  }
  return counts;
}

// An indirect call that an earlier profile had inlined has no branch, so its callee's entries
// count.
void CountInlinedTargets(FunctionProfile& function) {
  for (auto& [call, callee] : function.inlinees) {
    if (const auto* entry = callee.body.find({kEntryProbe}); entry != callee.body.end()) {
      AddTo(function.body[call.location].call_targets[call.callee], entry->second.count);
    }
    CountInlinedTargets(callee);
  }
}

}  // namespace

bool HasGraphs(const Binary& binary) { return !binary.SectionBytes(kRecordSection).empty(); }

GraphProfile CountGccGraphs(std::span<const SampledBinary> sampled, int jobs,
                            Diagnostics& diagnostics) {
  GraphProfile profile;
  for (const SampledBinary& one : sampled) {
    GraphCollector collector(*one.binary, /*of_gcc=*/true, profile);
    if (collector.records().empty()) continue;
    std::vector<ObjectGraphs> objects;
    std::unordered_map<uint32_t, Name> names;
    for (const UnitRecord& record : collector.records()) {
      for (const NotesFunction& function : objects.emplace_back(NotesOf(record)).notes.functions) {
        names[function.id] = function.name;
      }
    }
    const NotesIndex notes(std::move(objects));
    const Estimates estimates = EstimateCounts(one, notes, jobs, diagnostics);
    diagnostics.Note(one.binary->path(), ": ", Percent(estimates.conserved, estimates.executed),
                     " of the samples with debug info reached fdo_cc's graphs");
    if (estimates.conserved < estimates.executed / 2) {
      diagnostics.Warn(one.binary->path(),
                       ": fdo_cc will get no counts for most of its work; compile all of its hot "
                       "code through fdo_cc");
    }
    for (const auto& [id, estimate] : estimates.functions) {
      const UnitRecord& record = collector.records()[id.file];
      const RecordedFunction& function = record.functions[id.function];
      const FunctionCounters counters =
          ToCounters(estimate, notes[id], function.blocks, kGraphScale);
      GraphCounts counts{.edges = counters.arcs, .first_call = estimate.first_call};
      auto counted = counters.indirect_calls.begin();
      const std::vector<ShapeCall>& calls = function.graph.shape.calls;
      for (uint32_t i = 0; i < calls.size() && counted != counters.indirect_calls.end(); ++i) {
        if (!calls[i].callee.empty()) continue;
        for (const auto& [target, count] : counted++->counts)
          counts.targets[{i, names[target]}] += count;
      }
      AddCommonValues(estimate, counts);
      collector.Add(record, function.graph, counts);
    }
  }
  diagnostics.EndPhase("count the graphs");
  return profile;
}

GraphProfile CountClangGraphs(std::span<const SampledBinary> sampled, int jobs) {
  GraphProfile profile;
  for (const SampledBinary& one : sampled) {
    GraphCollector collector(*one.binary, /*of_gcc=*/false, profile);
    if (collector.records().empty()) continue;
    SourceProfile nested;
    AddProbeCounts(one.code, PseudoProbes(*one.binary, one.code.Extent()), one.counts, nested);
    for (auto& [context, function] : nested.functions) CountInlinedTargets(function);
    const SourceProfile flat = BySourceFunction(nested);
    std::unordered_map<Name, Name> names;
    for (const UnitRecord& record : collector.records()) {
      for (const RecordedFunction& function : record.functions)
        names[function.symbol] = function.graph.name;
    }
    for (const UnitRecord& record : collector.records()) {
      std::vector<GraphCounts> counts(record.functions.size());
      ParallelFor(jobs, counts.size(), [&](size_t i, int) {
        const FunctionGraph& graph = record.functions[i].graph;
        const auto found = flat.functions.find({record.functions[i].symbol});
        if (found == flat.functions.end() || found->second.checksum != graph.shape.checksum) return;
        counts[i] = CountsOfProbes(graph.shape, found->second, names);
      });
      for (size_t i = 0; i < counts.size(); ++i)
        collector.Add(record, record.functions[i].graph, counts[i]);
    }
  }
  return profile;
}

}  // namespace fdo
