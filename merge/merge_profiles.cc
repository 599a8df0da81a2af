#include "merge/merge_profiles.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/output_file.h"
#include "base/output_lock.h"
#include "base/parallel.h"
#include "formats/bolt_yaml.h"
#include "formats/fdata.h"

namespace fdo {
namespace {

// Each thread has a sum of its own, which costs memory and has to be added in the end.
constexpr size_t kMostThreads = 8;
constexpr size_t kFewestInputsPerThread = 4;

class InputAdder {
 public:
  InputAdder(const std::vector<WeightedInput>& inputs, const MergeOptions& options,
             Diagnostics& diagnostics)
      : inputs_(inputs),
        options_(options),
        diagnostics_(diagnostics),
        converts_(options.gcov_version || FindLlvmFormat(options.format)),
        errors_(inputs.size()),
        sizes_(inputs.size()) {
    // A pipe can be read only once.
    for (const WeightedInput& input : inputs) {
      std::error_code ignored;
      if (input.path == "-" || std::filesystem::is_other(input.path, ignored)) {
        streams_.try_emplace(input.path, input.path);
      }
    }
  }

  ProfileSum AddAll() {
    if (options_.normalize) MeasureInputs();
    // Slices are runs of inputs, added in order, so that the sum does not depend on their number.
    const size_t slices = std::clamp<size_t>(inputs_.size() / kFewestInputsPerThread, 1, Threads());
    std::vector<ProfileSum> sums;
    while (sums.size() < slices) sums.emplace_back(converts_);
    std::atomic<size_t> done = 0;
    ParallelFor(options_.jobs, slices, [&](size_t slice, int) {
      const size_t end = inputs_.size() * (slice + 1) / slices;
      for (size_t i = inputs_.size() * slice / slices; i < end; ++i) {
        AddOne(i, sums[slice]);
        diagnostics_.Progress("merging", ++done, inputs_.size());
      }
    });
    for (size_t slice = 1; slice < slices; ++slice) sums[0].Add(std::move(sums[slice]));
    return std::move(sums[0]);
  }

  // Lists the inputs that were skipped. Fails if nothing is left, or if `output` was one of them.
  void Report(const std::string& output) const {
    const size_t read = std::ranges::count(errors_, "");
    if (read == 0) Fail("no input could be read; the first: ", errors_[0]);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (errors_[i].empty()) continue;
      if (IsSameFile(inputs_[i].path, output)) {
        Fail(errors_[i], " (it is the output too, and skipping it would replace it)");
      }
      diagnostics_.Warn("skipped ", errors_[i]);
    }
    diagnostics_.Note("read ", Plural(read, "profile"),
                      read < inputs_.size() ? StrCat(" and skipped ", inputs_.size() - read) : "",
                      options_.normalize ? StrCat(", each scaled to ", largest_, " counts") : "");
  }

 private:
  size_t Threads() const { return std::min<size_t>(options_.jobs, kMostThreads); }

  void AddFile(const std::string& path, Count weight, ProfileSum& sum) const {
    std::optional<MappedFile> opened;
    const auto stream = streams_.find(path);
    const MappedFile& file = stream != streams_.end() ? stream->second : opened.emplace(path);
    sum.Add(file, weight, diagnostics_);
  }

  // The sum of one input. It is empty if the input is skipped.
  ProfileSum ReadAlone(size_t i) {
    try {
      ProfileSum alone(converts_);
      AddFile(inputs_[i].path, 1, alone);
      return alone;
    } catch (const Error& error) {
      if (!options_.skip_bad_inputs) throw;
      errors_[i] = error.what();
      return ProfileSum(converts_);
    }
  }

  void MeasureInputs() {
    ParallelFor(Threads(), inputs_.size(), [&](size_t i, int) { sizes_[i] = ReadAlone(i).Size(); });
    largest_ = std::ranges::max(sizes_);
  }

  // Inputs are scaled up to the largest, so that no count is rounded away.
  void AddOne(size_t i, ProfileSum& sum) {
    const auto& [path, weight] = inputs_[i];
    if (!options_.normalize && !options_.skip_bad_inputs) return AddFile(path, weight, sum);
    ProfileSum alone = ReadAlone(i);
    if (sizes_[i] > 0) alone.ScaleBy({largest_, sizes_[i]});
    sum.Add(std::move(alone), weight);
  }

  const std::vector<WeightedInput>& inputs_;
  const MergeOptions& options_;
  Diagnostics& diagnostics_;
  bool converts_;
  std::map<std::string, MappedFile> streams_;
  std::vector<std::string> errors_;  // For each input.
  std::vector<Count> sizes_;         // For each input, when normalizing.
  Count largest_ = 0;
};

void RefuseSampleOptions(const ProfileKind& kind, const MergeOptions& options, bool format_fits) {
  if (format_fits && (options.sample_flags.empty() || HoldsSourceProfile(kind.format))) return;
  Fail(kind.path, " is ", kind.description, ", to which --",
       format_fits ? options.sample_flags[0] : "format=" + options.format,
       " does not apply; leave the flag out");
}

// Both return the file, and say what is in it.
std::pair<std::string, std::string> SerializeBranches(ProfileSum& sum, const MergeOptions& options,
                                                      Diagnostics& diagnostics) {
  RefuseSampleOptions(*sum.kind, options, options.format.empty() || options.format == "fdata");
  BranchProfile& profile = sum.branches;
  if (profile.empty()) Fail("the merged profile has no counts; check the inputs");
  WarnOfOverflow(AddProfile(profile, BranchProfile()), diagnostics);
  const size_t lines =
      profile.edges.size() + profile.samples.size() + profile.memory_accesses.size();
  return {SerializeFdata(profile), Plural(lines, "line")};
}

std::pair<std::string, std::string> SerializeBlocks(ProfileSum& sum, const MergeOptions& options,
                                                    Diagnostics& diagnostics) {
  RefuseSampleOptions(*sum.kind, options, options.format.empty() || options.format == "yaml");
  BlockProfile& profile = sum.blocks;
  if (profile.functions.empty()) Fail("the merged profile has no counts; check the inputs");
  if (profile.had_probes) {
    diagnostics.Warn(
        "the pseudo probes are left out; BOLT then matches changed blocks by their hashes");
  }
  bool overflowed = false;
  for (auto& [version, function] : profile.functions) {
    ForEachBlockCount(function, [&](Count& count) {
      overflowed |= count >= kMaxBranchCount;
      count = std::min(count, kMaxBranchCount);
    });
  }
  WarnOfOverflow(overflowed, diagnostics);
  return {SerializeBoltYaml(profile), Plural(profile.functions.size(), "function")};
}

void WriteCounters(ProfileSum& sum, const std::string& output, const MergeOptions& options,
                   Diagnostics& diagnostics) {
  RefuseSampleOptions(*sum.kind, options, options.format.empty() || FindLlvmFormat(options.format));
  const bool as_text = options.format.empty() ? !sum.had_binary_counters : options.format == "text";
  const size_t functions = sum.counters.function_count();
  WarnOfOverflow(sum.counters.overflowed(), diagnostics);
  if (!options.keep_vtable_names) sum.counters.DropVtableNames();
  WriteOutput(output, std::move(sum.counters).Serialize(as_text, options.sparse));
  diagnostics.Note("merged ", Plural(functions, "function"), " into ",
                   output == "-" ? "standard output" : output, " as ", sum.kind->description,
                   as_text ? ", in text; for clang, use --format=binary" : ", indexed");
}

}  // namespace

void WarnOfOverflow(bool overflowed, Diagnostics& diagnostics) {
  if (!overflowed) return;
  diagnostics.Warn(
      "overflow: some counts are clamped at the largest that the format holds; use smaller "
      "weights");
}

void MergeProfiles(const std::vector<WeightedInput>& inputs, const MergeOptions& options,
                   Diagnostics& diagnostics) {
  const std::string output =
      options.output.empty() ? std::string(kDefaultMergeOutput) : options.output;
  if (!options.output.empty()) CheckOutput(output);
  std::optional<OutputLock> other_jobs;
  const auto is_output = [&](const WeightedInput& input) { return IsSameFile(input.path, output); };
  if (!IsWrittenInPlace(output) && std::ranges::any_of(inputs, is_output)) {
    other_jobs.emplace(output);
    WarnOfHardLinks(output, diagnostics);
    diagnostics.Note(output, " is an input too, so what it held is added");
  }

  InputAdder adder(inputs, options, diagnostics);
  ProfileSum sum = adder.AddAll();
  adder.Report(output);
  if (!sum.kind) Fail("the inputs have no functions; check that the program was instrumented");
  sum.Finish(diagnostics);
  if (sum.encoding.from_plain_samples && inputs.size() > 1) {
    diagnostics.Warn(
        "some inputs hold estimates from plain samples, and their sum is not the profile of all "
        "the samples; give every recording to one create_gcov (--profile is repeatable), or add "
        "them with sample_merger first");
  }
  diagnostics.EndPhase("add the inputs");

  const ProfileFormat format = sum.kind->format;
  const bool has_counters = !HoldsSourceProfile(format) && format != ProfileFormat::kFdata &&
                            format != ProfileFormat::kBoltYaml;
  // llvm-profdata takes these with any input.
  if (!has_counters && (options.sparse || options.keep_vtable_names)) {
    diagnostics.Warn(options.sparse ? "--sparse" : "--keep_vtable_symbols", " has no effect on ",
                     sum.kind->description, "; leave it out");
  }
  if (HoldsSourceProfile(format)) {
    RefuseSampleOptions(*sum.kind, options, options.format != "fdata" && options.format != "yaml");
    WriteSampleSum(sum, output, options, diagnostics);
  } else if (const bool is_fdata = sum.kind->format == ProfileFormat::kFdata;
             is_fdata || sum.kind->format == ProfileFormat::kBoltYaml) {
    const auto [bytes, contents] =
        (is_fdata ? SerializeBranches : SerializeBlocks)(sum, options, diagnostics);
    const bool is_printed = options.output.empty() || output == "-";
    WriteOutput(is_printed ? "-" : output, bytes);
    diagnostics.Note("wrote ", contents, " to ", is_printed ? "standard output" : output, " as ",
                     sum.kind->description);
  } else {
    WriteCounters(sum, output, options, diagnostics);
  }
  diagnostics.EndPhase("write the profile");
}

}  // namespace fdo
