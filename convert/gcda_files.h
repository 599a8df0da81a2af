// Where the files of counters go, and writing them all or none.

#ifndef FDO_CONVERT_GCDA_FILES_H_
#define FDO_CONVERT_GCDA_FILES_H_

#include <string>

#include "convert/to_gcda.h"

namespace fdo {

struct GcdaFileOptions {
  std::string directory;  // As for -fprofile-use=DIR. Empty: beside each file of notes.
  bool replace_instrumented = false;
};

// Fails if a file that would be replaced holds the counters of an instrumented run.
void CheckGcdaFiles(const NotesIndex& notes, const GcdaFileOptions& options);

// Writes all the files in full before it replaces any.
void WriteGcdaFiles(const NotesIndex& notes, const ProgramCounters& counters,
                    const GcdaFileOptions& options);

}  // namespace fdo

#endif  // FDO_CONVERT_GCDA_FILES_H_
