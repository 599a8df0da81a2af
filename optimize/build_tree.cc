#include "optimize/build_tree.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "optimize/project.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// Not 0, which some take for a missing file.
fs::file_time_type LongAgo() {
  return std::chrono::file_clock::from_sys(std::chrono::sys_seconds(std::chrono::seconds(1)));
}

// libtool's targets are its own .lo files. A precompiled header must have the objects' flags.
bool IsObjectName(std::string_view path) {
  constexpr std::array kSuffixes = {".o", ".lo", ".os", ".obj", ".gch", ".pch"};
  return std::ranges::any_of(kSuffixes, [&](const char* end) { return path.ends_with(end); });
}

}  // namespace

FileTimes ListFiles(const std::vector<std::string>& roots) {
  FileTimes files;
  std::error_code error;
  for (const std::string& given : roots) {
    const fs::path root = fs::weakly_canonical(fs::absolute(given), error);
    if (fs::is_regular_file(root, error)) files[root] = fs::last_write_time(root, error);
    // Each folder on its own, as one may vanish meanwhile.
    for (std::vector<fs::path> folders = {root}; !folders.empty();) {
      fs::directory_iterator it(folders.back(), error);
      folders.pop_back();
      for (; it != fs::directory_iterator(); it.increment(error)) {
        const std::string_view name = BaseName(it->path().native());
        if (it->is_symlink(error) || name == ".git" || name.starts_with(kScratchPrefix)) continue;
        if (it->is_directory(error)) folders.push_back(it->path());
        if (it->is_regular_file(error)) files[it->path()] = it->last_write_time(error);
      }
    }
  }
  return files;
}

std::vector<std::string> ChangedFiles(const FileTimes& before, const FileTimes& after) {
  std::vector<std::string> changed;
  for (const auto& [path, time] : after) {
    const auto earlier = before.find(path);
    if (earlier == before.end() || earlier->second != time) changed.push_back(path);
  }
  return changed;
}

bool IsBuildProduct(const std::string& path) {
  if (IsObjectName(path) || path.ends_with(".la") || path.ends_with(".dwo")) return true;
  std::string magic(4, '\0');
  std::ifstream(path).read(magic.data(), 4);
  return magic == "\177ELF" || magic == "!<ar" || magic == "!<th";
}

bool IsSharedLibraryName(std::string_view path) {
  return path.substr(0, path.find_last_not_of("0123456789.") + 1).ends_with(".so");
}

void MakeOutOfDate(const std::string& path) {
  std::error_code not_ours;
  fs::last_write_time(path, LongAgo(), not_ours);
}

OutOfDateObjects::OutOfDateObjects(const FileTimes& files) {
  for (const auto& [path, time] : files) {
    if (!IsObjectName(path) && !IsArchiveName(path) && !IsSharedLibraryName(path)) continue;
    times_[path] = time;
    MakeOutOfDate(path);
  }
}

OutOfDateObjects::~OutOfDateObjects() {
  std::error_code gone;
  for (const auto& [path, time] : times_) {
    if (fs::last_write_time(path, gone) == LongAgo()) fs::last_write_time(path, time, gone);
  }
}

void CopyBinary(const std::string& from, const std::string& to) {
  const std::string target = FollowLinks(to);
  const std::string temporary = target + ".fdo-new";
  std::error_code error;
  fs::create_directories(fs::absolute(target).parent_path(), error);
  fs::copy_file(from, temporary, fs::copy_options::overwrite_existing, error);
  if (!error) fs::rename(temporary, target, error);
  if (!error) return;
  const std::string cause = error.message();
  fs::remove(temporary, error);
  Fail(to, ": cannot copy ", from, " here: ", cause);
}

SavedFiles SavedFiles::Save(const std::vector<std::string>& paths, const std::string& folder) {
  SavedFiles saved;
  for (const std::string& path : paths) {
    if (saved.copies.contains(path) || !IsRegularFile(path)) continue;
    const std::string copy = StrCat(folder, '/', saved.copies.size(), '/', BaseName(path));
    CopyBinary(path, copy);
    fs::last_write_time(copy, fs::last_write_time(path));
    saved.copies[path] = copy;
  }
  return saved;
}

void SavedFiles::Install() const {
  // In the order in which they were made, or make would link a program again for its library.
  std::multimap<fs::file_time_type, std::string> by_time;
  for (const auto& [path, copy] : copies) by_time.emplace(fs::last_write_time(copy), path);
  for (const auto& [time, path] : by_time) CopyBinary(copies.at(path), path);
}

std::string SavedFiles::FindReplaced() const {
  for (const auto& [path, copy] : copies) {
    if (!IsRegularFile(path) || HashFile(path) != HashFile(copy)) return path;
  }
  return "";
}

void SavedFiles::Restore() const {
  std::error_code gone;
  for (const auto& [path, copy] : copies) {
    const fs::file_time_type time = fs::last_write_time(copy);
    // The clock that stamps files is coarse, so the same time does not show that it is the same.
    if (fs::last_write_time(path, gone) == time && HashFile(path) == HashFile(copy)) continue;
    CopyBinary(copy, path);
    fs::last_write_time(path, time);
  }
}

uint64_t HashFile(const std::string& path) {
  return std::hash<std::string_view>()(MappedFile(path).bytes());
}

}  // namespace fdo
