#include "merge/profile_sum.h"

#include <utility>

#include "base/error.h"
#include "formats/bolt_yaml.h"
#include "formats/fdata.h"
#include "formats/gcov_reader.h"
#include "formats/llvm_sample_reader.h"
#include "model/merge.h"
#include "model/rename.h"
#include "model/versions.h"
#include "model/walk.h"

namespace fdo {
namespace {

void UniteTraits(ProfileTraits& into, const ProfileTraits& from) {
  into.context_sensitive |= from.context_sensitive;
  into.pre_inlined |= from.pre_inlined;
  into.probe_based |= from.probe_based;
  into.flow_sensitive |= from.flow_sensitive;
  into.md5_names |= from.md5_names;
  into.partial |= from.partial;
}

void ForEachBranchCount(auto& branches, const auto& visit) {
  for (auto& edge : branches.edges) visit(edge.count);
  for (auto& place : branches.samples) visit(place.count);
  for (auto& access : branches.memory_accesses) visit(access.count);
}

}  // namespace

void ProfileSum::Add(const MappedFile& file, ProfileFormat format, Count weight) {
  const std::string& path = file.path();
  if (format == ProfileFormat::kLlvmSample) return AddLlvmSamples(file, weight);
  if (format == ProfileFormat::kGcov) {
    GcovFile gcov = ReadGcov(file.bytes(), path, /*with_files=*/true);
    AddKind({format, StrCat("a profile in ", Describe(gcov.version)), path, true});
    gcov_versions.insert(gcov.version);
    had_gcov_of_plain_samples |= gcov.origin == GcovOrigin::kPlainSamples;
    had_plain_names = true;
    AddSource(std::move(gcov.profile), weight);
  } else if (format == ProfileFormat::kFdata) {
    const BranchProfile other = ParseFdata(file.bytes(), path);
    AddKind({format, "a BOLT profile of " + Describe(other.traits), path});
    branches.traits = other.traits;
    AddProfile(branches, other, weight);
  } else if (format == ProfileFormat::kBoltYaml) {
    BlockProfile other = ParseBoltYaml(file.bytes(), path);
    AddKind({format, "a BOLT YAML profile of " + Describe(other.traits), path});
    AddProfile(blocks, std::move(other), weight);
  } else {
    InstrumentedProfile other(file.bytes(), path);
    // A program that ran no instrumented code leaves a file that is of every kind.
    if (other.function_count() == 0) return;
    AddKind({format, "an LLVM instrumented profile of " + other.kind(), path});
    had_binary_counters |= format == ProfileFormat::kInstrumentedBinary;
    other.ScaleBy({weight});
    counters.Add(std::move(other));
  }
}

// The file goes straight into the sum, unless checksums have to be compared on the way.
void ProfileSum::AddLlvmSamples(const MappedFile& file, Count weight) {
  SourceProfile other;
  SourceProfile& target = source.traits.probe_based ? other : source;
  const LlvmFileInfo info = AddLlvmProfile(file.bytes(), file.path(), weight, target);
  const ProfileTraits& traits = other.traits = info.traits;
  AddKind({ProfileFormat::kLlvmSample, StrCat("an LLVM sample profile of ", DescribeKeys(traits)),
           file.path(), !traits.context_sensitive && !traits.probe_based});
  llvm_formats.insert(info.encoding.format);
  compressed |= info.encoding.compress;
  split_layout |= info.encoding.split_layout;
  had_vtables |= info.had_vtables;
  had_plain_names |= !traits.md5_names;
  if (info.encoding.format == LlvmFormat::kExtBinary) {
    flow_sensitivities.insert(traits.flow_sensitive);
  }
  AddSource(std::move(other), 1);
}

void ProfileSum::Add(ProfileSum other, Count weight) {
  if (!other.kind) return;
  AddKind(*other.kind);
  gcov_versions.merge(other.gcov_versions);
  llvm_formats.merge(other.llvm_formats);
  flow_sensitivities.merge(other.flow_sensitivities);
  compressed |= other.compressed;
  split_layout |= other.split_layout;
  had_binary_counters |= other.had_binary_counters;
  had_gcov_of_plain_samples |= other.had_gcov_of_plain_samples;
  had_vtables |= other.had_vtables;
  had_plain_names |= other.had_plain_names;

  AddSource(std::move(other.source), weight);
  branches.traits = other.branches.traits;
  AddProfile(branches, other.branches, weight);
  AddProfile(blocks, std::move(other.blocks), weight);
  other.counters.ScaleBy({weight});
  counters.Add(std::move(other.counters));
}

void ProfileSum::AddKind(const ProfileKind& other) {
  if (!kind) kind = other;
  const bool convertible = kind->plain_lines && other.plain_lines;
  if (kind->description == other.description || (convertible && converts_)) return;
  Fail(kind->path, " is ", kind->description, ", but ", other.path, " is ", other.description,
       "; these kinds cannot mix, so merge each on its own",
       convertible ? ", or convert them with --gcov_version=N or --format=text|binary|extbinary"
                   : "");
}

void ProfileSum::AddSource(SourceProfile other, Count weight) {
  UniteTraits(source.traits, other.traits);
  if (weight == 1 && source.functions.empty()) source.functions.swap(other.functions);
  if (source.traits.probe_based) {
    for (const auto& [context, function] : std::exchange(other.functions, {})) {
      AddVersion(source.functions, context, function, weight);
    }
  }
  AddProfile(source, other, weight);
}

void ProfileSum::ScaleBy(Scale scale) {
  if (!scale.changes_counts()) return;
  const auto apply = [&](Count& count) { count = scale(count); };
  ForEachCount(source, apply);
  ForEachBranchCount(branches, apply);
  for (BranchEdge& edge : branches.edges) apply(edge.mispredicted);
  for (auto& [version, function] : blocks.functions) ForEachBlockCount(function, apply);
  counters.ScaleBy(scale);
}

Count ProfileSum::Size() const {
  Count size = counters.SumOfCounters();
  ForEachInstance(source, [&](const std::string&, const FunctionProfile& function) {
    AddTo(size, SelfCount(function));
  });
  ForEachBranchCount(branches, [&](Count count) { AddTo(size, count); });
  for (const auto& [version, function] : blocks.functions) AddTo(size, TotalOf(function));
  return size;
}

std::set<std::string> ProfileSum::Finish() {
  std::set<std::string> mismatched = counters.KeepHeaviestVersions();
  if (source.traits.probe_based) mismatched = KeepHeaviestVersions(source);
  if (source.traits.md5_names && had_plain_names)
    mismatched.merge(RenameFunctions(source, Md5Name));
  mismatched.merge(KeepHeaviestVersions(blocks));
  return mismatched;
}

}  // namespace fdo
