#include "tools/binary_flags.h"

#include <gflags/gflags.h>

#include <filesystem>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/output_file.h"

DEFINE_string(debug_binary, "", "The file with the binary's debug info, if it is not found");
DEFINE_string(debug_dir, "", "A directory to search for debug files, before /usr/lib/debug");
DEFINE_string(dwp, "", "The split DWARF package, if it is not BINARY.dwp");

namespace fdo {
namespace {

// A path on each line.
void AppendListed(const std::string& list, std::vector<std::string>& paths) {
  const MappedFile file(list);
  const size_t before = paths.size();
  LineReader lines(file.bytes(), file.path());
  while (const auto line = lines.Next()) {
    if (line->find('\0') != std::string_view::npos) lines.FailHere("is no text; leave out the @");
    paths.emplace_back(Trim(*line));
  }
  if (paths.size() == before) Fail(list, ": lists no files; put a path on each line");
}

}  // namespace

std::vector<std::string> PathsOf(const CommandLine& command, const std::string& flag) {
  std::vector<std::string> paths;
  for (const std::string& value : command.Values(flag)) {
    std::error_code ignored;
    if (std::filesystem::exists(value, ignored)) {
      paths.push_back(value);
      continue;
    }
    if (value.starts_with('@')) {
      AppendListed(value.substr(1), paths);
      continue;
    }
    for (const std::string_view group : Split(value, ',')) {
      const bool is_whole = std::filesystem::exists(Trim(group), ignored);
      for (const std::string_view piece : is_whole ? std::vector{group} : Split(group, ';')) {
        if (!Trim(piece).empty()) paths.emplace_back(Trim(piece));
      }
    }
  }
  return paths;
}

BinaryOptions BinaryOptionsFromFlags(const CommandLine& command, const std::string& flag) {
  BinaryOptions options{PathsOf(command, flag), PathsOf(command, "debug_binary")};
  const std::vector<std::string> first = PathsOf(command, "debug_dir");
  options.debug_directories.insert(options.debug_directories.begin(), first.begin(), first.end());
  options.dwp = FLAGS_dwp;
  return options;
}

std::vector<Binary> OpenBinaries(const CommandLine& command) {
  const BinaryOptions options = BinaryOptionsFromFlags(command);
  if (!command.Has("binary") && !options.paths.empty() && !IsRegularFile(options.paths[0])) {
    Fail("cannot open the default ", options.paths[0], "; add --binary=FILE");
  }
  return OpenBinaries(options);
}

Binary OpenOneBinary(const CommandLine& command, std::string_view why) {
  std::vector<Binary> binaries = OpenBinaries(command);
  if (binaries.size() > 1) {
    Fail(binaries[1].path(), ": ", why, ", and ", binaries[0].path(),
         " was named too; run once for each");
  }
  return std::move(binaries[0]);
}

void CheckOutputs(const CommandLine& command, const std::vector<std::string>& outputs,
                  std::vector<std::string> inputs) {
  for (const char* flag :
       {"binary", "debug_binary", "dwp", "from", "profile", "to", "unsymbolized_profile"}) {
    if (!gflags::GetCommandLineOption(flag, &inputs.emplace_back())) continue;
    std::ranges::copy(PathsOf(command, flag), std::back_inserter(inputs));
    for (const std::string& value : command.Values(flag)) {
      if (value.starts_with('@')) inputs.push_back(value.substr(1));
    }
  }
  CheckOutputs(outputs, inputs);
}

}  // namespace fdo
