// The driver's scratch folder, and the builds that it keeps there.
//
// Each step leaves its result under a key made from the plain build and all else that went into
// the step. A run that follows an unfinished one finds those results and goes on from them.

#ifndef FDO_OPTIMIZE_WORKSPACE_H_
#define FDO_OPTIMIZE_WORKSPACE_H_

#include <functional>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"
#include "optimize/project.h"
#include "optimize/recipe.h"
#include "optimize/remarks.h"

namespace fdo {

// Takes what is being done, or with `passing` a state that the next call replaces.
using Progress = std::function<void(const std::string& text, bool passing)>;

struct Build {
  std::string binary;  // A copy, with the original's base name.
  std::string log;
  Remarks remarks = {};
  // If the flags asked for GCC's notes, this folder has them and their dumps, by absolute path.
  std::string notes = {};
};

// Replaces `to`, or the file that it links to, in one step.
void CopyBinary(const std::string& from, const std::string& to);

uint64_t HashFile(const std::string& path);

class Workspace {
 public:
  // Works in a hidden folder within `folder`. Fails if another run is doing so.
  Workspace(Project project, const std::string& folder, Progress progress);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  // Puts the binary given to Leave in its place.
  ~Workspace();

  const Project& project() const { return project_; }
  std::string Path(std::string_view name) const { return directory_ + '/' + std::string(name); }
  void Say(const std::string& text, bool passing = false) const { progress_(text, passing); }

  // A folder for the step that `key` describes.
  std::string StepFolder(std::string_view kind, std::string_view key) const;

  // Always builds, since the result is what tells whether the sources have changed.
  Build BuildPlain();

  // `purpose` completes "building ...". Collects the remarks if the flags ask for them.
  Build BuildWith(const Recipe& recipe, const std::string& purpose);

  // Runs the recipe's rewrite alone, on `input`.
  Build Rewrite(const Build& input, const Recipe& recipe, const std::string& purpose);

  // Builds plainly once more, so that no object file or other binary keeps a stage's flags.
  void RestoreProject();

  // Puts a binary where the training and test commands expect it.
  void Install(const std::string& binary) const { CopyBinary(binary, project_.binary); }

  // Chooses what is at --binary when the run ends, in whatever way.
  void Leave(const std::string& binary) { to_leave_ = binary; }

  // Installs that binary and deletes the scratch folder.
  void Finish();

 private:
  void InstallLast();
  std::string KeyOf(const Recipe& recipe) const;
  void RunScript(const std::string& script, const std::string& log, const std::string& doing) const;

  Project project_;
  std::string directory_;
  Progress progress_;
  FileDescriptor lock_;
  uint64_t plain_hash_ = 0;
  std::string to_leave_;
  bool has_stage_flags_ = false;
};

}  // namespace fdo

#endif  // FDO_OPTIMIZE_WORKSPACE_H_
