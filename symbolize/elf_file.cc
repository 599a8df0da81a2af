#include "symbolize/elf_file.h"

#include <gelf.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "base/error.h"
#include "symbolize/compressed_section.h"
#include "symbolize/module_layout.h"

namespace fdo {
namespace {

Architecture ArchitectureOf(uint16_t machine) {
  switch (machine) {
    case EM_X86_64:
      return Architecture::kX86_64;
    case EM_386:
      return Architecture::kI386;
    case EM_AARCH64:
      return Architecture::kAArch64;
    default:
      return Architecture::kOther;
  }
}

void CheckIsElf(const MappedFile& file) {
  const std::string_view bytes = file.bytes();
  if (LooksLikeElf(bytes)) return;
  if (bytes.empty()) Fail(file.path(), ": the file is empty; name the program that was recorded");
  if (bytes.starts_with("PERFILE2") || bytes.starts_with("2ELIFREP")) {
    Fail(file.path(), ": is a perf recording, not a binary; are --binary and --profile swapped?");
  }
  if (bytes.starts_with("#!")) {
    Fail(file.path(), ": is a script, not an ELF binary; name the program that it starts");
  }
  if (file.path().find(".ko.") != std::string::npos) {
    Fail(file.path(), ": is not an ELF binary; if it is a compressed module, decompress it first");
  }
  if (const std::string_view name = BaseName(file.path());
      name.starts_with("vmlinuz") || name == "bzImage" || name == "Image" || name == "Image.gz") {
    Fail(file.path(),
         ": is a boot image, not an ELF binary; name the vmlinux of the same build, which is in "
         "the kernel's build directory or debug package");
  }
  Fail(file.path(), ": is not an ELF binary; name the program or library that was recorded");
}

std::string_view StringAt(std::string_view table, uint64_t offset) {
  if (offset >= table.size()) return {};
  table.remove_prefix(offset);
  return table.substr(0, table.find('\0'));
}

}  // namespace

// libelf fills its caches on first use, without locks.
struct ElfFile::Handle {
  std::unique_ptr<Elf, decltype(&elf_end)> elf{nullptr, elf_end};
  std::mutex mutex;
  std::deque<InflatedSection> inflated;

  Elf_Data* Data(const ElfSection& section) const {
    return elf_getdata(elf_getscn(elf.get(), section.index), nullptr);
  }
};

bool ElfSection::executable() const { return (flags & SHF_EXECINSTR) != 0; }

ElfFile::ElfFile(const std::string& path) : file_(path), handle_(std::make_unique<Handle>()) {
  CheckIsElf(file_);
  [[maybe_unused]] static const unsigned kVersion = elf_version(EV_CURRENT);
  handle_->elf.reset(elf_memory(const_cast<char*>(file_.bytes().data()), file_.bytes().size()));
  GElf_Ehdr header;
  if (gelf_getehdr(handle_->elf.get(), &header) == nullptr) FailDamaged("header");
  if (header.e_type == ET_CORE) Fail(path, ": is a core dump; name the program itself");
  if (header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize > file_.bytes().size()) {
    FailDamaged("section table");
  }
  architecture_ = ArchitectureOf(header.e_machine);
  byte_order_ = header.e_ident[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little;
  address_size_ = header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
  relocatable_ = header.e_type == ET_REL;
  marks_thumb_code_ = header.e_machine == EM_ARM;
  ReadSections();
  if (relocatable_) PlaceModuleCode();
  ReadSegments();
  ReadBuildId();
}

ElfFile::~ElfFile() = default;

void ElfFile::ReadSections() {
  Elf* elf = handle_->elf.get();
  const std::string_view bytes = file_.bytes();
  size_t count = 0;
  size_t names = 0;
  if (elf_getshdrnum(elf, &count) != 0 || elf_getshdrstrndx(elf, &names) != 0) {
    FailDamaged("section table");
  }
  std::vector<uint32_t> name_offsets;
  for (uint32_t index = 0; index < count; ++index) {
    GElf_Shdr header;
    if (gelf_getshdr(elf_getscn(elf, index), &header) == nullptr) FailDamaged("section table");
    ElfSection& section = sections_.emplace_back();
    section.index = index;
    section.type = header.sh_type;
    section.link = header.sh_link;
    section.info = header.sh_info;
    section.flags = header.sh_flags;
    section.entry_size = header.sh_entsize;
    section.addresses = {header.sh_addr, header.sh_addr + header.sh_size};
    name_offsets.push_back(header.sh_name);
    section.alignment = std::max<uint64_t>(header.sh_addralign, 1);
    if (header.sh_type == SHT_NOBITS || header.sh_type == SHT_NULL) continue;
    if (header.sh_offset > bytes.size() || header.sh_size > bytes.size() - header.sh_offset) {
      FailDamaged("section contents");
    }
    section.bytes = bytes.substr(header.sh_offset, header.sh_size);
  }
  if (names >= count) return;
  for (ElfSection& section : sections_) {
    section.name = StringAt(sections_[names].bytes, name_offsets[section.index]);
    // fdo_cc gives sections such names so that strip removes them. objcopy may compress them too.
    if (!section.name.starts_with(".debug.")) continue;
    if (IsCompressed(section)) {
      InflatedSection& inflated = handle_->inflated.emplace_back(*this, section);
      inflated.InflateTo();
      section.bytes = inflated.bytes();
    }
    if (section.name.starts_with(".debug.pseudo_probe")) section.name.remove_prefix(6);
  }
}

void ElfFile::PlaceModuleCode() {
  for (const auto& [index, addresses] : LayOutModule(*this)) {
    ElfSection& section = sections_[index];
    section.addresses = addresses;
    // The loader's stubs are not in the file.
    if (section.bytes.empty() || section.bytes.size() != addresses.size()) continue;
    segments_.push_back(
        {addresses, static_cast<FileOffset>(section.bytes.data() - file_.bytes().data()), true});
  }
}

void ElfFile::PlaceCodeAsIn(const ElfFile& module) {
  std::multimap<std::string_view, AddressRange> places;
  for (const ElfSection& section : module.sections_) {
    if (section.executable()) places.emplace(section.name, section.addresses);
  }
  for (ElfSection& section : sections_) {
    const auto place = places.lower_bound(section.name);
    if (!section.executable() || place == places.end() || place->first != section.name) continue;
    section.addresses = places.extract(place).mapped();
  }
}

void ElfFile::ReadSegments() {
  size_t count = 0;
  if (elf_getphdrnum(handle_->elf.get(), &count) != 0) FailDamaged("program headers");
  for (size_t index = 0; index < count; ++index) {
    GElf_Phdr header;
    if (gelf_getphdr(handle_->elf.get(), static_cast<int>(index), &header) == nullptr) {
      FailDamaged("program headers");
    }
    if (header.p_type != PT_LOAD || header.p_filesz == 0) continue;
    // A separate debug file may keep the program's headers but not its bytes.
    const size_t size = file_.bytes().size();
    if (header.p_offset > size || header.p_filesz > size - header.p_offset) continue;
    if (header.p_vaddr + header.p_filesz < header.p_vaddr) FailDamaged("program headers");
    segments_.push_back({{header.p_vaddr, header.p_vaddr + header.p_filesz},
                         header.p_offset,
                         (header.p_flags & PF_X) != 0});
  }
  std::ranges::sort(segments_, {}, &ElfSegment::addresses);
}

void ElfFile::ReadBuildId() {
  for (const ElfSection& section : sections_) {
    Elf_Data* data = section.type == SHT_NOTE ? handle_->Data(section) : nullptr;
    if (data == nullptr) continue;
    const std::string_view notes(static_cast<const char*>(data->d_buf), data->d_size);
    GElf_Nhdr note;
    size_t name = 0;
    size_t body = 0;
    for (size_t at = 0; (at = gelf_getnote(data, at, &note, &name, &body)) != 0;) {
      if (note.n_type == NT_GNU_BUILD_ID && StringAt(notes, name) == "GNU") {
        build_id_ = HexBytes(notes.substr(body, note.n_descsz));
        return;
      }
    }
  }
}

bool ElfFile::is_kernel_code() const {
  const auto code = std::ranges::find_if(segments_, &ElfSegment::executable);
  if (relocatable_ || (code != segments_.end() && IsKernelAddress(code->addresses.begin))) {
    return true;
  }
  // 32-bit and s390 kernels lie at low addresses. User-mode Linux has these sections too, but is a
  // program.
  return FindSection(".interp") == nullptr &&
         (FindSection("__ksymtab") != nullptr ||
          (FindSection("__param") != nullptr && FindSection(".init.text") != nullptr));
}

const ElfSection* ElfFile::FindSection(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &ElfSection::name);
  return found == sections_.end() ? nullptr : &*found;
}

std::vector<ElfSymbol> ElfFile::ReadSymbols(uint32_t table_type) const {
  const auto table = std::ranges::find(sections_, table_type, &ElfSection::type);
  if (table == sections_.end() || table->bytes.empty()) return {};
  const auto wide = std::ranges::find(sections_, uint32_t{SHT_SYMTAB_SHNDX}, &ElfSection::type);
  const std::scoped_lock lock(handle_->mutex);
  Elf_Data* data = handle_->Data(*table);
  Elf_Data* wide_indices =
      wide != sections_.end() && wide->link == table->index ? handle_->Data(*wide) : nullptr;
  if (data == nullptr || table->link >= sections_.size()) FailDamaged("symbol table");
  std::vector<ElfSymbol> symbols;
  symbols.reserve(data->d_size / (address_size_ == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)));
  GElf_Sym entry;
  Elf32_Word wide_index = 0;
  for (int i = 0; gelf_getsymshndx(data, wide_indices, i, &entry, &wide_index) != nullptr; ++i) {
    ElfSymbol symbol{StringAt(sections_[table->link].bytes, entry.st_name),
                     entry.st_value,
                     entry.st_size,
                     entry.st_shndx == SHN_XINDEX ? wide_index : entry.st_shndx,
                     static_cast<uint8_t>(GELF_ST_TYPE(entry.st_info)),
                     static_cast<uint8_t>(GELF_ST_BIND(entry.st_info))};
    if (marks_thumb_code_ && symbol.type == STT_FUNC) symbol.address &= ~uint64_t{1};
    if (relocatable_ && symbol.section < sections_.size()) {
      symbol.address += sections_[symbol.section].addresses.begin;
    }
    symbols.push_back(symbol);
  }
  return symbols;
}

std::vector<ElfRelocation> ElfFile::ReadRelocations(const ElfSection& section) const {
  const std::scoped_lock lock(handle_->mutex);
  Elf_Data* data = handle_->Data(section);
  if (data == nullptr) FailDamaged("relocations");
  std::vector<ElfRelocation> relocations;
  GElf_Rela entry;
  for (int i = 0; gelf_getrela(data, i, &entry) != nullptr; ++i) {
    relocations.push_back({entry.r_offset, static_cast<uint32_t>(GELF_R_TYPE(entry.r_info)),
                           static_cast<uint32_t>(GELF_R_SYM(entry.r_info)), entry.r_addend});
  }
  return relocations;
}

std::string_view ElfFile::BytesAt(AddressRange range) const {
  for (const ElfSegment& segment : segments_) {
    if (!segment.addresses.Contains(range.begin)) continue;
    return file_.bytes()
        .substr(segment.offset, segment.addresses.size())
        .substr(range.begin - segment.addresses.begin, range.size());
  }
  return {};
}

std::optional<ElfAddress> ElfFile::AddressOf(FileOffset offset) const {
  for (const ElfSegment& segment : segments_) {
    if (segment.executable && offset - segment.offset < segment.addresses.size()) {
      return offset - segment.offset + segment.addresses.begin;
    }
  }
  return std::nullopt;
}

std::optional<FileOffset> ElfFile::OffsetOf(ElfAddress address) const {
  for (const ElfSegment& segment : segments_) {
    if (segment.executable && segment.addresses.Contains(address)) {
      return address - segment.addresses.begin + segment.offset;
    }
  }
  return std::nullopt;
}

void ElfFile::FailDamaged(std::string_view part) const {
  Fail(path(), ": cannot read the ELF ", part,
       "; the file is cut off or damaged, so copy or build it again");
}

}  // namespace fdo
