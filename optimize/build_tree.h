// The files of a project's build. Nothing here deletes one.

#ifndef FDO_OPTIMIZE_BUILD_TREE_H_
#define FDO_OPTIMIZE_BUILD_TREE_H_

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace fdo {

using FileTimes = std::map<std::string, std::filesystem::file_time_type>;

// The start of the name of a run's scratch folder.
inline constexpr std::string_view kScratchPrefix = ".fdo-work-";

// The regular files at or below the roots, by canonical path, without .git and scratch folders.
FileTimes ListFiles(const std::vector<std::string>& roots);

// Those that are new or have another time.
std::vector<std::string> ChangedFiles(const FileTimes& before, const FileTimes& after);

// What a compiler, an archiver or a linker writes.
bool IsBuildProduct(const std::string& path);
inline bool IsArchiveName(std::string_view path) { return path.ends_with(".a"); }
bool IsSharedLibraryName(std::string_view path);

// Any build system that goes by times will make the file again.
void MakeOutOfDate(const std::string& path);

// Makes the objects and libraries among `files` out of date. Those that nothing has made again by
// the end of its life, such as prebuilt ones, get their times back.
class OutOfDateObjects {
 public:
  explicit OutOfDateObjects(const FileTimes& files);
  OutOfDateObjects(const OutOfDateObjects&) = delete;
  OutOfDateObjects& operator=(const OutOfDateObjects&) = delete;
  ~OutOfDateObjects();

 private:
  FileTimes times_;
};

// Replaces `to`, or the file that it links to, in one step.
void CopyBinary(const std::string& from, const std::string& to);

// Copies of files, by the paths that they belong at.
struct SavedFiles {
  // Each copy has the base name and the time of its original.
  static SavedFiles Save(const std::vector<std::string>& paths, const std::string& folder);

  // Puts them all in place, as new files.
  void Install() const;

  // One that is not in place, or empty.
  std::string FindReplaced() const;

  // Puts back those that have changed, with their times.
  void Restore() const;

  std::map<std::string, std::string> copies;
};

uint64_t HashFile(const std::string& path);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_BUILD_TREE_H_
