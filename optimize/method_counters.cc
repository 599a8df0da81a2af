// GCC's -fprofile-use, with counters that are estimated from samples.

#include <filesystem>

#include "base/error.h"
#include "base/output_file.h"
#include "convert/gcda_files.h"
#include "gcc/counters/compiler_flags.h"
#include "gcc/counters/notes_files.h"
#include "optimize/method.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// GCC looks for an object's counters under its absolute path, or under that path with '#' for '/'.
// The folder names them from the top of the project, so that a copy of that finds them too.
constexpr std::string_view kPlaceCounters = R"sh(for file in "$profiles/$stem"/*; do
  path=$(realpath -m "./$(basename "$file" | sed 's|#|/|g; s|\^|..|g')")
  mkdir -p "$scratch/$stem${path%/*}"
  cp "$file" "$scratch/$stem$path"
  [ ${#path} -gt 255 ] || cp "$file" "$scratch/$stem/$(printf %s "$path" | tr / '#')"
done
)sh";

std::string NameInFolder(const fs::path& notes, const fs::path& copies) {
  const fs::path original = "/" / fs::relative(notes, copies).replace_extension(".gcda");
  return MangledPath(fs::relative(original));
}

void ConvertToCounters(const Conversion& job) {
  if (!IsDirectory(job.notes)) {
    Fail(job.binaries[0].path(), ": the method counters needs GCC's notes from the recorded ",
         "build; keep the objects within the project");
  }
  const NotesIndex notes(FindNotes({job.notes}, job.read.jobs));
  const ProgramCounters counters = CreateCounters(job.binaries, job.read, notes, job.diagnostics);
  const std::string& folder = job.outputs[1];
  fs::remove_all(folder);
  fs::create_directory(folder);
  for (size_t i = 0; i < notes.files().size(); ++i) {
    const ObjectGraphs& file = notes.files()[i];
    WriteOutput(StrCat(folder, '/', NameInFolder(file.path, job.notes)),
                SerializeGcda(file.notes, counters.files[i], counters.largest_count));
  }
}

// The proof of use goes by lines, so the same recording also gives a profile of those.
Plan PlanCounters(const Toolchain& toolchain, const std::string& stem) {
  const Plan lines = GccMethods()[0].plan(toolchain, stem);
  if (!lines.obstacle.empty()) return {.obstacle = lines.obstacle};
  return {.recorded = {{std::string(kTrainingFlags)}},
          .obstacle_in =
              [](const Binary&) { return "must record its own build, and cannot use --profile"; },
          .convert =
              [convert_lines = lines.convert](const Conversion& job) {
                ConvertToCounters(job);
                convert_lines(job);
              },
          .optimized = {.flags = {"-g", std::string(kUseFlags), "-fprofile-use=$scratch/" + stem,
                                  "-Wno-error"},
                        .profiles = {lines.optimized.profiles[0], stem},
                        .prepare = StrCat("stem=", stem, '\n', kPlaceCounters)},
          .remark_flags = {"-fdump-ipa-profile-lineno"}};
}

}  // namespace

std::vector<Method> CounterMethods() {
  return {{"counters", Method::Stage::kCompile, true, PlanCounters}};
}

}  // namespace fdo
