// One run's builds of a project, and its scratch folder.
//
// Between builds, the project's objects and programs are those of the plain build: each other build
// is copied away, and the plain files are put back. A run never uses what another has left.

#ifndef FDO_OPTIMIZE_WORKSPACE_H_
#define FDO_OPTIMIZE_WORKSPACE_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_descriptor.h"
#include "base/text.h"
#include "optimize/build_tree.h"
#include "optimize/project.h"
#include "optimize/recipe.h"
#include "optimize/remarks.h"

namespace fdo {

// Takes what is being done, or with `passing` a state that the next call replaces.
using Progress = std::function<void(const std::string& text, bool passing)>;

struct Build {
  std::vector<std::string> binaries;  // Copies of the project's, in order.
  SavedFiles files = {};              // Those, and the shared libraries that the project links.
  std::string log = {};
  Remarks remarks = {};
};

class Workspace {
 public:
  // Works in a new hidden folder within `folder`. Fails if another run has one of the binaries or
  // the build directory.
  Workspace(Project project, const std::string& folder, Progress progress);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  // Puts the binaries back as they were, unless Leave was called, and deletes the scratch folder.
  ~Workspace();

  const Project& project() const { return project_; }
  std::string Path(std::string_view name) const { return directory_ + '/' + std::string(name); }
  void Say(const std::string& text, bool passing = false) const { progress_(text, passing); }

  // A name in the scratch folder that nothing has yet.
  std::string NewPath(std::string_view kind) { return Path(StrCat(kind, '-', ++paths_)); }

  // Compilers of this family get the recipes from now on.
  void SetCompiler(std::string family) { project_.compiler = std::move(family); }

  // Comes first. It compiles everything, as the objects that are there may have had a profile.
  Build BuildPlain();

  // In place of that, where no plain build is needed: the tree is put back as it is now.
  void KeepTree();

  // `purpose` completes "building ...". Collects the remarks if the flags ask for them.
  Build BuildWith(const Recipe& recipe, const std::string& purpose);

  // Runs the recipe's rewrite alone, on `input`.
  Build Rewrite(const Build& input, const Recipe& recipe, const std::string& purpose);

  // Runs the project's commands with our own environment and streams, and leaves what they make.
  Build BuildInPlace();

  // These files as a build, each in the place of one of the project's binaries.
  Build Adopt(const std::vector<std::string>& binaries);

  // The static libraries in the build directory.
  std::vector<std::string> Archives() const;

  // Ends the run with this build in place.
  void Leave(const Build& build);

 private:
  void Lock(const std::string& path, const std::string& shown);
  void Run(const std::string& commands, const std::string& log, const std::string& doing) const;
  void CompileAll(const FileTimes& files, const std::string& commands, const std::string& log,
                  const std::string& doing) const;
  Build Capture(const std::string& log);
  Remarks ReturnToPlain(const FileTimes& before) const;
  FileTimes ListTree() const;

  Project project_;
  std::string directory_;
  Progress progress_;
  std::vector<FileDescriptor> locks_;
  bool made_folder_ = false;
  int paths_ = 0;
  SavedFiles before_;  // The binaries.
  SavedFiles plain_;   // All that the plain build made.
  std::vector<std::string> libraries_;
  std::vector<std::string> stamps_;  // Among `plain_`. Each later build starts without them.
  bool has_left_ = false;
};

}  // namespace fdo

#endif  // FDO_OPTIMIZE_WORKSPACE_H_
