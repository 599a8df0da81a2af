#include "record/log/mapped_build_id.h"

#include <elf.h>

#include <cstring>

#include "base/error.h"
#include "base/mapped_file.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

// Those parts of a file that a process has mapped.
struct MappedImage {
  pid_t tid;
  std::vector<const MemoryRegion*> pieces;

  // Empty unless all of it is there.
  std::string Read(FileOffset offset, uint64_t size) const {
    constexpr uint64_t kMostBytes = 1 << 16;
    for (const MemoryRegion* piece : pieces) {
      const uint64_t start = offset - piece->offset;
      if (size > kMostBytes || start >= piece->addresses.size()) continue;
      std::string bytes(size, '\0');
      if (ReadMemory(tid, piece->addresses.begin + start, bytes.data(), size) == size) return bytes;
    }
    return {};
  }
};

template <class Header>
bool Take(std::string_view& bytes, Header& header) {
  if (bytes.size() < sizeof header) return false;
  std::memcpy(&header, bytes.data(), sizeof header);
  bytes.remove_prefix(sizeof header);
  return true;
}

std::string BuildIdAmong(std::string_view notes) {
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  for (Elf64_Nhdr note;
       Take(notes, note) && padded(note.n_namesz) + note.n_descsz <= notes.size();) {
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && notes.starts_with("GNU")) {
      return HexBytes(notes.substr(4, note.n_descsz));
    }
    notes.remove_prefix(std::min(padded(note.n_namesz) + padded(note.n_descsz), notes.size()));
  }
  return {};
}

std::string BuildIdIn(const MappedImage& image) {
  const std::string start = image.Read(0, sizeof(Elf64_Ehdr));
  Elf64_Ehdr file{};
  if (std::string_view rest = start; !start.starts_with(ELFMAG) || !Take(rest, file)) return {};
  const std::string table = image.Read(file.e_phoff, file.e_phnum * sizeof(Elf64_Phdr));
  std::string_view rest = table;
  for (Elf64_Phdr segment; Take(rest, segment);) {
    if (segment.p_type != PT_NOTE) continue;
    std::string id = BuildIdAmong(image.Read(segment.p_offset, segment.p_filesz));
    if (!id.empty()) return id;
  }
  return {};
}

}  // namespace

std::string MappedBuildId(pid_t tid, const Regions& regions, const MemoryRegion& code) {
  if (!code.path.starts_with('/')) return {};
  MappedImage image{tid, {}};
  for (const MemoryRegion& region : regions) {
    if (region.inode == code.inode && region.path == code.path && !region.shared) {
      image.pieces.push_back(&region);
    }
  }
  if (std::string id = BuildIdIn(image); !id.empty()) return id;
  // A program that maps code by hand may leave out the headers.
  const std::string path = StrCat("/proc/", tid, "/root", code.path);
  try {
    return IsRegularFile(path) ? ElfFile(path).build_id() : "";
  } catch (const Error&) {
    return {};  // Code need not come from an ELF file.
  }
}

}  // namespace fdo
