// All the notes of a build, and which of their functions a piece of machine code came from.

#ifndef FDO_GCC_COUNTERS_NOTES_INDEX_H_
#define FDO_GCC_COUNTERS_NOTES_INDEX_H_

#include <deque>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "gcc/counters/object_graphs.h"
#include "symbolize/source_map.h"

namespace fdo {

struct NotesFunctionId {
  uint32_t file = 0;
  uint32_t function = 0;

  friend auto operator<=>(const NotesFunctionId&, const NotesFunctionId&) = default;
};

// One of the objects' copies of a function.
struct NotesChoice {
  NotesFunctionId id;
  bool is_certain = false;  // Otherwise the code may as well be from another object.

  friend auto operator<=>(const NotesChoice&, const NotesChoice&) = default;
};

// Safe to share between threads. No query takes longer for a function that many objects define.
class NotesIndex {
 public:
  using Functions = std::span<const NotesFunctionId>;

  explicit NotesIndex(std::vector<ObjectGraphs> files);

  const std::vector<ObjectGraphs>& files() const { return files_; }
  const NotesFunction& operator[](NotesFunctionId id) const {
    return files_[id.file].notes.functions[id.function];
  }

  // The functions that go by `symbol`, or that it is a clone of, and whose source file can be that
  // of `declaration`. There are several if several objects define the function.
  Functions Find(std::string_view symbol, const Declaration& declaration) const;

  // Of what Find gave, the function in the object of `home`, or else the first.
  std::optional<NotesChoice> Choose(Functions found, NotesChoice home) const;

  // Whom the counts of `choice` go to: the functions of its name, source and graph. Static
  // functions stay apart if it is certain.
  Functions CopiesOf(NotesChoice choice) const;

  // The function's blocks, which are read when they are first asked for.
  const std::vector<GimpleBlock>& BlocksOf(NotesFunctionId id) const;

 private:
  struct Entry {
    std::string_view reversed_path;  // Paths with a common ending sort together.
    std::mutex mutex;
    std::vector<GimpleBlock> blocks;
  };

  Entry& EntryOf(NotesFunctionId id) const { return entries_[first_entry_[id.file] + id.function]; }
  Functions Named(std::string_view symbol) const;

  std::vector<ObjectGraphs> files_;
  std::set<std::string> reversed_paths_;
  mutable std::deque<Entry> entries_;
  std::vector<size_t> first_entry_;
  std::vector<NotesFunctionId> sorted_;  // By name, path, graph and id.
  std::unordered_map<std::string_view, Functions> by_name_;
  std::vector<std::vector<const NotesFunctionId*>> by_file_;  // Into `sorted_`, in its order.
};

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_NOTES_INDEX_H_
