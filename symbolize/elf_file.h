// One ELF file, read through libelf: segments, sections, symbols and the build id.
//
// A relocatable file (a kernel module) has no addresses of its own. We lay its code out as the
// kernel's loader does, from kModuleBase, and present it as if it had been linked there.

#ifndef FDO_SYMBOLIZE_ELF_FILE_H_
#define FDO_SYMBOLIZE_ELF_FILE_H_

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/mapped_file.h"
#include "symbolize/architecture.h"

namespace fdo {

// Not zero, which debug info uses for code that the linker discarded.
inline constexpr ElfAddress kModuleBase = 0x100000;

struct ElfSegment {
  AddressRange addresses;  // Only the part that the file holds.
  FileOffset offset = 0;
  bool executable = false;
};

struct ElfSection {
  std::string_view name;
  uint32_t index = 0;
  uint32_t type = 0;
  uint32_t link = 0;
  uint32_t info = 0;
  uint64_t flags = 0;
  uint64_t entry_size = 0;
  uint64_t alignment = 1;
  AddressRange addresses;
  std::string_view bytes;  // As stored, so perhaps compressed; empty for SHT_NOBITS.

  bool executable() const;
};

struct ElfSymbol {
  std::string_view name;
  ElfAddress address = 0;
  uint64_t size = 0;
  uint32_t section = 0;  // SHN_UNDEF for an undefined symbol.
  uint8_t type = 0;      // STT_*
  uint8_t binding = 0;   // STB_*
};

struct ElfRelocation {
  uint64_t offset = 0;
  uint32_t type = 0;
  uint32_t symbol = 0;
  int64_t addend = 0;
};

// Its const functions are safe to call from several threads. Views last as long as the object.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  const std::string& path() const { return file_.path(); }
  const MappedFile& file() const { return file_; }
  Architecture architecture() const { return architecture_; }
  std::endian byte_order() const { return byte_order_; }
  uint8_t address_size() const { return address_size_; }
  bool relocatable() const { return relocatable_; }

  // Whether it is a kernel or one of its modules.
  bool is_kernel_code() const;

  // In lower-case hexadecimal; empty if there is none.
  const std::string& build_id() const { return build_id_; }

  // The loaded segments, in address order.
  const std::vector<ElfSegment>& segments() const { return segments_; }

  // Indexed as in the file.
  const std::vector<ElfSection>& sections() const { return sections_; }
  const ElfSection* FindSection(std::string_view name) const;

  // The entries of the SHT_SYMTAB or SHT_DYNSYM table, indexed as in the file.
  std::vector<ElfSymbol> ReadSymbols(uint32_t table_type) const;

  // The entries of an SHT_RELA section.
  std::vector<ElfRelocation> ReadRelocations(const ElfSection& section) const;

  // The bytes loaded at `range`, cut short at the end of their segment.
  std::string_view BytesAt(AddressRange range) const;

  // Both consider executable segments only.
  std::optional<ElfAddress> AddressOf(FileOffset offset) const;
  std::optional<FileOffset> OffsetOf(ElfAddress address) const;

  // For a module's separate debug file, which lacks the relocations that decide the layout.
  void PlaceCodeAsIn(const ElfFile& module);

 private:
  struct Handle;

  void ReadSections();
  void PlaceModuleCode();
  void ReadSegments();
  void ReadBuildId();
  [[noreturn]] void FailDamaged(std::string_view part) const;

  MappedFile file_;
  std::unique_ptr<Handle> handle_;
  Architecture architecture_ = Architecture::kOther;
  std::endian byte_order_ = std::endian::little;
  uint8_t address_size_ = 8;
  bool relocatable_ = false;
  bool marks_thumb_code_ = false;  // In the lowest bit of a function symbol's address.
  std::string build_id_;
  std::vector<ElfSegment> segments_;
  std::vector<ElfSection> sections_;
};

inline bool LooksLikeElf(std::string_view bytes) { return bytes.starts_with("\177ELF"); }

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_ELF_FILE_H_
