// All the notes of a build, and which of their functions a piece of machine code came from.

#ifndef FDO_GCC_COUNTERS_NOTES_INDEX_H_
#define FDO_GCC_COUNTERS_NOTES_INDEX_H_

#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/mapped_file.h"
#include "formats/gcno.h"
#include "formats/gimple_dump.h"
#include "symbolize/source_map.h"

namespace fdo {

struct NotesFile {
  std::string path;
  std::string dump_path;  // Empty if there is none.
  Notes notes;
};

struct NotesFunctionId {
  uint32_t file = 0;
  uint32_t function = 0;

  friend auto operator<=>(const NotesFunctionId&, const NotesFunctionId&) = default;
};

// Reads the .gcno files that `paths` name or, at any depth, hold. Fails if a path has none.
std::vector<NotesFile> FindNotes(const std::vector<std::string>& paths, int jobs);

// Safe to share between threads.
class NotesIndex {
 public:
  explicit NotesIndex(std::vector<NotesFile> files);

  const std::vector<NotesFile>& files() const { return files_; }
  const NotesFunction& operator[](NotesFunctionId id) const {
    return files_[id.file].notes.functions[id.function];
  }

  // The functions that go by `symbol`, or that it is a clone of, and whose source file can be that
  // of `declaration`. There are several if several objects define the function.
  std::vector<NotesFunctionId> Find(std::string_view symbol, const Declaration& declaration) const;

  // The function's blocks, from the dump. Fails if that is missing or does not fit the notes.
  const std::vector<GimpleBlock>& BlocksOf(NotesFunctionId id) const;

 private:
  struct LazyBlocks {
    std::once_flag once;
    std::vector<GimpleBlock> blocks;
  };
  struct LazyDump {
    std::mutex mutex;
    std::optional<MappedFile> file;
    std::unordered_map<std::string_view, std::string_view> texts;
    std::unordered_map<uint32_t, LazyBlocks> functions;
  };

  std::span<const NotesFunctionId> Named(std::string_view symbol) const;
  size_t FitOfFile(NotesFunctionId id, const Declaration& declaration) const;

  std::vector<NotesFile> files_;
  std::unordered_map<std::string_view, std::vector<NotesFunctionId>> by_name_;
  mutable std::deque<LazyDump> dumps_;
};

// Fails with the advice for notes that do not belong to the binary.
[[noreturn]] void FailOtherBuild(const NotesFile& file, std::string_view evidence);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_NOTES_INDEX_H_
