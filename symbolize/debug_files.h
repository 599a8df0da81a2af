// Finding debug info that was split from a binary, in the places where gdb looks.

#ifndef FDO_SYMBOLIZE_DEBUG_FILES_H_
#define FDO_SYMBOLIZE_DEBUG_FILES_H_

#include <memory>
#include <string>
#include <vector>

#include "symbolize/elf_file.h"

namespace fdo {

bool HasDebugInfo(const ElfFile& file);

// Compares build ids or, where there are none, the checksum in `program`'s debug link. With
// neither to go by, the answer is `when_unknown`.
bool IsDebugFileOf(const ElfFile& candidate, const ElfFile& program, bool when_unknown);

// Searches by build id, by debug link, and for PROGRAM.debug. Null if nothing matches.
std::unique_ptr<ElfFile> FindDebugFile(const ElfFile& program,
                                       const std::vector<std::string>& debug_directories);

// The file into which dwz moved entries that `debug_file` shares with others. Null if it names
// none; an error if it is missing.
std::unique_ptr<ElfFile> OpenSharedDebugFile(const ElfFile& debug_file,
                                             const std::vector<std::string>& debug_directories);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_DEBUG_FILES_H_
