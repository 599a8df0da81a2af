// A profiled program, library or kernel, together with the file that holds its debug info.

#ifndef FDO_SYMBOLIZE_BINARY_H_
#define FDO_SYMBOLIZE_BINARY_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symbolize/elf_file.h"

namespace fdo {

struct BinaryOptions {
  std::vector<std::string> paths;
  std::vector<std::string> debug_binaries;  // Paired with `paths` by build id, else by position.
  std::vector<std::string> debug_directories = {"/usr/lib/debug"};
  std::string dwp;  // For split DWARF; BINARY.dwp is found without it.
};

class Binary {
 public:
  // Opens `options.paths[index]` and looks for its debug file. Finding none is no error here.
  Binary(const BinaryOptions& options, size_t index);

  const std::string& path() const { return elf_->path(); }

  // The file that was run. Layout and code come from it.
  const ElfFile& elf() const { return *elf_; }

  // The separate debug file if there is one, else elf().
  const ElfFile& debug_elf() const { return debug_elf_ ? *debug_elf_ : *elf_; }

  bool has_debug_info() const;
  const BinaryOptions& options() const { return options_; }

  // The fullest symbol table that either file has.
  std::vector<ElfSymbol> ReadSymbols() const;

  // The contents of a section from whichever file has them; empty if neither does.
  std::string_view SectionBytes(std::string_view name) const;

 private:
  BinaryOptions options_;
  std::unique_ptr<ElfFile> elf_;
  std::unique_ptr<ElfFile> debug_elf_;
};

// Opens each distinct binary that `options` names.
std::vector<Binary> OpenBinaries(const BinaryOptions& options);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_BINARY_H_
