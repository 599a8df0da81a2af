// Reads GCC's notes: the .gcno file that -ftest-coverage writes beside an object.
//
// The notes hold each function's control flow graph as GCC's profile pass saw it, which is after
// early inlining and before the main inliner. Its edges are called arcs.

#ifndef FDO_FORMATS_GCNO_H_
#define FDO_FORMATS_GCNO_H_

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fdo {

inline constexpr uint32_t kEntryBlock = 0;
inline constexpr uint32_t kExitBlock = 1;

struct NotesArc {
  uint32_t from = 0;
  uint32_t to = 0;
  bool has_counter = false;  // GCC works out the other arcs from these.
  // Stands for flow that the graph does not show: a call that never returns, or a computed goto.
  bool is_fake = false;

  friend bool operator==(const NotesArc&, const NotesArc&) = default;
};

struct NotesFunction {
  uint32_t id = 0;  // The same in all objects for a function with external linkage.
  uint32_t line_checksum = 0;
  uint32_t graph_checksum = 0;
  std::string name;  // As in assembly.
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t blocks = 0;
  std::vector<NotesArc> arcs;  // Sorted by `from`.

  // Only GCC's dump lists these. They have one arc, no source and checksums of 0.
  bool is_thunk() const { return blocks == 2; }
};

// What a file of counters must repeat from its notes.
struct NotesHeader {
  std::endian order = std::endian::little;
  uint32_t version = 0;
  uint32_t stamp = 0;

  uint32_t gcc_major() const { return ((version >> 24) - 'A') * 10 + (version >> 16 & 0xff) - '0'; }
  // GCC 12 changed lengths from words to bytes, and added a checksum to the header.
  bool counts_bytes() const { return gcc_major() >= 12; }
};

struct Notes {
  NotesHeader header;
  std::string directory;  // Where the compiler ran.
  std::vector<NotesFunction> functions;
};

// Takes the notes of GCC 11 and later.
Notes ReadNotes(std::string_view bytes, std::string_view path);

// NotesFunction::line_checksum, with the file's path as the compiler was given it.
uint32_t LineChecksum(uint32_t line, std::string_view file, std::string_view name);

// NotesFunction::id of a function with external linkage.
uint32_t ExternalId(std::string_view name);

}  // namespace fdo

#endif  // FDO_FORMATS_GCNO_H_
