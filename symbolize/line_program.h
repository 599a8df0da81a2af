// Runs a unit's line program, the byte code from which its line table is made.
//
// LLVM reads the program's header. Its own interpreter also serves to print and verify programs,
// and took over a third of the time of converting a large C++ binary.

#ifndef FDO_SYMBOLIZE_LINE_PROGRAM_H_
#define FDO_SYMBOLIZE_LINE_PROGRAM_H_

#include <llvm/DebugInfo/DWARF/DWARFDebugLine.h>

#include <bit>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace fdo {

// Whether the header at `offset` gives its paths in the forms that DWARF 5 allows there. LLVM's
// reader takes that for granted, and crashes on a form that does not exist.
bool HasKnownPathForms(const llvm::DWARFDataExtractor& data, uint64_t offset);

// Adds the sequences that `keeps` wants, and their rows, to `table`, whose header has been read.
// With `wanted`, it adds only the sequences that start in one of those ranges or last before it.
// Returns false if the program is damaged.
bool RunLineProgram(std::string_view program, std::endian order,
                    const std::function<bool(AddressRange)>& keeps,
                    llvm::DWARFDebugLine::LineTable& table,
                    std::optional<std::vector<AddressRange>> wanted = std::nullopt);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_LINE_PROGRAM_H_
