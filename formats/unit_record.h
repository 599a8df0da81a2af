// What fdo_cc leaves in the debug info of each object. The linker puts the records one after
// another.

#ifndef FDO_FORMATS_UNIT_RECORD_H_
#define FDO_FORMATS_UNIT_RECORD_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/gimple_dump.h"
#include "model/graph_profile.h"

namespace fdo {

// strip takes a section for debug info by the first six letters. dwz refuses a file in which it
// does not know every section that starts with ".debug_".
inline constexpr std::string_view kRecordSection = ".debug.fdo";

struct RecordedFunction {
  FunctionGraph graph;
  // With GCC, what ties the graph to the debug info. The statements have no text.
  uint32_t line = 0;
  uint32_t column = 0;
  std::vector<GimpleBlock> blocks = {};
  Name symbol = {};  // With clang, what its probes go by.
};

struct UnitRecord {
  Name unit;                 // The file that was compiled. All paths are as in the debug info.
  uint32_t gcc_version = 0;  // As in the notes; 0 for clang.
  uint32_t profile_digest = 0;
  // For each of the profile's functions that was found, by its place among them, the part of its
  // WeightOf that was applied.
  std::map<uint32_t, Count> applied = {};
  std::vector<RecordedFunction> functions = {};
};

std::string SerializeUnitRecord(const UnitRecord& record);

// `path` is that of the binary, for messages.
std::vector<UnitRecord> ParseUnitRecords(std::string_view section, std::string_view path,
                                         bool with_functions);

}  // namespace fdo

#endif  // FDO_FORMATS_UNIT_RECORD_H_
