// clang first surveys a file: it stops after the front end, and then only numbers the blocks. The
// compilation proper gets a profile of pseudo probes that was made for just those graphs.

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/byte_cursor.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "formats/llvm_sample_writer.h"
#include "formats/packed.h"
#include "launch/elf_sections.h"
#include "launch/ir_shape.h"
#include "launch/job.h"
#include "model/summary.h"

namespace fdo {
namespace {

constexpr const char* kProbesFlag = "-fpseudo-probe-for-profiling";

FunctionProfile ProbeCountsOf(const Shape& shape, const GraphCounts& counts, double scale,
                              const std::function<Name(Name)>& symbol_of) {
  const auto scaled = [&](Count count) {
    return static_cast<Count>(std::ceil(static_cast<double>(count) * scale));
  };
  const std::vector<Count> blocks = BlockCounts(shape, counts);
  FunctionProfile function{.head = scaled(blocks[0]), .checksum = shape.checksum};
  for (uint32_t i = 0; i < blocks.size(); ++i) {
    if (shape.blocks[i].probe == 0) continue;
    AddTo(function.total, function.body[{shape.blocks[i].probe}].count = scaled(blocks[i]));
    for (const ShapeCall& call : shape.CallsIn(i)) {
      if (call.probe == 0) continue;
      LocationCounts& location = function.body[{call.probe}];
      AddTo(function.total, location.count = scaled(blocks[i]));
      if (!call.callee.empty()) location.call_targets[symbol_of(call.callee)] = location.count;
    }
  }
  for (const auto& [key, count] : counts.targets) {
    function.body[{shape.calls[key.first].probe}].call_targets[symbol_of(key.second)] =
        scaled(count);
  }
  return function;
}

// The body of extbinary's section for what is hot in the whole program.
std::string SummaryOf(const LaunchProfile& profile) {
  ProfileSummary summary;
  for (const auto& [graph, counts] : profile.graphs.functions) {
    const FunctionProfile function =
        ProbeCountsOf(graph.shape, counts, profile.scale, std::identity());
    AddTo(summary.total, function.total);
    summary.max_head = std::max(summary.max_head, function.head);
    summary.locations += function.body.size();
    for (const auto& [location, one] : function.body) {
      summary.max_count = std::max(summary.max_count, one.count);
      ++summary.locations_by_count[one.count];
    }
  }
  std::string bytes;
  for (const uint64_t number :
       {summary.total, summary.max_count, summary.max_head, summary.locations,
        uint64_t{profile.graphs.functions.size()}, uint64_t{kStandardCutoffs.size()}}) {
    AppendUleb128(bytes, number);
  }
  for (const uint32_t cutoff : kStandardCutoffs) {
    const CountThreshold threshold = summary.Threshold(cutoff);
    for (const uint64_t number : {uint64_t{cutoff}, threshold.min_count, threshold.locations}) {
      AppendUleb128(bytes, number);
    }
  }
  return bytes;
}

// LLVM would judge what is hot by this file's functions alone, and refuses to link modules whose
// summaries differ. The table of sections starts with the summary's type, flags, offset and size.
std::string WithSummary(std::string extbinary, std::string_view summary) {
  ByteCursor in(extbinary, "LLVM's profile");
  in.Uleb128();
  in.Uleb128();
  in.Skip(3 * sizeof(uint64_t));
  std::string place;
  AppendInteger(place, uint64_t{extbinary.size()});
  AppendInteger(place, uint64_t{summary.size()});
  return extbinary.replace(in.offset(), place.size(), place).append(summary);
}

class ClangJob {
 public:
  explicit ClangJob(CompileJob& job) : job_(job), compilation_(job.compilation) {
    for (const CompilerCommand::Argument& argument : compilation_.command.arguments) {
      const std::string& word = argument.words[0];
      if (word.starts_with("--target=") || word == "-target" || word == "-m32" || word == "-mx32") {
        on_ir_ = on_ir_ + argument.words;
      }
    }
  }

  int Run() {
    // clang renames static functions, which keeps the probes of namesakes apart.
    Finished survey = Survey();
    if (survey.status != 0 || module_.asm_names_a_static) {
      flags_.emplace_back("-fno-unique-internal-linkage-names");
      survey = Survey();
    }
    if (survey.status != 0) return job_.CompilePlainly(survey);
    UnitRecord record = job_.Count(module_.functions);
    for (size_t i = 0; i < module_.symbols.size(); ++i)
      record.functions[i].symbol = module_.symbols[i];
    const std::string bytes = SerializeUnitRecord(record);
    const CompilerCommand& command = compilation_.command;
    // Within one section, clang writes the probes of functions in another order each time.
    Words flags = flags_ + Words{"-ffunction-sections"};
    if (!command.has_debug_info()) flags.emplace_back("-gline-tables-only");
    if (!record.applied.empty()) flags = flags + WriteProbeCounts();
    if (command.has_lto()) flags = flags + WriteRecordModule(bytes);
    const int status = job_.Settle(flags, RunQuietly(compilation_.With(flags)));
    if (status != 0 || job_.is_plain || !job_.makes_object() || command.has_lto()) return status;
    AddDebugSections(compilation_.output, {{std::string(kRecordSection), bytes}});
    return 0;
  }

 private:
  Finished Survey() {
    const std::string text = job_.scratch / "survey.s";
    const std::string numbered = job_.scratch / "numbered.ll";
    Finished finished = RunQuietly(compilation_.Apart(
        job_.scratch / "survey",
        flags_ + Words{"-w", "-gline-tables-only", "-fno-lto", "-fno-discard-value-names",
                       "-emit-llvm", "-Xclang", "-disable-llvm-passes"}));
    if (finished.status != 0) return finished;
    // Even -O0 would inline such functions, and take their graphs away.
    constexpr std::string_view kAttribute = " alwaysinline";
    std::string module(MappedFile(text).bytes());
    for (size_t at = module.find("\nattributes #");
         (at = module.find(kAttribute, at)) != module.npos;) {
      module.replace(at, kAttribute.size(), " inlinehint  ");
    }
    WriteOutput(text, module);
    finished = RunQuietly(
        on_ir_ + Words{"-fno-discard-value-names", kProbesFlag, "-S", text, "-o", numbered});
    if (finished.status == 0) module_ = ShapeOfIr(MappedFile(numbered).bytes(), job_.unit);
    return finished;
  }

  Words WriteProbeCounts() const {
    std::unordered_map<Name, Name> symbols;
    for (size_t i = 0; i < module_.symbols.size(); ++i)
      symbols[module_.functions[i].graph.name] = module_.symbols[i];
    const auto symbol_of = [&](Name name) { return symbols.contains(name) ? symbols[name] : name; };
    SourceProfile profile{.traits = {.probe_based = true}};
    for (const auto& [graph, guesses, counts] : module_.functions) {
      if (counts.edges.empty()) continue;
      profile.functions[{symbol_of(graph.name)}] =
          ProbeCountsOf(graph.shape, counts, job_.profile.scale, symbol_of);
    }
    const std::string path = job_.scratch / "counts";
    WriteOutput(path, WithSummary(SerializeLlvmBinary(profile, {.format = LlvmFormat::kExtBinary}),
                                  SummaryOf(job_.profile)));
    return {"-fprofile-sample-use=" + path};
  }

  // Bitcode has no sections, so the record goes in as assembly.
  Words WriteRecordModule(std::string_view record) const {
    std::string text =
        StrCat("module asm \".pushsection ", kRecordSection, ",\\22\\22,%progbits\"\n");
    constexpr size_t kBytesInLine = 64;
    for (size_t at = 0; at < record.size(); at += kBytesInLine) {
      text += "module asm \".ascii \\22";
      for (const char byte : record.substr(at, kBytesInLine))
        StrAppend(text, "\\5Cx", HexBytes({&byte, 1}));
      text += "\\22\"\n";
    }
    const std::string path = job_.scratch / "record";
    WriteOutput(path + ".ll", text + "module asm \".popsection\"\n");
    Show(RunQuietly(on_ir_ + Words{"-c", path + ".ll", "-o", path}));
    return {"-Xclang", "-mlink-bitcode-file", "-Xclang", path};
  }

  CompileJob& job_;
  const Compilation& compilation_;
  Words flags_ = {kProbesFlag};
  Words on_ir_ = {compilation_.command.compiler, "-w", "-O0", "-emit-llvm", "-x", "ir"};
  ShapedModule module_;
};

}  // namespace

int CompileWithClang(CompileJob& job) { return ClangJob(job).Run(); }

}  // namespace fdo
