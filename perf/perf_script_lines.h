// The lines that `perf script` prints. Every column is optional:
//
//   COMMAND PID/TID [CPU] TIME: PERIOD EVENT: IP SYMBOL (FILE) 0xFROM/0xTO/FLAGS ...
//
// With call chains, the IP gives way to one indented line for each frame, and the branches follow
// on a line of their own.

#ifndef FDO_PERF_PERF_SCRIPT_LINES_H_
#define FDO_PERF_PERF_SCRIPT_LINES_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "perf/recording.h"

namespace fdo {

// The columns before the IP.
struct ScriptColumns {
  uint32_t task = kUnknownPid;  // A process or, as perf prints by default, a thread.
  uint64_t period = 1;
  std::string_view event;
};

struct ScriptAddress {
  uint64_t value = 0;
  std::string_view file;  // Empty without the dso column.
};

struct ScriptLine {
  enum class Kind : uint8_t {
    kBlank,
    kComment,
    kUnknown,
    kRecord,    // A mapping or a task event.
    kRepeats,   // How often the next sample was seen, in `address.value`.
    kHeader,    // Columns alone; the rest of the sample follows.
    kFrame,     // An address after a tab.
    kAddress,   // An address after spaces: a frame or a plain sample.
    kBranches,  // Branches alone.
    kSample,    // Columns or an IP, and then an IP or branches.
  };

  Kind kind = Kind::kUnknown;
  ScriptColumns columns;
  ScriptAddress address;
  std::string_view rest;  // The branches, or the record from its name on.
};

ScriptLine ParseScriptLine(std::string_view line);

// Reads the branch at the start of `text` and removes it with the blanks after it.
std::optional<RawBranch> TakeScriptBranch(std::string_view& text);

// Replaces `out` by the entries. False if one is damaged.
bool ParseScriptBranches(std::string_view text, std::vector<RawBranch>& out);

struct ScriptRecord {
  std::optional<ProcessChange> change;  // Without its time and object.
  MappedObject object;
  uint32_t pid = kUnknownPid;
  uint32_t thread = kUnknownPid;
  uint64_t lost = 0;
};

// Nothing if it is of a kind that we need, and damaged.
std::optional<ScriptRecord> ParseScriptRecord(std::string_view text);

}  // namespace fdo

#endif  // FDO_PERF_PERF_SCRIPT_LINES_H_
