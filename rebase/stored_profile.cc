#include "rebase/stored_profile.h"

#include <filesystem>
#include <unordered_map>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "formats/gcov_reader.h"
#include "formats/llvm_sample_reader.h"
#include "formats/profile_reader.h"
#include "model/counting_policy.h"
#include "model/rename.h"
#include "rebase/outline_file.h"
#include "rebase/outliner.h"

namespace fdo {

Keying StoredProfile::keying() const {
  if (encoding.gcov) return Keying::kGccLines;
  return profile.traits.probe_based ? Keying::kProbes : Keying::kLlvmLines;
}

StoredProfile ReadStoredProfile(const std::string& path) {
  const MappedFile file(path);
  if (LooksLikeOutline(file.bytes())) {
    Fail(file.path(),
         ": is an outline, not a profile; give it to --from, and name the profile last");
  }
  StoredProfile stored{file.path(), ProfileDigest(file.bytes())};
  const ProfileFormat format = FormatOf(file);
  if (format == ProfileFormat::kGcov) {
    GcovFile gcov = ReadGcov(file.bytes(), file.path(), /*with_files=*/true);
    stored.encoding.gcov = gcov.version;
    stored.profile = std::move(gcov.profile);
  } else if (format == ProfileFormat::kLlvmSample) {
    const LlvmFileInfo info = AddLlvmProfile(file.bytes(), file.path(), 1, stored.profile);
    stored.profile.traits = info.traits;
    stored.encoding.llvm = info.encoding;
  } else {
    Fail(file.path(), ": is ", format == ProfileFormat::kFdata ? "BOLT's" : "an instrumented",
         " profile, and only gcov and LLVM sample profiles can be rebased; profile the new build");
  }
  return stored;
}

Outline ReadOutlineFor(const StoredProfile& profile, const std::string& path) {
  const MappedFile file(path);
  Outline outline = ParseOutline(file.bytes(), file.path());
  if (outline.keying != profile.keying()) {
    Fail(file.path(), ": is the outline of another kind of profile than ", profile.path,
         "; use the one that was written with it");
  }
  return outline;
}

void CheckOutlineOutput(const std::string& profile_path) {
  std::error_code ignored;
  if (profile_path == "-" ||
      (std::filesystem::exists(profile_path, ignored) && !IsRegularFile(profile_path))) {
    Fail("--outline writes a file beside the profile; name a regular file with --out");
  }
  CheckOutput(OutlinePathOf(profile_path));
}

void WriteOutlineBeside(const std::string& profile_path, Outline outline,
                        Diagnostics& diagnostics) {
  outline.profile_digest = ProfileDigest(MappedFile(profile_path).bytes());
  WriteOutput(OutlinePathOf(profile_path), SerializeOutline(outline));
  diagnostics.Note("wrote the outline of ", Plural(outline.functions.size(), "function"), " to ",
                   OutlinePathOf(profile_path));
  diagnostics.EndPhase("write the outline");
}

void WriteOutlineBeside(const std::string& profile_path, std::span<const Binary> binaries, int jobs,
                        Diagnostics& diagnostics) {
  const StoredProfile stored = ReadStoredProfile(profile_path);
  const OutlineRequest request{.profile = stored.profile, .keying = stored.keying(), .jobs = jobs};
  WriteOutlineBeside(profile_path, OutlineBuild(binaries, request, diagnostics).outline,
                     diagnostics);
}

bool RestoreNames(const Outline& outline, SourceProfile& profile) {
  if (!profile.traits.md5_names) return false;
  const CountingPolicy policy = LlvmCountingPolicy(false);
  std::unordered_map<std::string, std::string> names;
  const auto learn = [&](const std::string& name) { names.try_emplace(Md5Name(name), name); };
  for (const OutlinedFunction& function : outline.functions) {
    learn(policy.name(function.declaration(), /*inlined=*/true));
  }
  RenameFunctions(profile, [&](const std::string& name) {
    const auto found = names.find(name);
    return found == names.end() ? name : found->second;
  });
  profile.traits.md5_names = false;
  return true;
}

void HashNames(SourceProfile& profile) {
  RenameFunctions(profile, Md5Name);
  profile.traits.md5_names = true;
}

}  // namespace fdo
