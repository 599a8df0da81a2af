// Reads the dump of GCC's profile pass, from -fdump-ipa-profile-details-blocks-lineno-asmname.
//
// It prints the very blocks of the notes, and adds what the notes lack: the statements with their
// columns, GCC's guess for each branch, and the edges of computed gotos.

#ifndef FDO_FORMATS_GIMPLE_DUMP_H_
#define FDO_FORMATS_GIMPLE_DUMP_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace fdo {

// Which of a statement's values GCC has counters for.
struct ValueSite {
  enum class Kind : uint8_t {
    kNone,
    kSize,
    kDivisor,
    kUnsignedRemainder,  // A divisor too, and GCC also counts the powers of two.
  };

  Kind kind = Kind::kNone;
  uint32_t divisor = 0;  // GCC's number for that variable.
  // What this build's own profile had as the usual value. GCC has then made a shortcut for it, in
  // which a recording sees no value.
  std::optional<uint32_t> usual = {};

  bool has_counters() const { return kind != Kind::kNone; }
};

struct GimpleStatement {
  enum class Kind : uint8_t {
    kMarker,  // Where a statement of the source, or an inlined function, begins.
    kCall,    // Direct or indirect.
    kBranch,  // `if` or `switch`.
    kOther,
  };

  Kind kind = Kind::kOther;
  uint32_t line = 0;  // 0 if it has no location.
  uint32_t column = 0;
  std::string_view callee = {};  // Of a direct call, as in assembly.
  std::string text = {};         // As in the dump, without any location. Empty for a marker.
  ValueSite site = {};

  bool is_indirect_call() const { return kind == Kind::kCall && callee.empty(); }
};

struct GimpleEdge {
  enum class Way : uint8_t { kOther, kTrue, kFalse };

  uint32_t to = 0;
  float probability = 0;
  bool is_abnormal = false;  // Of a computed goto or a longjmp. The notes have no such arc.
  Way way = Way::kOther;     // Out of an `if`.
};

struct GimpleBlock {
  std::vector<GimpleStatement> statements;
  std::vector<GimpleEdge> successors;  // Without fake ones.

  // A computed goto has only abnormal edges. Those of a call are for longjmp, which is rare.
  bool IsOrdinaryExit(const GimpleEdge& edge) const {
    return !edge.is_abnormal || std::ranges::all_of(successors, &GimpleEdge::is_abnormal);
  }
};

struct GimpleDump {
  // The text of each function of the notes. All names are as in assembly.
  std::unordered_map<std::string_view, std::string_view> functions;
  // GCC wants counters for these too, but leaves them out of the notes.
  std::vector<std::pair<std::string_view, uint32_t>> thunks;  // With their ids.
  std::vector<std::string_view> external_bodies;              // C99 `inline`, `extern template`.
  bool is_whole = false;
};

GimpleDump SplitGimpleDump(std::string_view dump);

// The path by which the dump knows a file with the name `base_name`. Empty if it shows none.
std::string_view FindSourcePath(std::string_view dump, std::string_view base_name);

// The blocks in one function's text, numbered as in the notes. Empty if it shows no such graph.
// The statements with value counters are known only under -fprofile-values.
std::vector<GimpleBlock> ReadGimpleBlocks(std::string_view text);

}  // namespace fdo

#endif  // FDO_FORMATS_GIMPLE_DUMP_H_
