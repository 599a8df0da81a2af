// All that GCC's notes and dump say of one object.

#ifndef FDO_GCC_COUNTERS_OBJECT_GRAPHS_H_
#define FDO_GCC_COUNTERS_OBJECT_GRAPHS_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/mapped_file.h"
#include "formats/gcno.h"
#include "formats/gimple_dump.h"

namespace fdo {

struct ObjectGraphs {
  std::string path;  // Of the notes, or any name for messages.
  Notes notes;       // With the thunks.
  // For each function of `notes`: its blocks, which agree with its arcs. Safe on several threads.
  std::vector<std::function<std::vector<GimpleBlock>()>> block_readers = {};
  std::shared_ptr<MappedFile> dump = nullptr;  // What they read from, if nobody else holds it.
  // Functions that GCC may inline here and another object defines. Only that one has their graphs.
  std::vector<std::string> external_bodies = {};
};

// `dump` must outlive the result and its blocks. Fails if either file is cut off or the two are not
// of one compilation, though a block reader may be the first to notice.
ObjectGraphs ReadObjectGraphs(std::string_view notes, std::string_view dump, std::string path);

// Fails with the advice for notes that do not belong to the binary.
[[noreturn]] void FailOtherBuild(std::string_view path, std::string_view evidence);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_OBJECT_GRAPHS_H_
