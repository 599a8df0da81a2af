#include "profile_reader.h"

#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/line_reader.h"
#include "formats/bolt_yaml.h"
#include "formats/fdata.h"
#include "formats/gcov_reader.h"
#include "formats/graph_trailer.h"
#include "formats/llvm_sample_reader.h"
#include "gcc/fit.h"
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

// Like find, it follows no link to a directory, which could lead in a circle.
void AddFilesBelow(const std::string& directory, std::vector<std::string>& files) {
  for (const std::string& path : ListDirectory(directory)) {
    if (IsRegularFile(path) && !IsBesideProfile(path)) files.push_back(path);
    if (IsDirectory(path) && !std::filesystem::is_symlink(path)) AddFilesBelow(path, files);
  }
}

ProfileFile ViewOfSum(ProfileSum sum, const std::string& path) {
  const ProfileFormat format = sum.kind ? sum.kind->format : ProfileFormat::kInstrumentedBinary;
  ProfileView view;
  if (HoldsSourceProfile(format)) {
    view = {.format = Describe(sum.encoding),
            .keys = sum.source.traits.probe_based ? KeyKind::kProbes : KeyKind::kLines,
            .totals_are_sums = format == ProfileFormat::kGcov,
            .profile = std::move(sum.source)};
  } else if (format == ProfileFormat::kFdata) {
    view = ViewOfBranches(sum.branches);
  } else if (format == ProfileFormat::kBoltYaml) {
    view = ViewOfBlocks(sum.blocks);
  } else {
    view = {.format = "LLVM instrumented, " + sum.counters.kind(),
            .keys = KeyKind::kCounters,
            .profile = sum.counters.AsSourceProfile()};
  }
  view.path = path;
  return {format, std::move(sum.encoding), std::move(view)};
}

}  // namespace

ProfileFile ReadProfileFile(MappedFile file, Diagnostics& diagnostics) {
  ProfileSum sum(/*converts=*/false);
  sum.Add(file, 1, diagnostics);
  ProfileFile result = ViewOfSum(std::move(sum), file.path());
  result.file.emplace(std::move(file));
  return result;
}

ProfileFile ReadProfile(const std::vector<std::string>& paths, Diagnostics& diagnostics) {
  const std::vector<std::string> files = ListProfiles(paths);
  if (files.size() == 1) return ReadProfileFile(MappedFile(files[0]), diagnostics);
  ProfileSum sum(/*converts=*/false);
  for (const std::string& path : files) sum.Add(MappedFile(path), 1, diagnostics);
  sum.Finish(diagnostics);
  return ViewOfSum(std::move(sum), Join(paths, ", "));
}

bool IsBesideProfile(std::string_view path) {
  return path.ends_with(".outline") || path.ends_with(".imports");
}

std::vector<std::string> ListProfiles(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const size_t before = files.size();
    IsDirectory(path) ? AddFilesBelow(path, files) : files.push_back(path);
    if (files.size() == before) Fail(path, ": the directory has no files; check the path");
  }
  return files;
}

void ProfileSum::Add(const MappedFile& file, Count weight, Diagnostics& diagnostics) {
  const std::string& path = file.path();
  const ProfileFormat format = FormatOf(file);
  std::string_view bytes = file.bytes();
  if (HoldsSourceProfile(format)) {
    const std::string_view trailer = TakeGraphTrailer(bytes);
    source.graphs.Add(ParseGraphTrailer(trailer, path), weight);
    if (trailer.empty() && without_graphs.empty()) without_graphs = path;
  }
  if (format == ProfileFormat::kLlvmSample) {
    AddLlvmSamples(bytes, path, weight);
  } else if (format == ProfileFormat::kGcov) {
    GcovFile gcov = ReadGcov(bytes, path, /*unfitted=*/true);
    AddKind({format, StrCat("a profile in ", Describe(gcov.version)), path, true});
    gcov_versions.insert(gcov.version);
    AddEncoding({.fit = gcov.fit ? *std::move(gcov.fit) : Unfit(gcov.version, gcov.profile),
                 .from_plain_samples = gcov.from_plain_samples},
                false);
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
  WarnIfLastNumberIsOpen(file.bytes(), path, diagnostics);
}

// The file goes straight into the sum, unless checksums have to be compared on the way.
void ProfileSum::AddLlvmSamples(std::string_view bytes, const std::string& path, Count weight) {
  SourceProfile other;
  SourceProfile& target = source.traits.probe_based ? other : source;
  const LlvmFileInfo info = AddLlvmProfile(bytes, path, weight, target);
  const ProfileTraits& traits = other.traits = info.traits;
  AddKind({ProfileFormat::kLlvmSample, StrCat("an LLVM sample profile of ", DescribeKeys(traits)),
           path, !traits.context_sensitive && !traits.probe_based});
  AddEncoding({.llvm = info.encoding}, true);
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
  AddEncoding(std::move(other.encoding), other.had_llvm_samples);
  flow_sensitivities.merge(other.flow_sensitivities);
  had_binary_counters |= other.had_binary_counters;
  had_vtables |= other.had_vtables;
  if (without_graphs.empty()) without_graphs = other.without_graphs;
  had_plain_names |= other.had_plain_names;

  AddSource(std::move(other.source), weight);
  branches.traits = other.branches.traits;
  AddProfile(branches, other.branches, weight);
  AddProfile(blocks, std::move(other.blocks), weight);
  other.counters.ScaleBy({weight});
  counters.Add(std::move(other.counters));
}

// The result does not depend on the order of the files.
void ProfileSum::AddEncoding(SourceEncoding other, bool has_llvm_samples) {
  if (!gcov_versions.empty()) encoding.gcov = *gcov_versions.begin();
  encoding.from_plain_samples |= other.from_plain_samples;
  GccFit& fit = encoding.fit;
  if (other.fit.repeats) {
    fit.least_total = std::min(other.fit.least_total, fit.repeats ? fit.least_total : kMaxCount);
  }
  fit.major = std::max(fit.major, other.fit.major);
  fit.repeats |= other.fit.repeats;
  fit.raises_zeros |= other.fit.raises_zeros;
  fit.ambiguous.merge(other.fit.ambiguous);
  fit.unified.merge(other.fit.unified);
  if (!has_llvm_samples) return;
  LlvmWriteOptions& llvm = encoding.llvm;
  const bool differs = std::exchange(had_llvm_samples, true) && llvm.format != other.llvm.format;
  llvm.format = differs ? LlvmFormat::kExtBinary : other.llvm.format;
  llvm.compress |= other.llvm.compress;
  llvm.split_layout |= other.llvm.split_layout;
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
  for (auto& [graph, counts] : source.graphs.functions) {
    std::ranges::for_each(counts.edges, apply);
    for (auto& [call, count] : counts.targets) apply(count);
    for (auto& [value, count] : counts.values) apply(count);
  }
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

void ProfileSum::Finish(Diagnostics& diagnostics) {
  std::set<std::string> mismatched = counters.KeepHeaviestVersions();
  if (source.traits.probe_based) mismatched = KeepHeaviestVersions(source);
  if (source.traits.md5_names && had_plain_names)
    mismatched.merge(RenameFunctions(source, Md5Name));
  mismatched.merge(KeepHeaviestVersions(blocks));
  WarnOfMismatches(mismatched,
                   source.traits.probe_based   ? "pseudo probe checksum"
                   : !blocks.functions.empty() ? "hash"
                                               : "counter",
                   StrCat("of each, only the version with the most counts is kept",
                          source.graphs.empty() ? "" : ", though fdo_cc uses all"),
                   diagnostics);
  if (!source.graphs.empty() && !without_graphs.empty()) {
    diagnostics.Warn(without_graphs,
                     ": is not from a build by fdo_cc, which will use only the other inputs");
  }
}

}  // namespace fdo
