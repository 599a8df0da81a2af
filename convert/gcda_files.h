// Where the files of counters go, and writing them all or none.

#ifndef FDO_CONVERT_GCDA_FILES_H_
#define FDO_CONVERT_GCDA_FILES_H_

#include <set>
#include <string>

#include "convert/to_gcda.h"

namespace fdo {

struct GcdaFileOptions {
  std::string directory;     // As for -fprofile-use=DIR. Empty: beside each file of notes.
  std::string program;       // The name under which a file keeps the counts of this run.
  bool replace_all = false;  // Also the counters of an instrumented run or another program.
};

// Fails if a file that would be replaced holds the counters of an instrumented run.
void CheckGcdaFiles(const NotesIndex& notes, const GcdaFileOptions& options);

// Writes all the files in full before it replaces any. Programs may share objects, so a file is
// the sum of the latest counts of each. Returns the other programs whose counts it has kept.
std::set<std::string> WriteGcdaFiles(const NotesIndex& notes, const ProgramCounters& counters,
                                     const GcdaFileOptions& options);

}  // namespace fdo

#endif  // FDO_CONVERT_GCDA_FILES_H_
