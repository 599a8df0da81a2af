#include <gflags/gflags.h>

#include "base/error.h"
#include "launch/intercepted.h"
#include "launch/launch.h"
#include "tools/command_line.h"

DEFINE_string(profile, "",
              "From create_gcov or create_llvm_prof. A relative path is also looked for in the "
              "directories above. Without it, the build is only made fit to record");
DEFINE_double(
    fail_under, 0,
    "Fail the link, with status 2, if less than this percentage of the profile was applied");

namespace fdo {
namespace {

int Compile(const CommandLine& command, Diagnostics& diagnostics) {
  command.Refuse({"jobs"}, "on one command of a compiler");
  if (command.arguments.empty()) Fail("name the compiler, as in: fdo_cc gcc -O2 -c app.c");
  if (command.Has("profile") && FLAGS_profile.empty()) Fail("--profile takes a file");
  if (!command.Has("profile")) command.Refuse({"fail_under"}, "without --profile");
  const bool is_percentage = FLAGS_fail_under >= 0 && FLAGS_fail_under <= 100;
  if (!is_percentage) Fail("--fail_under takes a percentage from 0 to 100");
  const LaunchOptions options{FLAGS_profile, FLAGS_fail_under / 100};
  if (IsIntercepted()) return LaunchIntercepted(command.arguments, options, diagnostics);
  return Launch(command.arguments, options, diagnostics);
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{.name = "fdo_cc",
                       .example =
                           "make CC='fdo_cc --profile=app.afdo gcc'\n"
                           "record_branches -- ./app\n"
                           "create_gcov --binary=app --profile=perf.data --gcov=app.afdo",
                       .about =
                           "Runs GCC or clang with a profile that it fits to the source as that is "
                           "today. It stands\n"
                           "in front of the compiler, for compiling and linking, and what it "
                           "builds can be recorded\n"
                           "for the next profile. The first time, leave out --profile.",
                       .flags = {"profile", "fail_under"},
                       .takes_arguments = true,
                       .arguments_are_a_command = true};
  fdo::RunTool(tool, argc, argv, fdo::Compile);
}
