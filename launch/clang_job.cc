// clang compiles a file once. It prints the module as soon as that has its pseudo probes, and then
// waits for its profile, which is a pipe. So the profile can be made for just those graphs.

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <functional>

#include "base/byte_cursor.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "formats/llvm_sample_writer.h"
#include "formats/packed.h"
#include "launch/elf_sections.h"
#include "launch/ir_shape.h"
#include "launch/job.h"
#include "launch/late_file.h"
#include "model/summary.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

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
    if (!compilation_.command.has_debug_info()) flags_.emplace_back("-gline-tables-only");
    if (!job.profile.graphs.empty()) flags_.push_back("-fprofile-sample-use=" + counts_path_);
  }

  int Run() {
    // clang renames static functions, which keeps the probes of namesakes apart. An alias or
    // assembly may need the name as it was.
    Finished attempt = Attempt();
    if (record_ ? module_.asm_names_a_static : attempt.status != 0) {
      flags_.emplace_back("-fno-unique-internal-linkage-names");
      attempt = Attempt();
    }
    const int status = job_.Settle(flags_, attempt);
    if (status != 0 || job_.is_plain || !job_.makes_object()) return status;
    if (!record_) return job_.CompilePlainly({1, "it gave no graphs"});
    const std::string bytes = SerializeUnitRecord(*record_);
    if (compilation_.command.has_lto()) {
      const Finished added = AddToBitcode(bytes);
      if (added.status != 0) return job_.CompilePlainly(added);
    }
    AddDebugSections(compilation_.output, {{std::string(kRecordSection), bytes}});
    return 0;
  }

 private:
  Finished Attempt() {
    record_.reset();
    std::filesystem::remove_all(dumps_);
    const Words printing = {"-mllvm", "-print-after=pseudo-probe", "-mllvm",
                            "-ir-dump-directory=" + dumps_};
    LateFile counts(counts_path_, [&] {
      ReadGraphs();
      return ProbeCounts();
    });
    Finished finished = RunQuietly(compilation_.With(flags_ + printing));
    counts.Finish();
    if (!record_ && finished.status == 0) ReadGraphs();
    return finished;
  }

  void ReadGraphs() {
    std::error_code no_dump;
    for (const auto& dump : std::filesystem::directory_iterator(dumps_, no_dump)) {
      if (!dump.path().native().ends_with("SampleProfileProbePass-after.ll")) continue;
      module_ = ShapeOfIr(MappedFile(dump.path()).bytes(), job_.unit);
      record_ = job_.Count(module_.functions);
      for (size_t i = 0; i < module_.symbols.size(); ++i)
        record_->functions[i].symbol = module_.symbols[i];
    }
  }

  std::string ProbeCounts() const {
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
    return WithSummary(SerializeLlvmBinary(profile, {.format = LlvmFormat::kExtBinary}),
                       SummaryOf(job_.profile));
  }

  // Bitcode has no sections, so the record is linked in as assembly.
  Finished AddToBitcode(std::string_view record) const {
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
    Finished assembled = RunOnIr(path + ".ll", {"-fno-lto", "-o", path});
    if (assembled.status != 0) return assembled;
    const Words linking = {"-w", "-Xclang", "-mlink-bitcode-file", "-Xclang", path};
    // A fat object has its bitcode in a section.
    if (LooksLikeElf(MappedFile(compilation_.output).bytes()))
      return RunQuietly(compilation_.With(flags_ + linking));
    const std::string bitcode = job_.scratch / "module";
    std::filesystem::copy_file(compilation_.output, bitcode);
    return RunOnIr(bitcode, linking + Words{"-o", compilation_.output});
  }

  // Only writes the module again, for the user's target and kind of LTO.
  Finished RunOnIr(const std::string& input, const Words& more) const {
    constexpr std::array kOfBitcode = {"--target=",
                                       "-target",
                                       "-m32",
                                       "-mx32",
                                       "-O",
                                       "-flto",
                                       "-funified-lto",
                                       "-fsplit-lto-unit",
                                       "-fthin-link-bitcode="};
    Words words = {compilation_.command.compiler};
    for (const CompilerCommand::Argument& argument : compilation_.command.arguments) {
      const std::string& word = argument.words[0];
      const auto starts = [&](std::string_view start) { return word.starts_with(start); };
      if (std::ranges::any_of(kOfBitcode, starts)) words = words + argument.words;
    }
    return RunQuietly(words + more +
                      Words{"-w", "-Qunused-arguments", "-c", "-emit-llvm", "-Xclang",
                            "-disable-llvm-passes", "-x", "ir", input});
  }

  CompileJob& job_;
  const Compilation& compilation_;
  std::string dumps_ = job_.scratch / "dumps";
  std::string counts_path_ = job_.scratch / "counts";
  // Within one section, clang writes the probes of functions in another order each time.
  Words flags_ = {"-fpseudo-probe-for-profiling", "-ffunction-sections",
                  "-fno-discard-value-names"};
  ShapedModule module_;
  std::optional<UnitRecord> record_;
};

}  // namespace

int CompileWithClang(CompileJob& job) { return ClangJob(job).Run(); }

}  // namespace fdo
