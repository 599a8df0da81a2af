#include "perf/recording.h"

#include <llvm/Support/xxhash.h>

#include <algorithm>

#include "base/text.h"

namespace fdo {

uint32_t RecordingIndex::Intern(MappedObject object) {
  const auto [entry, added] = object_indices_.try_emplace(object, objects.size());
  if (added) objects.push_back(std::move(object));
  return entry->second;
}

uint64_t FingerprintOf(std::string_view bytes) {
  const size_t end = std::min<size_t>(bytes.size(), 256 << 10);
  return llvm::xxh3_64bits(
      StrCat(bytes.size(), bytes.substr(0, end), bytes.substr(bytes.size() - end)));
}

}  // namespace fdo
