#include "report/source_excerpts.h"

#include <unistd.h>

#include <algorithm>

#include "base/line_reader.h"
#include "base/text.h"

namespace fdo {
namespace {

constexpr uint32_t kLinesAround = 6;
constexpr size_t kLongestLine = 400;

// Larger offsets are lines above the declaration, which wrapped around.
constexpr uint32_t kLargestOffset = 0x7fff;

bool IsReadable(const std::string& path) {
  return IsRegularFile(path) && access(path.c_str(), R_OK) == 0;
}

}  // namespace

std::string SourceExcerpts::Find(const std::string& path) const {
  const std::string rooted = "/" + path;
  for (size_t at = 0; at != std::string::npos; at = rooted.find('/', at + 1)) {
    for (const std::string& directory : directories_) {
      std::string candidate = directory + rooted.substr(at);
      if (IsReadable(candidate)) return candidate;
    }
  }
  return path != "-" && IsReadable(path) ? path : "";
}

const SourceExcerpts::File& SourceExcerpts::Load(const std::string& path) {
  const auto [entry, added] = files_.try_emplace(path);
  File& file = entry->second;
  const std::string found = added ? Find(path) : "";
  if (found.empty()) return file;
  std::string_view text = WithoutByteOrderMark(file.mapped.emplace(found).bytes());
  if (text.ends_with('\n')) text.remove_suffix(1);
  file.lines = Split(text, '\n');
  return file;
}

std::map<uint32_t, std::string_view> SourceExcerpts::Of(const SourcePosition& position,
                                                        const FunctionProfile& function) {
  std::map<uint32_t, std::string_view> excerpt;
  const std::vector<std::string_view>& lines = Load(position.file).lines;
  const auto add_around = [&](uint64_t line) {
    if (line > lines.size()) return;
    const uint64_t first = line - std::min<uint64_t>(line - position.line, kLinesAround);
    const uint64_t last = std::min<uint64_t>(line + kLinesAround, lines.size());
    for (uint64_t number = first; number <= last; ++number) {
      std::string_view text = lines[number - 1].substr(0, kLongestLine);
      if (text.ends_with('\r')) text.remove_suffix(1);
      excerpt.emplace(number, text);
    }
  };
  add_around(position.line);
  for (const auto& [location, counts] : function.body) {
    const uint64_t line = uint64_t{position.line} + location.offset;
    const bool belongs_to_no_line = (line & 0xffff) == 0;
    if (location.offset <= kLargestOffset && !belongs_to_no_line) add_around(line);
  }
  return excerpt;
}

std::vector<std::string> SourceExcerpts::FilesRead() const {
  std::vector<std::string> paths;
  for (const auto& [path, file] : files_) {
    if (file.mapped) paths.push_back(file.mapped->path());
  }
  return paths;
}

void SourceExcerpts::NoteMissing(Diagnostics& diagnostics) const {
  std::vector<std::string> missing;
  for (const auto& [path, file] : files_) {
    if (!file.mapped) missing.push_back(path);
  }
  if (missing.empty()) return;
  diagnostics.Note("did not find ", Plural(missing.size(), "source file"), ", such as ",
                   Printable(missing[0]), "; name their directory with --source_dir");
}

}  // namespace fdo
