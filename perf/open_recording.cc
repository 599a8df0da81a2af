#include "perf/open_recording.h"

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/output_file.h"
#include "perf/perf_data_reader.h"
#include "perf/perf_header.h"
#include "perf/perf_script.h"
#include "samples/text_samples.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void FailForeign(const MappedFile& file) {
  const std::string_view bytes = file.bytes();
  const std::string& path = file.path();
  if (bytes.empty())
    Fail(path, ": the file is empty; check that perf record ran, and record again");
  if (LooksLikeElf(bytes)) {
    Fail(path, ": is a binary, not a recording; are --binary and --profile swapped?");
  }
  if (bytes.starts_with("PERFFILE")) {
    Fail(path, ": has the first perf.data format, of before 2012; record with a newer perf");
  }
  for (const char* magic : {"\x1f\x8b", "\x28\xb5\x2f\xfd",
                            "\xfd"
                            "7zXZ",
                            "BZh"}) {
    if (bytes.starts_with(magic)) {
      Fail(path, ": is a compressed file; decompress it, or pipe it in with --profile=-");
    }
  }
  if (bytes.starts_with("[") && bytes.substr(0, 1 << 20).find("->") != std::string_view::npos) {
    Fail(path, ": has calling contexts in llvm-profgen's unsymbolized form; give it to ",
         "create_llvm_prof with --unsymbolized_profile");
  }
  Fail(path,
       ": is not a perf.data file, perf script output or a text sample file; name what "
       "perf record wrote");
}

}  // namespace

std::string RecordingFile(const std::string& path) {
  return IsDirectory(path) && IsPerfDirectory(path) ? path + "/data" : path;
}

std::vector<std::string> ListRecordings(const std::vector<std::string>& paths,
                                        Diagnostics& diagnostics) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (const std::string file = RecordingFile(path); !IsDirectory(file)) {
      files.push_back(file);
      continue;
    }
    const size_t before = files.size();
    std::set<std::string> seen;  // A link such as "latest" names a recording again.
    std::vector<std::string> skipped;
    for (const std::string& entry : ListDirectory(path)) {
      const std::string file = RecordingFile(entry);
      bool usable = IsRegularFile(file);
      if (usable) {
        const MappedFile contents(file);
        usable = LooksLikeRecording(contents.bytes()) || LooksLikeTextSamples(contents.bytes());
      }
      std::error_code ignored;
      if (usable && !seen.insert(fs::canonical(file, ignored)).second) continue;
      (usable ? files : skipped).push_back(file);
    }
    if (files.size() == before)
      Fail(path, ": the directory holds no recordings; name one that does");
    if (!skipped.empty()) diagnostics.Warn("skipped what is no recording: ", Join(skipped, ", "));
  }
  if (files.empty()) Fail("no recording was named; name one with --profile");
  return files;
}

void CheckOutputIsNoRecording(const std::string& output, const std::vector<std::string>& paths) {
  if (IsWrittenInPlace(output) || !IsRegularFile(output)) return;
  const fs::path directory = fs::path(FollowLinks(output)).parent_path() / ".";
  const std::string name(BaseName(FollowLinks(output)));
  const bool is_stream = name.starts_with("data.") && ParseDecimal(name.substr(5));
  Diagnostics unused;
  for (const std::string& file : ListRecordings(paths, unused)) {
    if (IsSameFile(file == "-" ? "/dev/stdin" : file, output) ||
        (is_stream && IsSameFile(file, directory / "data"))) {
      Fail(output, ": the output would replace the input ", file, "; choose another output");
    }
  }
}

bool LooksLikeRecording(std::string_view bytes) {
  return LooksLikePerfData(bytes) || (LooksLikePerfScript(bytes) && !LooksLikeTextSamples(bytes));
}

std::unique_ptr<Recording> OpenRecording(MappedFile file, int jobs, Diagnostics& diagnostics,
                                         const SamplePreview& preview) {
  if (LooksLikePerfData(file.bytes()))
    return OpenPerfData(std::move(file), jobs, diagnostics, preview);
  if (LooksLikePerfScript(file.bytes())) return OpenPerfScript(std::move(file), jobs, diagnostics);
  FailForeign(file);
}

}  // namespace fdo
