// GCC compiles a file with hot code twice. The first run, the survey, stops soon after it has
// written today's graphs. The second gets counters that were made for just those graphs. Any other
// file is compiled once, and gives its graphs on the way.

#include <elf.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <filesystem>

#include "base/mapped_file.h"
#include "base/output_file.h"
#include "gcc/counters/estimates.h"
#include "gcc/counters/object_graphs.h"
#include "launch/elf_sections.h"
#include "launch/gimple_shape.h"
#include "launch/job.h"
#include "rebase/unit_counts.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// Whether GCC only says that some functions' counters do not fit. Its other lines with a place are
// for context, and have nothing after it.
bool HasOnlyMismatches(std::string_view messages) {
  const llvm::Regex has_place("^[^ ].*:[0-9]+: |^cc1");
  return std::ranges::all_of(Split(messages, '\n'), [&](std::string_view line) {
    return !has_place.match(line) || line.find("coverage-mismatch") != line.npos;
  });
}

ValueEstimates ValuesOf(const GraphCounts& counts) {
  ValueEstimates values;
  for (const auto& [key, count] : counts.values) {
    const auto [block, place, value] = key;
    values[{block, place}][value] = static_cast<double>(count);
  }
  return values;
}

void NoteUsualValues(const ValueEstimates& values, std::vector<GimpleBlock>& blocks) {
  for (const auto& [key, seen] : values) {
    for (uint32_t place = 0; GimpleStatement& statement : blocks[key.first].statements) {
      if (statement.site.has_counters() && place++ == key.second)
        statement.site.usual = UsualValue(seen, statement.site);
    }
  }
}

class GccJob {
 public:
  explicit GccJob(CompileJob& job) : job_(job), compilation_(job.compilation) {}

  int Run() {
    const CompilerCommand& command = compilation_.command;
    const Words recordable = CommonFlags() + GccDebugFlags(command);
    const bool expects_counts =
        !job_.profile.graphs.empty() && !IsColdUnit(job_.profile.graphs, job_.unit);
    if (!expects_counts) {
      const Words flags = recordable + GraphFlags();
      const Finished attempt = RunQuietly(compilation_.With(flags));
      if (attempt.status == 0) ReadGraphs();
      if (!HasCountsOfItsOwn()) return Finish(flags, attempt, /*has_counts=*/false);
    }
    // Statement markers need no debug info, and -flto puts off all but the early passes.
    const Finished survey = RunQuietly(compilation_.Apart(
        job_.scratch / "survey",
        CommonFlags() + UseFlags() + GraphFlags() +
            Words{"-w", "-g0", "-gstatement-frontiers", "-ginline-points", "-flto",
                  "-fno-fat-lto-objects", "-flto-compression-level=0"}));
    if (survey.status != 0) return job_.CompilePlainly(survey);
    ReadGraphs();
    const bool has_counts = !record_->applied.empty();
    if (has_counts) WriteCounters();
    const Words flags = has_counts ? recordable + UseFlags() : recordable;
    return Finish(flags, RunQuietly(compilation_.With(flags)), has_counts);
  }

 private:
  // GCC knows a static function by the name of its side files, so both runs are told that. With the
  // directory as a prefix to drop, the name of the counters is short wherever the object is.
  Words CommonFlags() const {
    const std::string& stem = compilation_.side_stem;
    const std::string suffix = fs::path(compilation_.source).extension();
    const std::string directory = stem.substr(0, stem.size() - BaseName(stem).size());
    Words flags = {
        "-dumpdir", directory, "-dumpbase", StrCat(BaseName(stem), suffix), "-dumpbase-ext", suffix,
        "-fbranch-probabilities", "-fprofile-values", "-fprofile-correction",
        "-fprofile-dir=" + job_.scratch / "counters", "-Wno-missing-profile",
        // The debug info would name the temporary directory.
        "-gno-record-gcc-switches",
        // These would merge the code of different statements, or split that of one function.
        "-fno-crossjumping", "-fno-tree-tail-merge", "-fno-ipa-icf", "-fno-partial-inlining"};
    if (!stem.starts_with('/')) {
      flags.push_back(StrCat("-fprofile-prefix-path=", WorkingDirectory(), '/', directory));
    }
    return flags;
  }

  std::string CountersPath() const {
    const std::string& stem = compilation_.side_stem;
    return job_.scratch /
           StrCat("counters/", stem.starts_with('/') ? stem : BaseName(stem), ".gcda");
  }

  // Code with no count may only have been missed, so it is optimized as if there were no profile.
  static Words UseFlags() {
    return {"-fprofile-use", "-fprofile-partial-training", "-Wno-error=coverage-mismatch"};
  }

  Words GraphFlags() const {
    return {"-ftest-coverage", "-fprofile-note=" + job_.scratch / "notes",
            "-fdump-ipa-profile-details-blocks-lineno-asmname=" + job_.scratch / "dump"};
  }

  // It takes the files away, as GCC would add to the dump. A file with no function has none.
  void ReadGraphs() {
    const auto take = [&](const std::string& name) {
      const std::string path = job_.scratch / name;
      if (!IsRegularFile(path)) WriteOutput(path, "");
      MappedFile file(path);
      fs::remove(path);
      return file;
    };
    const MappedFile dump = take("dump");
    const ObjectGraphs object =
        ReadObjectGraphs(take("notes").bytes(), dump.bytes(), compilation_.source);
    notes_ = object.notes;
    functions_.clear();
    std::vector<std::vector<GimpleBlock>> blocks;
    std::map<std::string, Name> paths = {{"", Name()}};
    for (const NotesFunction& notes : notes_.functions) {
      blocks.push_back(object.block_readers[blocks.size()]());
      FunctionGraph& graph = functions_.emplace_back(ShapeOfGimple(notes, blocks.back())).graph;
      const auto [path, is_new] = paths.try_emplace(notes.file);
      if (is_new) path->second = compilation_.command.InDebugInfo(notes.file);
      graph.file = path->second;
      if (notes.id != ExternalId(notes.name)) graph.unit = job_.unit;
      for (GimpleBlock& block : blocks.back()) {
        for (GimpleStatement& statement : block.statements) {
          statement = {statement.kind, statement.line, statement.column, Name(statement.callee), {},
                       statement.site};
        }
      }
    }
    record_ = job_.Count(functions_);
    record_->gcc_version = notes_.header.version | 1;
    for (size_t i = 0; i < blocks.size(); ++i) {
      const NotesFunction& notes = notes_.functions[i];
      NoteUsualValues(ValuesOf(functions_[i].counts), blocks[i]);
      record_->functions[i] = {functions_[i].graph, notes.line, notes.column, std::move(blocks[i])};
    }
  }

  // Not just for its copies of inline functions, which the linker has from a file with hot code.
  bool HasCountsOfItsOwn() const {
    return std::ranges::any_of(functions_, [&](const CurrentFunction& function) {
      return !function.counts.edges.empty() && function.graph.file == job_.unit;
    });
  }

  void WriteCounters() const {
    std::unordered_map<Name, uint32_t> ids;
    for (const NotesFunction& notes : notes_.functions) ids[notes.name] = notes.id;
    std::vector<FunctionCounters> counters(functions_.size());
    for (size_t i = 0; i < counters.size(); ++i) {
      const GraphCounts& counts = functions_[i].counts;
      if (counts.edges.empty()) continue;
      FunctionEstimate estimate{
          {counts.edges.begin(), counts.edges.end()}, {}, ValuesOf(counts), counts.first_call};
      const Shape& shape = functions_[i].graph.shape;
      for (const auto& [key, count] : counts.targets) {
        const ShapeCall& call = shape.calls[key.first];
        const uint32_t place = &call - shape.CallsIn(call.block).data();
        const uint32_t id = ids.try_emplace(key.second, ExternalId(key.second)).first->second;
        estimate.targets[{call.block, place}][id] = static_cast<double>(count);
      }
      counters[i] = ToCounters(estimate, notes_.functions[i], record_->functions[i].blocks,
                               job_.profile.scale);
    }
    fs::create_directories(fs::path(CountersPath()).parent_path());
    WriteOutput(CountersPath(), SerializeGcda(notes_, counters, job_.profile.largest_count));
  }

  int Finish(const Words& flags, const Finished& attempt, bool has_counts) {
    // The survey's -flto can change what GCC inlines early.
    const bool has_mismatch = attempt.messages.find("coverage-mismatch") != std::string::npos;
    const bool is_settled =
        has_mismatch && attempt.status == 0 && HasOnlyMismatches(attempt.messages);
    const int status = is_settled ? 0 : job_.Settle(flags, attempt);
    if (status != 0 || job_.is_plain || !job_.makes_object()) return status;
    if (!record_) ReadGraphs();
    if (has_mismatch) {
      job_.diagnostics.Warn(compilation_.source,
                            ": GCC gave some functions other graphs the second time, so it "
                            "optimized those as without a profile");
    }
    if (!has_counts) record_->applied.clear();
    const std::string bytes = SerializeUnitRecord(*record_);
    std::vector<NewSection> sections = {{std::string(kRecordSection), bytes}};
    if (compilation_.command.has_lto()) {
      // GCC's link step takes the prefix off, and hands the section on in an object with no code.
      sections.push_back(
          {StrCat(".gnu.debuglto_", kRecordSection), bytes, SHF_EXCLUDE | SHF_GNU_RETAIN});
    }
    AddDebugSections(compilation_.output, sections);
    return 0;
  }

  CompileJob& job_;
  const Compilation& compilation_;
  Notes notes_;
  std::vector<CurrentFunction> functions_;
  std::optional<UnitRecord> record_;
};

}  // namespace

Words GccDebugFlags(const CompilerCommand& command) {
  if (command.has_debug_info()) return {"-g"};
  return {"-g", "-fno-var-tracking", "-fno-var-tracking-assignments"};
}

int CompileWithGcc(CompileJob& job) { return GccJob(job).Run(); }

}  // namespace fdo
