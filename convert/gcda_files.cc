#include "convert/gcda_files.h"

#include <deque>
#include <filesystem>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/output_file.h"
#include "gcc/counters/estimates.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// The one file name that GCC makes of a path.
std::string MangledPath(const fs::path& path) {
  std::string name;
  for (const fs::path& part : path.relative_path()) {
    StrAppend(name, '#', part == ".." ? "^" : part.native());
  }
  return name;
}

// The notes do not say whether the object's path was relative, so a directory gets both names.
std::vector<fs::path> GcdaPathsOf(const ObjectGraphs& file, const GcdaFileOptions& options) {
  const fs::path beside = fs::path(file.path).replace_extension(".gcda");
  if (options.directory.empty()) return {beside};
  const fs::path absolute = fs::absolute(beside).lexically_normal();
  std::vector<fs::path> paths = {options.directory / absolute.relative_path()};
  // GCC joins a relative path to its own directory.
  const fs::path directory = file.notes.directory;
  if (const std::string name = MangledPath(directory / fs::relative(absolute, directory));
      name.size() <= NAME_MAX) {
    paths.push_back(fs::path(options.directory) / name);
  }
  return paths;
}

bool HasCounts(std::span<const FunctionCounters> functions) {
  return std::ranges::any_of(functions, [](const FunctionCounters& function) {
    return std::ranges::any_of(function.arcs, [](Count count) { return count > 0; });
  });
}

// The counters of each program. The appendix has their names and a file for each, or just the name
// of an only one.
using Parts = std::map<std::string, Gcda>;

Parts ReadParts(const std::string& path, const Notes& notes) {
  if (!IsRegularFile(path)) return {};
  const MappedFile file(path);
  Parts parts;
  for (ByteCursor in(ReadGcda(file.bytes(), path, notes).appendix, path); !in.at_end();) {
    const std::string_view name = in.Bytes(in.U32());
    const std::string_view bytes = in.at_end() ? file.bytes() : in.Bytes(in.U32());
    Gcda part = ReadGcda(bytes, path, notes);
    if (HasCounts(part.functions)) parts[std::string(name)] = std::move(part);
  }
  return parts;
}

std::string SumOf(const Parts& parts, const Notes& notes, uint32_t largest_count) {
  std::vector<FunctionCounters> sum(notes.functions.size());
  std::string appendix;
  const auto append = [&](std::string_view bytes) {
    AppendInteger<uint32_t>(appendix, bytes.size());
    appendix += bytes;
  };
  if (!parts.empty()) largest_count = 0;
  for (const auto& [name, part] : parts) {
    for (size_t i = 0; i < sum.size(); ++i) sum[i].Add(part.functions[i]);
    largest_count = std::max(largest_count, part.largest_count);
    append(name);
    if (parts.size() > 1) append(SerializeGcda(notes, part.functions, part.largest_count));
  }
  return SerializeGcda(notes, sum, largest_count, appendix);
}

}  // namespace

void CheckGcdaFiles(const NotesIndex& notes, const GcdaFileOptions& options) {
  if (options.replace_all) return;
  for (const ObjectGraphs& file : notes.files()) {
    for (const fs::path& path : GcdaPathsOf(file, options)) {
      if (!IsRegularFile(path) || IsEstimatedGcda(MappedFile(path).bytes())) continue;
      Fail(path.native(),
           ": holds counters that create_gcda did not write, such as those of an instrumented "
           "run; move it away, write elsewhere with --out, or replace it with --force");
    }
  }
}

std::set<std::string> WriteGcdaFiles(const NotesIndex& notes, const ProgramCounters& counters,
                                     const GcdaFileOptions& options) {
  std::deque<OutputFile> outputs;
  std::set<std::string> others;
  for (size_t i = 0; i < notes.files().size(); ++i) {
    const ObjectGraphs& file = notes.files()[i];
    const std::vector<fs::path> paths = GcdaPathsOf(file, options);
    Parts parts = options.replace_all ? Parts() : ReadParts(paths[0], file.notes);
    parts.erase(options.program);
    for (auto& [name, part] : parts) {
      others.insert(name);
      for (size_t k = 0; k < part.functions.size(); ++k) {
        if (part.functions[k].operands.empty()) continue;
        DropStaleValues(file.notes.functions[k], file.block_readers[k](), part.functions[k]);
      }
    }
    if (HasCounts(counters.files[i])) {
      parts[options.program] = {counters.files[i], counters.largest_count};
    }
    const std::string bytes = SumOf(parts, file.notes, counters.largest_count);
    for (const fs::path& path : paths) {
      std::error_code reported_below;
      fs::create_directories(path.parent_path(), reported_below);
      CheckOutput(path);
      outputs.emplace_back(path).Append(bytes);
      outputs.back().Close();  // A build can have more objects than a process has descriptors.
    }
  }
  for (OutputFile& output : outputs) output.Commit();
  return others;
}

}  // namespace fdo
