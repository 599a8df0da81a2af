// One source file's compilation, and the steps of it that both compilers share.

#ifndef FDO_LAUNCH_JOB_H_
#define FDO_LAUNCH_JOB_H_

#include <span>
#include <string>

#include "base/diagnostics.h"
#include "formats/unit_record.h"
#include "launch/command.h"
#include "launch/launch_profile.h"
#include "launch/process.h"
#include "rebase/graph_counts.h"

namespace fdo {

struct CompileJob {
  // What the user's command ends with, after `attempt` ran it with `flags`. A profile changes what
  // the optimizers see, so where they have complained the messages and the status are those of the
  // plain command. Sets `is_plain` if only that gave an object.
  int Settle(const Words& flags, const Finished& attempt);

  // For when one of our own runs of the compiler has failed, most often as the source is wrong.
  int CompilePlainly(const Finished& failure);

  // Sets the functions' counts from the profile, and starts the object's record.
  UnitRecord Count(std::span<CurrentFunction> functions) const;

  bool makes_object() const { return compilation.command.goal != CompilerCommand::Goal::kAssembly; }

  const Compilation& compilation;
  const LaunchProfile& profile;
  Diagnostics& diagnostics;
  Name unit = compilation.command.InDebugInfo(compilation.source);
  Scratch scratch = {};
  bool is_plain = false;
};

// Whether a compiler gave any of the warnings that come and go with inlining and unrolling.
bool HasOptimizersWarning(std::string_view messages);

// Each returns the command's status.
int CompileWithGcc(CompileJob& job);
int CompileWithClang(CompileJob& job);

// The debug info that GCC must write, with no more of it than the user asked for and we need.
Words GccDebugFlags(const CompilerCommand& command);

}  // namespace fdo

#endif  // FDO_LAUNCH_JOB_H_
