#include <gflags/gflags.h>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "formats/gcov_dump.h"
#include "formats/gcov_reader.h"
#include "formats/graph_trailer.h"
#include "model/merge.h"
#include "tools/command_line.h"

DEFINE_string(out, "-", "Where to write the text");

namespace fdo {
namespace {

int DumpGcov(const CommandLine& command, Diagnostics& diagnostics) {
  if (command.arguments.size() != 1) Fail("give exactly one profile; see dump_gcov --help");
  CheckOutput(FLAGS_out, command.arguments);
  const MappedFile input(command.arguments[0]);
  std::string_view bytes = input.bytes();
  TakeGraphTrailer(bytes);
  auto [version, profile, from_plain_samples, fit] = ReadGcov(bytes, input.path());
  DropFiles(profile);
  WriteOutput(FLAGS_out, DumpGcovText(profile));
  diagnostics.Note(input.path(), ": ", Describe(version), ", ",
                   Plural(profile.functions.size(), "function"),
                   profile.modules.empty() ? "" : ", " + Plural(profile.modules.size(), "module"));
  return 0;
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "dump_gcov",
      .example = "dump_gcov app.afdo",
      .about =
          "Prints a GCC sample profile of any version as text. Under each function, a line gives\n"
          "OFFSET[.DISCRIMINATOR]: and then a count with its call targets, or an inlined callee.\n"
          "OFFSET counts lines from the one that holds the function's name.",
      .flags = {"out"},
      .takes_arguments = true};
  fdo::RunTool(tool, argc, argv, fdo::DumpGcov);
}
