// Reads and writes GCC's counters: the .gcda file that -fprofile-use reads for an object.

#ifndef FDO_FORMATS_GCDA_H_
#define FDO_FORMATS_GCDA_H_

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/count.h"
#include "formats/gcno.h"

namespace fdo {

// Of one statement.
struct CommonValues {
  Count runs = 0;
  std::map<uint32_t, Count> counts = {};
};

// All but the arcs are empty, or all are there. Each list is in the order of the blocks.
struct FunctionCounters {
  std::vector<Count> arcs;                        // Parallel to the notes'. Empty if all are 0.
  std::vector<CommonValues> indirect_calls = {};  // A value is a NotesFunction::id.
  std::vector<CommonValues> operands = {};        // Sizes and divisors. GCC ignores any surplus.
  // For each unsigned `%`: how often its divisor was no power of two, and how often it was one.
  std::vector<Count> powers = {};
  Count first_call = 0;  // Its place among the program's functions, from 1.

  void Add(const FunctionCounters& other);
};

// `functions` is parallel to those of the notes. GCC judges what is hot against `largest_count`,
// which is that of the whole program. GCC ignores the `appendix`.
std::string SerializeGcda(const Notes& notes, std::span<const FunctionCounters> functions,
                          uint32_t largest_count, std::string_view appendix = {});

struct Gcda {
  // Parallel to the notes'. No arcs for a function that the file lacks or has another graph for.
  // The arcs that have no counter are 0.
  std::vector<FunctionCounters> functions;
  uint32_t largest_count = 0;
  std::string_view appendix = {};
};

Gcda ReadGcda(std::string_view bytes, std::string_view path, const Notes& notes);

// Whether SerializeGcda wrote these bytes, and no instrumented run has changed them since.
bool IsEstimatedGcda(std::string_view bytes);

}  // namespace fdo

#endif  // FDO_FORMATS_GCDA_H_
