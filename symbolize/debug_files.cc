#include "symbolize/debug_files.h"

#include <zlib.h>

#include <filesystem>
#include <optional>

#include "base/byte_cursor.h"
#include "base/error.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSystemDebugDirectory = "/usr/lib/debug/";

struct DebugLink {
  std::string_view name;
  uint32_t checksum;
};

std::optional<DebugLink> ReadDebugLink(const ElfFile& program) {
  const ElfSection* section = program.FindSection(".gnu_debuglink");
  if (section == nullptr || section->bytes.size() < 8) return std::nullopt;
  ByteCursor cursor(section->bytes, program.path(), program.byte_order());
  return DebugLink{cursor.PaddedString(section->bytes.size() - 4), cursor.U32()};
}

fs::path RealDirectoryOf(const ElfFile& file) {
  std::error_code ignored;
  return fs::canonical(file.path(), ignored).parent_path();
}

std::vector<fs::path> PathsByBuildId(const std::string& id,
                                     const std::vector<std::string>& directories) {
  std::vector<fs::path> paths;
  if (id.size() <= 2) return paths;
  paths.reserve(directories.size());
  for (const std::string& directory : directories) {
    paths.emplace_back(
        StrCat(directory, "/.build-id/", id.substr(0, 2), '/', id.substr(2), ".debug"));
  }
  return paths;
}

template <class Predicate>
std::unique_ptr<ElfFile> OpenFirst(const std::vector<fs::path>& paths, Predicate accept) {
  for (const fs::path& path : paths) {
    if (!IsRegularFile(path) || !LooksLikeElf(MappedFile(path).bytes())) continue;
    auto file = std::make_unique<ElfFile>(path);
    if (accept(*file)) return file;
  }
  return nullptr;
}

}  // namespace

bool HasDebugInfo(const ElfFile& file) {
  const ElfSection* info = file.FindSection(".debug_info");
  if (info == nullptr) info = file.FindSection(".zdebug_info");
  return info != nullptr && !info->bytes.empty();
}

bool IsDebugFileOf(const ElfFile& candidate, const ElfFile& program, bool when_unknown) {
  if (!candidate.build_id().empty() || !program.build_id().empty()) {
    return candidate.build_id() == program.build_id();
  }
  if (const std::optional<DebugLink> link = ReadDebugLink(program)) {
    const std::string_view bytes = candidate.file().bytes();
    if (link->checksum == crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size())) {
      return true;
    }
  }
  // The unstripped original has another checksum, but the same code.
  const ElfSection* ours = program.FindSection(".text");
  const ElfSection* theirs = candidate.FindSection(".text");
  if (ours == nullptr || theirs == nullptr) return when_unknown;
  if (!theirs->bytes.empty()) return ours->bytes == theirs->bytes;
  return when_unknown && ours->addresses == theirs->addresses && !ReadDebugLink(program);
}

std::unique_ptr<ElfFile> FindDebugFile(const ElfFile& program,
                                       const std::vector<std::string>& debug_directories) {
  std::vector<fs::path> paths = PathsByBuildId(program.build_id(), debug_directories);
  if (const std::optional<DebugLink> link = ReadDebugLink(program)) {
    const fs::path home = RealDirectoryOf(program);
    paths.push_back(home / link->name);
    paths.push_back(home / ".debug" / link->name);
    paths.push_back(fs::path(program.path()).parent_path() / link->name);
    for (const std::string& directory : debug_directories) {
      paths.push_back(directory / home.relative_path() / link->name);
      paths.push_back(fs::path(directory) / link->name);
    }
  }
  paths.emplace_back(program.path() + ".debug");
  return OpenFirst(paths, [&](const ElfFile& candidate) {
    return HasDebugInfo(candidate) && IsDebugFileOf(candidate, program, false);
  });
}

std::unique_ptr<ElfFile> OpenSharedDebugFile(const ElfFile& debug_file,
                                             const std::vector<std::string>& debug_directories) {
  // GNU's section is a name and a build id. DWARF 5's has a version and a role before them.
  const ElfSection* gnu = debug_file.FindSection(".gnu_debugaltlink");
  const ElfSection* section = gnu != nullptr ? gnu : debug_file.FindSection(".debug_sup");
  if (section == nullptr) return nullptr;
  ByteCursor cursor(section->bytes, debug_file.path());
  if (gnu == nullptr) cursor.Skip(3);
  const std::string_view rest = cursor.Bytes(cursor.remaining());
  const std::string_view name = rest.substr(0, rest.find('\0'));
  const std::string id =
      gnu != nullptr && name.size() < rest.size() ? HexBytes(rest.substr(name.size() + 1)) : "";

  std::vector<fs::path> paths = PathsByBuildId(id, debug_directories);
  paths.push_back(RealDirectoryOf(debug_file) / name);
  paths.push_back(RealDirectoryOf(debug_file) / BaseName(name));
  for (const std::string& directory : debug_directories) {
    paths.push_back(fs::path(directory) / (name.starts_with(kSystemDebugDirectory)
                                               ? name.substr(kSystemDebugDirectory.size())
                                               : BaseName(name)));
  }
  auto shared =
      OpenFirst(paths, [&](const ElfFile& file) { return id.empty() || file.build_id() == id; });
  if (!shared) {
    Fail(debug_file.path(), ": dwz moved part of its debug info to ", name,
         ", which is missing or from another build; install that file, or name its directory "
         "with --debug_dir");
  }
  return shared;
}

}  // namespace fdo
