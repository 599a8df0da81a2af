#include <gflags/gflags.h>

#include <filesystem>

#include "base/error.h"
#include "base/output_file.h"
#include "convert/gcda_files.h"
#include "gcc/counters/compiler_flags.h"
#include "gcc/counters/notes_files.h"
#include "tools/recording_flags.h"

DEFINE_string(print_flags, "",
              "Print GCC's flags for the build to record (train) or the optimized one (use)");
DEFINE_string(out, "",
              "Write into this directory, for -fprofile-use=DIR, and not beside the notes");
DEFINE_bool(force, false, "Also replace the counters of an instrumented run or of other programs");

namespace fdo {
namespace {

int PrintFlags() {
  if (FLAGS_print_flags != "train" && FLAGS_print_flags != "use") {
    Fail("--print_flags takes train or use, not ", Quote(FLAGS_print_flags));
  }
  WriteOutput("-", StrCat(FLAGS_print_flags == "train" ? kTrainingFlags : kUseFlags, '\n'));
  return 0;
}

// Programs of one build may have one name in different directories.
std::string ProgramName(const std::string& binary, const std::string& build) {
  const std::filesystem::path within = std::filesystem::relative(binary, build);
  return within.empty() || *within.begin() == ".." ? std::string(BaseName(binary))
                                                   : within.native();
}

int Convert(const CommandLine& command, Diagnostics& diagnostics) {
  if (command.Has("print_flags")) {
    command.Refuse(AllBut("print_flags"), "with --print_flags");
    return PrintFlags();
  }
  if (command.arguments.empty()) {
    Fail("name the directories that hold the build's objects, such as . for this one");
  }
  if (FLAGS_out == "-") Fail("--out takes a directory, since each object has its own counters");
  const ReadOptions read = ReadOptionsFromFlags(command);
  const std::vector<Binary> binaries = OpenBinaries(command);
  const NotesIndex notes(FindNotes(command.arguments, command.jobs));
  const GcdaFileOptions files{FLAGS_out, ProgramName(binaries[0].path(), command.arguments[0]),
                              FLAGS_force};
  CheckGcdaFiles(notes, files);
  diagnostics.EndPhase("read the notes");

  const ProgramCounters counters = CreateCounters(binaries, read, notes, diagnostics);

  if (const std::set<std::string> kept = WriteGcdaFiles(notes, counters, files); !kept.empty()) {
    diagnostics.Note("kept the counts of ", Plural(kept.size(), "other program"), ", such as ",
                     Quote(*kept.begin()), "; --force drops them");
  }
  diagnostics.Note("wrote the counters of ", Plural(notes.files().size(), "object"),
                   FLAGS_out.empty() ? " beside their notes" : " to " + FLAGS_out);
  diagnostics.EndPhase("write the counters");
  ExitWithSuccess(diagnostics);
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "create_gcda",
      .example =
          "gcc -O2 $(create_gcda --print_flags=train) -c *.c && gcc *.o -o app\n"
          "record_branches -- ./app\n"
          "create_gcda --binary=app --profile=perf.data .\n"
          "gcc -O2 $(create_gcda --print_flags=use) -c *.c && gcc *.o -o app",
      .about =
          "Turns a perf recording into the counters that GCC's -fprofile-use reads. It finds the\n"
          ".gcno files under each directory that it is given, and writes a .gcda beside each.\n"
          "--profile also takes a profile from create_gcov or profile_merger.",
      .flags = fdo::WithRecordingFlags({"print_flags", "out", "force"}),
      .takes_arguments = true};
  fdo::RunTool(tool, argc, argv, fdo::Convert);
}
