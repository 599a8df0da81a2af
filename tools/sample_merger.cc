#include <gflags/gflags.h>

#include "base/error.h"
#include "base/output_file.h"
#include "base/output_lock.h"
#include "perf/open_recording.h"
#include "sample_reader.h"
#include "tools/recording_flags.h"

DEFINE_string(output_file, "data.txt", "The text sample file to write, or to add to if it exists");
DEFINE_bool(once, false,
            "Skip recordings that the output or an earlier input holds already, so that a "
            "repeated job cannot count one twice");

namespace fdo {
namespace {

bool HoldsEarlierSamples(const std::string& path) {
  if (IsWrittenInPlace(path) || !IsRegularFile(path)) return false;
  const MappedFile file(path);
  if (file.bytes().empty()) return false;
  if (LooksLikeTextSamples(file.bytes())) return true;
  Fail(path, ": exists and is not a text sample file; choose another --output_file");
}

int MergeSamples(const CommandLine& given, Diagnostics& diagnostics) {
  const CommandLine command = WithArgumentsAs("profile", given);
  command.WarnOf({"dwp"}, "here, as no debug info is read");
  ReadOptions options = ReadOptionsFromFlags(command);
  options.each_recording_once = FLAGS_once;
  const Binary binary = OpenOneBinary(command, "a sample file is for one binary");
  CheckOutputs(command, {FLAGS_output_file});

  SampleReader reader({&binary, 1}, options, diagnostics);
  const OutputLock other_jobs(FLAGS_output_file);
  const bool adds = HoldsEarlierSamples(FLAGS_output_file);
  if (adds) {
    reader.Read(FLAGS_output_file);
    WarnOfHardLinks(FLAGS_output_file, diagnostics);
  }
  for (const std::string& path : ListRecordings(options.paths, diagnostics)) {
    if (!adds || !IsSameFile(path, FLAGS_output_file)) reader.Read(path);
  }
  SampleWeights weights;
  const SampleCounts counts = std::move(reader.Finish(weights)[0]);
  WriteOutput(FLAGS_output_file,
              SerializeTextSamples(counts, reader.sources(), binary.elf(), weights));
  diagnostics.Note("wrote ", Plural(counts.ranges.size(), "range"), ", ", counts.branches.size(),
                   " branches and ", counts.hits.size(), " sampled addresses to ",
                   FLAGS_output_file);
  diagnostics.EndPhase("write the samples");
  return 0;
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "sample_merger",
      .example = "sample_merger --binary=./app --profile=perf.data --output_file=app.samples",
      .about =
          "Adds recordings or text samples into a small text sample file. It needs no debug info,\n"
          "and the converters take the result as --profile. Inputs may also be plain arguments.",
      .flags = fdo::WithRecordingFlags({"output_file", "once"}),
      .aliases = {{"out", "output_file"}, {"output", "output_file"}, {"profiles", "profile"}},
      .defaults = {{"binary", "data.binary"}, {"profile", "data.profile"}},
      .takes_arguments = true};
  fdo::RunTool(tool, argc, argv, fdo::MergeSamples);
}
