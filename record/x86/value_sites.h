// The instructions whose values are recorded, and what the Machine's notes of them mean.

#ifndef FDO_RECORD_X86_VALUE_SITES_H_
#define FDO_RECORD_X86_VALUE_SITES_H_

#include <optional>
#include <span>

#include "record/log/seen_values.h"
#include "record/x86/decoder.h"
#include "record/x86/machine.h"

namespace fdo {

// Takes the instructions of one block, in order.
class ValueSiteFinder {
 public:
  // What to note before this one runs.
  std::optional<Machine::Note::Site> Next(uint8_t offset, const X86Instruction& in);

 private:
  std::optional<Machine::Note::Site> comparison_;  // While the flags are its result.
};

// `branches` is the log that the note points into.
SeenValue ValueOf(const Machine::Note& note, std::span<const TakenBranch> branches);

}  // namespace fdo

#endif  // FDO_RECORD_X86_VALUE_SITES_H_
