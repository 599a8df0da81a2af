#include "optimize/workspace.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "optimize/shell.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// Compilers write remarks beside their objects, wherever those are. This finds the ones that appear
// during its life, and takes away those that were not there before.
class RemarkCollector {
 public:
  explicit RemarkCollector(const std::vector<fs::path>& places) {
    for (const fs::path& place : places) {
      const fs::path root = fs::weakly_canonical(fs::absolute(place));
      const auto holds_it = [&](const fs::path& other) {
        return *root.lexically_relative(other).begin() != "..";
      };
      if (std::ranges::none_of(roots_, holds_it)) roots_.push_back(root);
    }
    earlier_ = List();
  }

  // Also copies them into `copies`, unless that is empty.
  Remarks Collect(const std::string& copies = "") const {
    Remarks remarks;
    for (const auto& [path, time] : List()) {
      const auto earlier = earlier_.find(path);
      if (earlier != earlier_.end() && earlier->second == time) continue;
      if (copies.empty()) {
        ParseRemarks(path, MappedFile(path).bytes(), remarks);
      } else {
        fs::create_directories(fs::path(copies + path).parent_path());
        fs::copy_file(path, copies + path, fs::copy_options::overwrite_existing);
        fs::last_write_time(copies + path, time);
      }
      if (earlier == earlier_.end()) fs::remove(path);
    }
    return remarks;
  }

 private:
  std::map<std::string, fs::file_time_type> List() const {
    std::map<std::string, fs::file_time_type> files;
    for (const fs::path& root : roots_) {
      std::error_code error;
      fs::recursive_directory_iterator it(root, fs::directory_options::skip_permission_denied,
                                          error);
      for (; it != fs::recursive_directory_iterator(); it.increment(error)) {
        if (it->path().filename() == ".git") it.disable_recursion_pending();
        if (IsRemarkFile(it->path().native()) && it->is_regular_file(error)) {
          files[it->path()] = it->last_write_time(error);
        }
      }
    }
    return files;
  }

  std::vector<fs::path> roots_;
  std::map<std::string, fs::file_time_type> earlier_;
};

void CheckBuilt(const std::string& binary) {
  if (!IsRegularFile(binary)) {
    Fail(binary, ": the build did not make this file; name the program or shared library that it ",
         "does make with --binary, or give another command with --build");
  }
  if (!LooksLikeElf(MappedFile(binary).bytes())) {
    Fail(binary, ": is no ELF program or shared library; if it is libtool's script, name the file ",
         "in .libs with --binary");
  }
}

Build FilesOfBuild(const std::string& folder, const std::string& binary) {
  return {StrCat(folder, '/', BaseName(binary)), folder + ".log", {}, folder + ".notes"};
}

}  // namespace

void CopyBinary(const std::string& from, const std::string& to) {
  const std::string target = FileBehindLinks(to);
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

uint64_t HashFile(const std::string& path) {
  return std::hash<std::string_view>()(MappedFile(path).bytes());
}

Workspace::Workspace(Project project, const std::string& folder, Progress progress)
    : project_(std::move(project)), directory_(folder + "/.work"), progress_(std::move(progress)) {
  // Each build starts by deleting the binary, so it had better not be a source file.
  if (fs::exists(project_.binary)) CheckBuilt(project_.binary);
  std::error_code error;
  fs::create_directories(directory_, error);
  if (error) Fail(folder, ": cannot make this folder: ", error.message(), "; choose another --out");
  lock_ = FileDescriptor(open(directory_.c_str(), O_RDONLY | O_CLOEXEC));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    Fail(folder, ": another fdo_optimize is working here; wait for it to end");
  }
  WriteOutput(Path(".gitignore"), "*\n");
  if (IsRegularFile(project_.binary)) {
    to_leave_ = Path("before");
    CopyBinary(project_.binary, to_leave_);
    fs::last_write_time(to_leave_, fs::last_write_time(project_.binary));
  }
}

Workspace::~Workspace() {
  try {
    InstallLast();
  } catch (const std::exception& error) {
    Say(StrCat("warning: ", error.what()));
  }
}

std::string Workspace::StepFolder(std::string_view kind, std::string_view key) const {
  const std::string folder =
      Path(StrCat(kind, '-', Hex(std::hash<std::string>()(StrCat(plain_hash_, key)))));
  fs::create_directories(folder);
  return folder;
}

std::string Workspace::KeyOf(const Recipe& recipe) const {
  std::string key = WriteScript(project_, recipe, directory_);
  for (const std::string& profile : recipe.profiles) {
    const std::string path = Path(profile);
    for (const std::string& file : IsDirectory(path) ? ListDirectory(path) : std::vector{path}) {
      StrAppend(key, ' ', HashFile(file));
    }
  }
  return key;
}

void Workspace::RunScript(const std::string& script, const std::string& log,
                          const std::string& doing) const {
  Say(doing);
  WriteOutput(Path("step.sh"), script);
  const Outcome outcome = RunShell("exec sh -- " + ShellQuote(Path("step.sh")), {log});
  if (!outcome.failure.empty()) {
    Fail(doing, " failed (", outcome.failure, "); the end of ", log, " follows", LogTail(log));
  }
  CheckBuilt(project_.binary);
}

Build Workspace::BuildPlain() {
  Build build = FilesOfBuild(Path("plain"), project_.binary);
  RunScript(WriteScript(project_, {}, directory_), build.log, "building with no extra flags");
  CopyBinary(project_.binary, build.binary);
  plain_hash_ = HashFile(build.binary);
  Leave(build.binary);
  return build;
}

Build Workspace::BuildWith(const Recipe& recipe, const std::string& purpose) {
  const std::string folder = StepFolder("build", KeyOf(recipe));
  const std::string saved_remarks = folder + ".remarks";
  Build build = FilesOfBuild(folder, project_.binary);
  if (IsRegularFile(build.binary)) {
    Say("reusing the build " + purpose);
    const MappedFile saved(saved_remarks);
    for (const std::string_view line : Split(saved.bytes(), '\n')) {
      if (!line.empty()) build.remarks.emplace(line);
    }
    return build;
  }
  const RemarkCollector collector(
      {".", project_.build_directory, fs::absolute(project_.binary).parent_path(), directory_});
  has_stage_flags_ = true;
  try {
    RunScript(WriteScript(project_, recipe, directory_), build.log, "building " + purpose);
  } catch (...) {
    collector.Collect();
    throw;
  }
  const bool has_notes = Join(recipe.flags, " ").find("-ftest-coverage") != std::string::npos;
  build.remarks = collector.Collect(has_notes ? build.notes : "");
  WriteOutput(saved_remarks, Join({build.remarks.begin(), build.remarks.end()}, "\n"));
  CopyBinary(project_.binary, build.binary);
  return build;
}

Build Workspace::Rewrite(const Build& input, const Recipe& recipe, const std::string& purpose) {
  Build build = FilesOfBuild(StepFolder("rewrite", KeyOf(recipe)), project_.binary);
  if (IsRegularFile(build.binary)) return build;
  Install(input.binary);
  RunScript(WriteScript(project_, recipe, directory_, false), build.log, "rewriting " + purpose);
  CopyBinary(project_.binary, build.binary);
  return build;
}

void Workspace::RestoreProject() {
  if (!std::exchange(has_stage_flags_, false)) return;
  RunScript(WriteScript(project_, {}, directory_), Path("restore.log"),
            "building with no extra flags again");
}

// An older binary keeps its time, or make would take it to be up to date.
void Workspace::InstallLast() {
  if (to_leave_.empty()) return;
  Install(to_leave_);
  if (to_leave_ == Path("before"))
    fs::last_write_time(project_.binary, fs::last_write_time(to_leave_));
  to_leave_.clear();
}

void Workspace::Finish() {
  InstallLast();
  fs::remove_all(directory_);
  std::error_code not_empty;
  fs::remove(fs::path(directory_).parent_path(), not_empty);
}

}  // namespace fdo
