#include "symbolize/binary.h"

#include <elf.h>

#include <algorithm>

#include "base/error.h"
#include "symbolize/debug_files.h"

namespace fdo {
namespace {

void CheckHasCode(const ElfFile& elf) {
  const ElfSection* text = elf.FindSection(".text");
  if (text != nullptr && text->type == SHT_NOBITS) {
    Fail(elf.path(),
         ": is a separate debug file and holds no code; name the program with --binary "
         "and this file with --debug_binary");
  }
  if (elf.relocatable() && elf.FindSection(".modinfo") == nullptr && !elf.path().ends_with(".ko")) {
    Fail(elf.path(), ": is an object file; name the linked program or library that was recorded");
  }
  if (std::ranges::none_of(elf.segments(), &ElfSegment::executable)) {
    Fail(elf.path(), ": holds no code; name the program or library that was recorded");
  }
}

std::string IdOf(const ElfFile& file) {
  return file.build_id().empty() ? "no build id" : "build id " + file.build_id();
}

std::unique_ptr<ElfFile> OpenNamedDebugFile(const ElfFile& program, const BinaryOptions& options,
                                            size_t index) {
  const bool paired = options.debug_binaries.size() == options.paths.size();
  for (size_t i = 0; i < options.debug_binaries.size(); ++i) {
    auto file = std::make_unique<ElfFile>(options.debug_binaries[i]);
    if (IsDebugFileOf(*file, program, paired && i == index)) return file;
  }
  if (!paired && options.paths.size() > 1) return nullptr;
  const ElfFile file(options.debug_binaries[paired ? index : 0]);
  Fail(file.path(), " (", IdOf(file), "): is not the debug file of ", program.path(), " (",
       IdOf(program), "); name the debug file from the same build");
}

}  // namespace

Binary::Binary(const BinaryOptions& options, size_t index)
    : options_(options), elf_(std::make_unique<ElfFile>(options.paths[index])) {
  CheckHasCode(*elf_);
  if (!options.debug_binaries.empty()) debug_elf_ = OpenNamedDebugFile(*elf_, options, index);
  if (!debug_elf_ && !HasDebugInfo(*elf_))
    debug_elf_ = FindDebugFile(*elf_, options.debug_directories);
  if (debug_elf_ && elf_->relocatable()) debug_elf_->PlaceCodeAsIn(*elf_);
}

bool Binary::has_debug_info() const { return HasDebugInfo(debug_elf()); }

std::vector<ElfSymbol> Binary::ReadSymbols() const {
  std::vector<ElfSymbol> symbols = debug_elf().ReadSymbols(SHT_SYMTAB);
  if (symbols.empty()) symbols = elf_->ReadSymbols(SHT_SYMTAB);
  if (symbols.empty()) symbols = elf_->ReadSymbols(SHT_DYNSYM);
  return symbols;
}

std::string_view Binary::SectionBytes(std::string_view name) const {
  for (const ElfFile* file : {&elf(), &debug_elf()}) {
    const ElfSection* section = file->FindSection(name);
    if (section != nullptr && !section->bytes.empty()) return section->bytes;
  }
  return {};
}

std::vector<Binary> OpenBinaries(const BinaryOptions& options) {
  if (options.paths.empty()) Fail("no binary was named; name the recorded program with --binary");
  std::vector<Binary> binaries;
  for (size_t index = 0; index < options.paths.size(); ++index) {
    Binary binary(options, index);
    const ElfFile& elf = binary.elf();
    // A shell pattern such as libfoo.so* names one library several times.
    const bool repeated = std::ranges::any_of(binaries, [&](const Binary& earlier) {
      return elf.build_id().empty() ? earlier.elf().file().bytes() == elf.file().bytes()
                                    : earlier.elf().build_id() == elf.build_id();
    });
    if (!repeated) binaries.push_back(std::move(binary));
  }
  return binaries;
}

}  // namespace fdo
