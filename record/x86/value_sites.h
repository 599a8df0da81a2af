// The instructions whose values are recorded, and what the Machine's notes of them mean.

#ifndef FDO_RECORD_X86_VALUE_SITES_H_
#define FDO_RECORD_X86_VALUE_SITES_H_

#include <optional>
#include <span>

#include "record/log/seen_values.h"
#include "record/x86/decoder.h"
#include "record/x86/machine.h"

namespace fdo {

// What to note before this instruction runs, which is at `offset` of its block.
std::optional<Machine::Note::Site> ValueSiteOf(uint8_t offset, const X86Instruction& in);

// `branches` is the log that the note points into.
SeenValue ValueOf(const Machine::Note& note, std::span<const TakenBranch> branches);

}  // namespace fdo

#endif  // FDO_RECORD_X86_VALUE_SITES_H_
