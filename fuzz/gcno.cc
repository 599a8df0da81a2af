// Any text must be safe as a dump, and whatever the notes reader accepts must get counters.

#include "formats/gcno.h"

#include <glog/logging.h>

#include "formats/gcda.h"
#include "formats/gimple_dump.h"
#include "fuzz/fuzz_input.h"
#include "gcc/counters/estimates.h"

void fdo::FuzzOne(std::string_view bytes) {
  for (const auto& [name, text] : SplitGimpleDump(bytes).functions) ReadGimpleBlocks(text);
  const Notes notes = ReadNotes(bytes, "input");
  std::vector<FunctionCounters> counters;
  for (const NotesFunction& function : notes.functions) {
    FunctionEstimate estimate;
    for (const NotesArc& arc : function.arcs) estimate.arcs.push_back(arc.to % 3);
    counters.push_back(ToCounters(estimate, function, {}, 10));
  }
  const std::string gcda = SerializeGcda(notes, counters, 1, "appendix");
  CHECK(IsEstimatedGcda(gcda));
  CHECK(ReadGcda(gcda, "output", notes).appendix == "appendix");
}
