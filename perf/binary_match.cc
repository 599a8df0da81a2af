#include "perf/binary_match.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "perf/object_names.h"

namespace fdo {
namespace {

// The build id of whatever is at `path` today.
std::string BuildIdOnDisk(const std::string& path) {
  if (!IsRegularFile(path)) return "";
  try {
    return ElfFile(path).build_id();
  } catch (const Error&) {
    return "";
  }
}

// Everything by which a recording may know one binary.
class Identity {
 public:
  Identity(const CodeSpace& code, size_t binary, const ReadOptions& options)
      : elf_(code.binaries()[binary].elf()),
        is_kernel_code_(code.IsKernelCode(binary)),
        chosen_name_(options.profiled_binary_name) {
    std::error_code ignored;
    for (const std::string& path :
         {elf_.path(), std::filesystem::canonical(elf_.path(), ignored).string()}) {
      std::string_view name = BaseName(path);
      names_.emplace(name);
      constexpr std::string_view kUnstripped = ".unstripped";
      if (name.ends_with(kUnstripped))
        names_.emplace(name.substr(0, name.size() - kUnstripped.size()));
    }
    const FileDescriptor file(open(elf_.path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (fstat(file.get(), &status) == 0 &&
        ioctl(file.get(), FS_IOC_GETVERSION, &generation_) == 0) {
      inode_ = status.st_ino;
    }
  }

  bool HasName(const MappedObject& object) const {
    const std::string_view path = WithoutDeletedMark(object.path);
    if (!chosen_name_.empty() &&
        (path == chosen_name_ || BaseName(path) == BaseName(chosen_name_))) {
      return true;
    }
    if (IsKernelImage(path)) return is_kernel_code_ && !elf_.relocatable();
    if (object.in_kernel) {
      return elf_.relocatable() &&
             ModuleName(path) == ModuleName(chosen_name_.empty() ? elf_.path() : chosen_name_);
    }
    return chosen_name_.empty() && names_.contains(BaseName(path));
  }

  bool HasBuildId(const MappedObject& object) const {
    return std::ranges::any_of(
        object.build_ids, [&](const std::string& id) { return SameBuildId(id, elf_.build_id()); });
  }

  // For a binary that was moved or copied, in a recording with no build ids.
  bool IsSameFile(const MappedObject& object) const {
    if (object.in_kernel) return false;
    if (generation_ != 0 && object.inode == inode_ && object.inode_generation == generation_)
      return true;
    return !elf_.build_id().empty() && BuildIdOnDisk(object.path) == elf_.build_id();
  }

 private:
  const ElfFile& elf_;
  bool is_kernel_code_;
  std::string chosen_name_;
  std::set<std::string, std::less<>> names_;
  uint64_t inode_ = 0;
  uint64_t generation_ = 0;
};

// Some releases of perf give every module the first module's id.
bool HasTrustworthyId(const MappedObject& object, const RecordingIndex& index) {
  if (object.build_ids.empty()) return false;
  if (!object.in_kernel || IsKernelImage(object.path)) return true;
  return std::ranges::none_of(index.objects, [&](const MappedObject& other) {
    return other.build_ids == object.build_ids && ModuleName(other.path) != ModuleName(object.path);
  });
}

// Returns the indices of the objects that are the binary.
std::vector<size_t> FindObjects(const RecordingIndex& index, const Identity& identity, bool use_ids,
                                bool name_was_chosen, BinaryMatch& match) {
  std::vector<size_t> certain;
  std::vector<size_t> namesakes;
  std::vector<size_t> strangers;
  for (size_t i = 0; i < index.objects.size(); ++i) {
    const MappedObject& object = index.objects[i];
    const bool named = identity.HasName(object);
    if (name_was_chosen && !named) continue;
    if (identity.HasBuildId(object) && HasTrustworthyId(object, index)) {
      certain.push_back(i);
      match.by_build_id = true;
    } else if (named && use_ids && HasTrustworthyId(object, index)) {
      match.other_build = &object;
    } else if (named) {
      namesakes.push_back(i);
    } else if (object.build_ids.empty()) {
      strangers.push_back(i);
    }
  }
  const auto is_same_file = [&](size_t i) { return identity.IsSameFile(index.objects[i]); };
  // Opening every mapped file is only worth it when nothing else matches.
  if (certain.empty() && namesakes.empty() && match.other_build == nullptr) {
    std::ranges::copy_if(strangers, std::back_inserter(certain), is_same_file);
  }
  // If the binary itself is there, a namesake that is still on disk and differs is not it.
  if (use_ids && (!certain.empty() || std::ranges::any_of(namesakes, is_same_file))) {
    std::erase_if(namesakes, [&](size_t i) {
      return !is_same_file(i) && !BuildIdOnDisk(index.objects[i].path).empty();
    });
  }
  certain.insert(certain.end(), namesakes.begin(), namesakes.end());
  return certain;
}

}  // namespace

bool SameBuildId(std::string_view recorded, std::string_view actual) {
  constexpr size_t kRecordedDigits = 40;
  actual = actual.substr(0, kRecordedDigits);
  recorded = recorded.substr(0, kRecordedDigits);
  return !actual.empty() && recorded.starts_with(actual) &&
         recorded.find_first_not_of('0', actual.size()) == std::string_view::npos;
}

BinaryMatches MatchBinaries(const RecordingIndex& index, const CodeSpace& code,
                            const ReadOptions& options) {
  if (!options.profiled_binary_name.empty() && code.binaries().size() > 1) {
    Fail("--profiled_binary_name cannot say which --binary it means; convert that one on its own");
  }
  BinaryMatches matches{std::vector<std::optional<size_t>>(index.objects.size()), {}};
  for (size_t binary = 0; binary < code.binaries().size(); ++binary) {
    BinaryMatch& match = matches.binaries.emplace_back();
    std::set<std::string_view> paths;
    const bool use_ids =
        !options.ignore_build_id && !code.binaries()[binary].elf().build_id().empty();
    for (const size_t object : FindObjects(index, Identity(code, binary, options), use_ids,
                                           !options.profiled_binary_name.empty(), match)) {
      std::optional<size_t>& owner = matches.binary_of_object[object];
      if (owner) {
        Fail(index.path, ": cannot tell whether ", index.objects[object].path, " is ",
             code.binaries()[*owner].path(), " or ", code.binaries()[binary].path(),
             "; link with -Wl,--build-id and record with --buildid-mmap, or name only one");
      }
      owner = binary;
      const std::string_view path = WithoutDeletedMark(index.objects[object].path);
      if (paths.insert(path).second) match.paths.emplace_back(path);
    }
  }
  return matches;
}

}  // namespace fdo
