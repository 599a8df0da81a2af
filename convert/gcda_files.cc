#include "convert/gcda_files.h"

#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/output_file.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// For an object that was named by a relative path, GCC joins that to its own directory and makes
// one file name of the whole.
std::string MangledName(const fs::path& counters, const fs::path& compiler_directory) {
  std::string name;
  const fs::path path = compiler_directory / fs::relative(counters, compiler_directory);
  for (const fs::path& part : path.relative_path()) {
    StrAppend(name, '#', part == ".." ? "^" : part.native());
  }
  return name;
}

// The notes do not say whether the object's path was relative, so a directory gets both names.
std::vector<fs::path> GcdaPathsOf(const ObjectGraphs& file, const GcdaFileOptions& options) {
  const fs::path beside = fs::path(file.path).replace_extension(".gcda");
  if (options.directory.empty()) return {beside};
  const fs::path absolute = fs::absolute(beside).lexically_normal();
  std::vector<fs::path> paths = {options.directory / absolute.relative_path()};
  if (const std::string name = MangledName(absolute, file.notes.directory);
      name.size() <= NAME_MAX) {
    paths.push_back(fs::path(options.directory) / name);
  }
  return paths;
}

// Files under temporary names, which are removed unless they are committed. A build can have more
// objects than a process can have open files.
class StagedFiles {
 public:
  StagedFiles() = default;
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles() {
    for (const auto& [staged, path] : files_) unlink(staged.c_str());
  }

  void Add(const fs::path& path, std::string_view bytes) {
    std::error_code reported_below;
    fs::create_directories(path.parent_path(), reported_below);
    CheckOutput(path);
    files_.emplace_back(path.parent_path() / StrCat(".gcda-", getpid(), '-', files_.size()), path);
    WriteOutput(files_.back().first, bytes);
  }

  void Commit() {
    for (; !files_.empty(); files_.pop_back()) {
      const auto& [staged, path] = files_.back();
      if (rename(staged.c_str(), path.c_str()) != 0) {
        Fail(path.native(), ": cannot be replaced: ", ErrnoText());
      }
    }
  }

 private:
  std::vector<std::pair<fs::path, fs::path>> files_;
};

}  // namespace

void CheckGcdaFiles(const NotesIndex& notes, const GcdaFileOptions& options) {
  if (options.replace_instrumented) return;
  for (const ObjectGraphs& file : notes.files()) {
    for (const fs::path& path : GcdaPathsOf(file, options)) {
      if (!IsRegularFile(path) || IsEstimatedGcda(MappedFile(path).bytes())) continue;
      Fail(path.native(),
           ": holds counters that create_gcda did not write, such as those of an instrumented "
           "run; move it away, write elsewhere with --out, or replace it with --force");
    }
  }
}

void WriteGcdaFiles(const NotesIndex& notes, const ProgramCounters& counters,
                    const GcdaFileOptions& options) {
  StagedFiles staged;
  for (size_t i = 0; i < notes.files().size(); ++i) {
    const ObjectGraphs& file = notes.files()[i];
    const std::string bytes = SerializeGcda(file.notes, counters.files[i], counters.largest_count);
    for (const fs::path& path : GcdaPathsOf(file, options)) staged.Add(path, bytes);
  }
  staged.Commit();
}

}  // namespace fdo
