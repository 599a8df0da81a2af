#include "optimize/workspace.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "optimize/shell.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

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

std::string RealPath(const std::string& path) {
  return fs::weakly_canonical(fs::absolute(FollowLinks(path)));
}

std::vector<std::string> RealPaths(std::vector<std::string> paths) {
  for (std::string& path : paths) path = RealPath(path);
  return paths;
}

// A written Makefile may build a vendored library only once, and note that in an empty or a hidden
// file. These are such files that the plain build has created.
std::vector<std::string> FindStamps(const FileTimes& before, std::vector<std::string> made) {
  std::erase_if(made, [&](const std::string& path) { return before.contains(path); });
  if (std::ranges::none_of(made, IsArchiveName)) return {};
  std::erase_if(made, [](const std::string& path) {
    std::error_code gone;
    return !BaseName(path).starts_with('.') && !fs::is_empty(path, gone);
  });
  return made;
}

}  // namespace

Workspace::Workspace(Project project, const std::string& folder, Progress progress)
    : project_(std::move(project)), progress_(std::move(progress)) {
  for (const std::string& binary : project_.binaries) {
    // Each build starts by taking the binary away, so it had better not be a source file.
    if (fs::exists(binary)) CheckBuilt(binary);
    Lock(RealPath(binary), binary);
  }
  if (!project_.tree.empty()) Lock(RealPath(project_.tree), project_.binaries[0]);
  std::error_code error;
  made_folder_ = fs::create_directories(folder, error);
  directory_ = StrCat(folder, '/', kScratchPrefix, "XXXXXX");
  if (mkdtemp(directory_.data()) == nullptr) {
    Fail(folder, ": cannot write in this folder: ", ErrnoText(), "; choose another --out");
  }
  WriteOutput(Path(".gitignore"), "*\n");
  before_ = SavedFiles::Save(RealPaths(project_.binaries), Path("before"));
  // Where it is possible, a link keeps the very file, with its owner and its capabilities.
  for (const auto& [path, copy] : before_.copies) fs::create_hard_link(path, copy + ".link", error);
}

Workspace::~Workspace() {
  try {
    if (!has_left_) {
      plain_.Restore();
      std::error_code no_link;
      for (const auto& [path, copy] : before_.copies) fs::rename(copy + ".link", path, no_link);
      before_.Restore();
    }
    fs::remove_all(directory_);
    std::error_code not_empty;
    if (made_folder_) fs::remove(fs::path(directory_).parent_path(), not_empty);
  } catch (const std::exception& error) {
    Say(StrCat("warning: ", error.what(), "; the earlier binary is in ", Path("before")));
  }
}

// A binary is replaced all the time, and its folder may be too, so neither can hold a lock. The
// name of an abstract socket has one owner, and is free again however that ends.
void Workspace::Lock(const std::string& path, const std::string& shown) {
  sockaddr_un address{.sun_family = AF_UNIX};
  StrCat("fdo_optimize ", Hex(std::hash<std::string>()(path)))
      .copy(address.sun_path + 1, sizeof address.sun_path - 1);
  locks_.emplace_back(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bind(locks_.back().get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return;
  if (errno != EADDRINUSE) Fail(shown, ": cannot be locked: ", ErrnoText());
  Fail(shown, ": another fdo_optimize is working on it or on its build; wait for that to end");
}

FileTimes Workspace::ListTree() const {
  return project_.tree.empty() ? FileTimes() : ListFiles({project_.tree});
}

void Workspace::Run(const std::string& commands, const std::string& log,
                    const std::string& doing) const {
  Say(doing);
  std::string start = "unset FDO_INTERCEPT\n";
  FileDescriptor alias;
  if (project_.compiler == "gcc" || project_.compiler == "clang") {
    std::string library = FindCompanion("fdo_intercept.so");
    // LD_PRELOAD has no way to quote these.
    if (library.find_first_of(" :") != library.npos) {
      alias = FileDescriptor(open(library.c_str(), O_RDONLY | O_CLOEXEC));
      library = StrCat("/proc/", getpid(), "/fd/", alias.get());
    }
    start = StrCat("export LD_PRELOAD=\"${LD_PRELOAD:+$LD_PRELOAD:}\"", ShellQuote(library),
                   " FDO_INTERCEPT=", ShellQuote(FindCompanion("fdo_cc")),
                   " FDO_INTERCEPT_FAMILY=", project_.compiler, '\n');
  }
  const std::string script = Path("step.sh");
  WriteOutput(script, commands);
  const Outcome outcome = RunShell(start + "exec sh -e -- " + ShellQuote(script), {log});
  if (!outcome.failure.empty()) Fail(doing, " failed (", outcome.failure, ')', LogTail(log));
  for (const std::string& binary : project_.binaries) CheckBuilt(binary);
}

void Workspace::CompileAll(const FileTimes& files, const std::string& commands,
                           const std::string& log, const std::string& doing) const {
  const OutOfDateObjects objects(files);
  for (const std::string& binary : project_.binaries) fs::remove(FollowLinks(binary));
  Run(commands, log, doing);
}

Build Workspace::Capture(const std::string& log) {
  const std::vector<std::string> binaries = RealPaths(project_.binaries);
  std::vector<std::string> paths = binaries;
  paths.insert(paths.end(), libraries_.begin(), libraries_.end());
  Build build{{}, SavedFiles::Save(paths, NewPath("build")), log};
  for (const std::string& binary : binaries) build.binaries.push_back(build.files.copies[binary]);
  return build;
}

Build Workspace::BuildPlain() {
  const FileTimes before = ListTree();
  const std::string log = NewPath("log");
  CompileAll(before, WriteScript(project_, {}, directory_, Script::kBuild), log,
             "building with no extra flags");
  std::vector<std::string> made = ChangedFiles(before, ListTree());
  if (project_.system == "Make") stamps_ = FindStamps(before, made);
  std::erase_if(made, [](const std::string& path) { return !IsBuildProduct(path); });
  std::ranges::copy_if(made, std::back_inserter(libraries_), IsSharedLibraryName);
  std::ranges::move(RealPaths(project_.binaries), std::back_inserter(made));
  std::ranges::copy(stamps_, std::back_inserter(made));
  plain_ = SavedFiles::Save(made, Path("plain"));
  return Capture(log);
}

void Workspace::KeepTree() {
  std::vector<std::string> products = RealPaths(project_.binaries);
  for (const auto& [path, time] : ListTree()) {
    if (IsBuildProduct(path)) products.push_back(path);
  }
  plain_ = SavedFiles::Save(products, Path("plain"));
}

// Compilers write remarks beside their objects, but rustc writes them to the scratch folder.
Remarks Workspace::ReturnToPlain(const FileTimes& before) const {
  Remarks remarks;
  std::vector<std::string> changed = ChangedFiles(before, ListTree());
  std::ranges::copy_if(ListDirectory(directory_), std::back_inserter(changed), IsRemarkFile);
  for (const std::string& path : changed) {
    if (IsRemarkFile(path)) {
      ParseRemarks(path, MappedFile(path).bytes(), remarks);
      if (!before.contains(path)) fs::remove(path);
    } else if (!plain_.copies.contains(path) && IsBuildProduct(path)) {
      MakeOutOfDate(path);
    }
  }
  plain_.Restore();
  return remarks;
}

Build Workspace::BuildWith(const Recipe& recipe, const std::string& purpose) {
  const FileTimes before = ListTree();
  const std::string log = NewPath("log");
  Build build;
  try {
    for (const std::string& stamp : stamps_) fs::remove(stamp);
    CompileAll(before, WriteScript(project_, recipe, directory_, Script::kBuild), log,
               "building " + purpose);
    build = Capture(log);
  } catch (...) {
    ReturnToPlain(before);
    throw;
  }
  build.remarks = ReturnToPlain(before);
  return build;
}

Build Workspace::Rewrite(const Build& input, const Recipe& recipe, const std::string& purpose) {
  const std::string log = NewPath("log");
  input.files.Install();
  Run(WriteScript(project_, recipe, directory_, Script::kRewrite), log, "rewriting " + purpose);
  return Capture(log);
}

Build Workspace::BuildInPlace() {
  CompileAll(ListTree(), project_.commands, "", "building");
  return Capture("");
}

Build Workspace::Adopt(const std::vector<std::string>& binaries) {
  Build build;
  for (size_t i = 0; i < binaries.size(); ++i) {
    CopyBinary(binaries[i], build.binaries.emplace_back(NewPath("binary")));
    build.files.copies[RealPath(project_.binaries[i])] = build.binaries.back();
  }
  return build;
}

std::vector<std::string> Workspace::Archives() const {
  std::vector<std::string> archives;
  for (const auto& [path, time] : ListTree()) {
    if (IsArchiveName(path)) archives.push_back(PathFromTop(path));
  }
  return archives;
}

void Workspace::Leave(const Build& build) {
  plain_.Restore();
  build.files.Install();
  has_left_ = true;
}

}  // namespace fdo
