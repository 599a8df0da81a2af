#include "launch/elf_sections.h"

#include <elf.h>

#include <fstream>
#include <map>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/mapped_file.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

template <class Header, class Section>
class SectionEditor {
 public:
  explicit SectionEditor(const MappedFile& file)
      : file_(file),
        order_(file.bytes()[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little),
        header_(ReadAt<Header>(0)),
        end_(file.bytes().size()) {
    // Large numbers are in the first section's header.
    const auto first = ReadAt<Section>(Ordered(header_.e_shoff));
    const uint64_t count = header_.e_shnum != 0 ? Ordered(header_.e_shnum) : Ordered(first.sh_size);
    names_index_ = Ordered(header_.e_shstrndx);
    if (names_index_ == SHN_XINDEX) names_index_ = Ordered(first.sh_link);
    for (uint64_t i = 0; i < count; ++i) {
      sections_.push_back(ReadAt<Section>(Ordered(header_.e_shoff) + i * sizeof(Section)));
    }
    const Section& names = sections_.at(names_index_);
    names_ = file.bytes().substr(Ordered(names.sh_offset), Ordered(names.sh_size));
  }

  void Run(const std::vector<NewSection>& added) {
    const size_t old_size = names_.size();
    for (Section& section : sections_) {
      const std::string name = &names_.at(Ordered(section.sh_name));
      if (name.starts_with(".pseudo_probe")) Set(section.sh_name, IndexOfName(".debug" + name));
    }
    for (const auto& [name, bytes, flags] : added) {
      Section& section = sections_.emplace_back();
      Set(section.sh_name, IndexOfName(name));
      Set(section.sh_type, SHT_PROGBITS);
      Set(section.sh_flags, flags);
      Set(section.sh_addralign, 1);
      Place(section, bytes);
      // GNU ld heeds the flag only in such a file.
      if ((flags & SHF_GNU_RETAIN) != 0) header_.e_ident[EI_OSABI] = ELFOSABI_GNU;
    }
    if (names_.size() == old_size) return;
    Place(sections_[names_index_], names_);
    const bool are_many = sections_.size() >= SHN_LORESERVE;
    Set(header_.e_shnum, are_many ? 0 : sections_.size());
    Set(sections_[0].sh_size, are_many ? sections_.size() : 0);
    tail_.append(-(end_ + tail_.size()) % alignof(Section), '\0');
    Set(header_.e_shoff, end_ + tail_.size());
    tail_.append(reinterpret_cast<const char*>(sections_.data()),
                 sections_.size() * sizeof(Section));
    // The header comes last, so that the file is sound at every moment.
    std::fstream out(file_.path(), std::ios::in | std::ios::out | std::ios::ate | std::ios::binary);
    out << tail_ << std::flush;
    out.seekp(0).write(reinterpret_cast<const char*>(&header_), sizeof header_).flush();
    if (!out)
      Fail(file_.path(), ": cannot be written: ", ErrnoText(), "; make room and build again");
  }

 private:
  template <class Number>
  Number Ordered(Number value) const {
    return order_ == std::endian::native ? value : SwapBytes(value);
  }
  template <class Number>
  void Set(Number& field, uint64_t value) const {
    field = Ordered(static_cast<Number>(value));
  }

  template <class Record>
  Record ReadAt(uint64_t offset) const {
    ByteCursor in(file_.bytes(), file_.path());
    in.Seek(offset);
    Record record;
    std::memcpy(&record, in.Bytes(sizeof record).data(), sizeof record);
    return record;
  }

  size_t IndexOfName(const std::string& name) {
    const auto [entry, is_new] = new_names_.try_emplace(name, names_.size());
    if (is_new) StrAppend(names_, name, '\0');
    return entry->second;
  }

  void Place(Section& section, std::string_view bytes) {
    Set(section.sh_offset, end_ + tail_.size());
    Set(section.sh_size, bytes.size());
    tail_ += bytes;
  }

  const MappedFile& file_;
  std::endian order_;
  Header header_;
  size_t end_;
  std::vector<Section> sections_;
  size_t names_index_ = 0;
  std::string names_;
  std::map<std::string, size_t> new_names_;
  std::string tail_;
};

}  // namespace

void AddDebugSections(const std::string& path, const std::vector<NewSection>& sections) {
  const MappedFile file(path);
  if (!LooksLikeElf(file.bytes()) || file.bytes().size() < EI_NIDENT) return;
  if (file.bytes()[EI_CLASS] == ELFCLASS64) {
    SectionEditor<Elf64_Ehdr, Elf64_Shdr>(file).Run(sections);
  } else {
    SectionEditor<Elf32_Ehdr, Elf32_Shdr>(file).Run(sections);
  }
}

}  // namespace fdo
