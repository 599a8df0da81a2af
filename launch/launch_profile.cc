#include "launch/launch_profile.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/mapped_file.h"
#include "formats/gcov_reader.h"
#include "formats/graph_trailer.h"
#include "model/walk.h"
#include "profile_reader.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

std::string FindProfile(const std::string& path, const std::string& source) {
  if (fs::exists(path) || path.starts_with('/')) return path;
  for (fs::path directory : {fs::current_path(), fs::weakly_canonical(fs::absolute(source))}) {
    for (; directory.has_relative_path(); directory = directory.parent_path()) {
      if (IsRegularFile(directory / path)) return directory / path;
    }
  }
  Fail(path, ": no such profile here or in a directory above; give its absolute path, or leave ",
       "out --profile for a first build");
}

LaunchProfile LoadPlainProfile(MappedFile file) {
  LaunchProfile profile{.path = file.path(), .digest = StableHash(file.bytes())};
  Diagnostics not_for_each_file;
  const ProfileFile read = ReadProfileFile(std::move(file), not_for_each_file);
  const SourceProfile& lines = read.view.profile;
  if (!HoldsSourceProfile(read.format) || lines.functions.empty()) {
    Fail(profile.path, ": is no sample profile; make one with create_gcov or create_llvm_prof");
  }
  const auto total = [](const auto& entry) { return entry.second.total; };
  profile.hottest_function = std::ranges::max_element(lines.functions, {}, total)->first.function;
  profile.is_for_gcc = read.format == ProfileFormat::kGcov;
  std::vector<std::string>& flags = profile.plain_flags;
  flags = {"-g", (profile.is_for_gcc ? "-fauto-profile=" : "-fprofile-sample-use=") + profile.path};
  // Without their flags, clang ignores a profile of probes and misreads these discriminators.
  if (!profile.is_for_gcc)
    flags.insert(flags.end(), {"-fdebug-info-for-profiling", "-Qunused-arguments"});
  if (lines.traits.probe_based) flags.emplace_back("-fpseudo-probe-for-profiling");
  if (lines.traits.flow_sensitive)
    flags.insert(flags.end(), {"-mllvm", "-enable-fs-discriminator"});
  return profile;
}

}  // namespace

LaunchProfile LoadLaunchProfile(const std::string& path, const std::string& source) {
  constexpr double kLargestCompilerCount = 1 << 30;
  MappedFile file(FindProfile(path, source.empty() ? "." : source));
  std::string_view rest = file.bytes();
  const std::string_view trailer = TakeGraphTrailer(rest);
  if (trailer.empty()) return LoadPlainProfile(std::move(file));
  LaunchProfile profile{file.path(), ParseGraphTrailer(trailer, file.path()), LooksLikeGcov(rest)};
  // Of the counts and not of the bytes, whose line ends git may change.
  std::string counts_text;
  Count largest = 1;
  for (const auto& [graph, counts] : profile.graphs.functions) {
    StrAppend(counts_text, graph.name.str(), WeightOf(graph.shape, counts));
    for (const Count count : counts.edges) largest = std::max(largest, count);
  }
  profile.digest = StableHash(counts_text) | 1;
  profile.scale = std::min(1.0, kLargestCompilerCount / static_cast<double>(largest));
  profile.largest_count = static_cast<Count>(static_cast<double>(largest) * profile.scale);
  return profile;
}

}  // namespace fdo
