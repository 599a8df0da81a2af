// Counts on the compiler's own control flow graphs, with enough of each graph to find it again in
// changed source. fdo_cc works from these, and a profile file carries them after its counts of
// lines.
//
// A shape holds no line, column or address, so it is the same at any path and after any edit
// outside its function. It holds hashes of the code and the names of callees, and no source text.

#ifndef FDO_MODEL_GRAPH_PROFILE_H_
#define FDO_MODEL_GRAPH_PROFILE_H_

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "base/count.h"
#include "model/name.h"

namespace fdo {

// The hash of a piece of code, under two bits that give its kind.
using Feature = uint16_t;
enum class FeatureKind : uint8_t { kDataMove, kOperation, kConstant, kName };
inline constexpr int kFeatureHashBits = 14;

// The condition that ends a block, in one spelling for all the ways to write or negate it.
struct ShapeTest {
  uint32_t form = 0;            // The hash of its operations and callees; 0 if there is no test.
  bool is_ordered = false;      // "Less than", as opposed to "equal".
  std::vector<Feature> leaves;  // Its names and constants, in order.

  friend auto operator<=>(const ShapeTest&, const ShapeTest&) = default;
};

struct ShapeBlock {
  std::vector<Feature> features;  // Sorted.
  ShapeTest test;
  uint32_t probe = 0;  // Its pseudo probe, if clang gave it one.

  friend auto operator<=>(const ShapeBlock&, const ShapeBlock&) = default;
};

struct ShapeEdge {
  enum class Kind : uint8_t {
    kOther,
    kHolds,  // Taken if the block's test holds,
    kFails,  // or if it does not.
    kFake,   // Stands for flow that the graph does not show, such as a call that never returns.
  };

  uint32_t from = 0;
  uint32_t to = 0;
  Kind kind = Kind::kOther;

  friend auto operator<=>(const ShapeEdge&, const ShapeEdge&) = default;
};

struct ShapeCall {
  uint32_t block = 0;
  Name callee;  // Empty for an indirect call.
  uint32_t probe = 0;

  friend auto operator<=>(const ShapeCall&, const ShapeCall&) = default;
};

// Block 0 is the entry and block 1 the exit. Neither has code.
struct Shape {
  std::vector<ShapeBlock> blocks;
  std::vector<ShapeEdge> edges;  // Sorted by `from`. For GCC they are the arcs of the notes.
  std::vector<ShapeCall> calls;  // Sorted by `block`.
  uint64_t checksum = 0;         // Of clang's probes.

  std::span<const ShapeEdge> EdgesFrom(uint32_t block) const;
  std::span<const ShapeCall> CallsIn(uint32_t block) const;
  size_t IndexOf(const ShapeEdge& edge) const { return &edge - edges.data(); }

  friend auto operator<=>(const Shape&, const Shape&) = default;
};

// In a profile, a path starts below the directory that holds all of the program's source files.
struct FunctionGraph {
  Name name;
  Name file;     // Where it is defined.
  Name unit;     // For a static function, the file that was compiled. Otherwise empty.
  Name program;  // In a profile, the ProgramName of the binary that was recorded.
  Shape shape;

  friend auto operator<=>(const FunctionGraph&, const FunctionGraph&) = default;
};

// A sample counts this much on a graph, which keeps the fractions of rare edges.
inline constexpr Count kGraphScale = 64;

struct GraphCounts {
  std::vector<Count> edges;  // Parallel to the shape's. Empty if nothing is known.
  std::map<std::pair<uint32_t, Name>, Count> targets;  // By the index of an indirect call.
  // With GCC, the sizes and divisors: by the block, the place among its statements that have any,
  // and the value. Rare values are lumped together.
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Count> values = {};
  uint64_t first_call = 0;  // With GCC, its place in the order of first calls, or 0.

  void Add(const GraphCounts& other, Count weight = 1);

  friend bool operator==(const GraphCounts&, const GraphCounts&) = default;
};

struct GraphProfile {
  // Those that ran. A function that changed between the builds of a sum has several entries.
  std::map<FunctionGraph, GraphCounts> functions;
  std::map<Name, bool> units;  // Every file that was compiled, and whether its code ran.
  std::set<uint32_t> known;    // The Hashes of every function, which tell new from cold.

  bool empty() const { return functions.empty(); }
  void Add(const GraphProfile& other, Count weight = 1);

  friend bool operator==(const GraphProfile&, const GraphProfile&) = default;
};

// Files hold these values, so the function must never change.
uint32_t StableHash(std::string_view bytes);

// Of a function's name and, if it is static, of its unit's base name.
uint32_t KnownHash(const FunctionGraph& function);

// A binary's base name without its suffixes, which stays when it is installed or gets a version.
std::string ProgramName(std::string_view path);

std::vector<Count> BlockCounts(const Shape& shape, const GraphCounts& counts);

// A measure of the work in one run of a block's statements, and of its test.
Count SizeOfBody(const ShapeBlock& block);
Count SizeOfTest(const ShapeBlock& block);

// The work that the counts stand for.
Count WeightOf(const Shape& shape, const GraphCounts& counts);

}  // namespace fdo

#endif  // FDO_MODEL_GRAPH_PROFILE_H_
