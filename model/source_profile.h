// The one model behind the gcov and LLVM sample formats: counts keyed by source location.
//
// A function's profile is a tree. Its body maps locations to counts, and each call that the
// profiled build had inlined holds the callee's profile for that call site. Counts saturate.
// Names are interned, and all that a function holds sits in sorted arrays.

#ifndef FDO_MODEL_SOURCE_PROFILE_H_
#define FDO_MODEL_SOURCE_PROFILE_H_

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/count.h"
#include "base/limits.h"
#include "base/sorted_map.h"
#include "model/graph_profile.h"
#include "model/name.h"

namespace fdo {

struct Location {
  // Lines from the function's declaration, modulo 65536; or the index of a pseudo probe.
  uint32_t offset = 0;
  uint32_t discriminator = 0;

  friend auto operator<=>(const Location&, const Location&) = default;
};

struct LocationCounts {
  Count count = 0;
  SortedMap<Name, Count> call_targets;

  friend bool operator==(const LocationCounts&, const LocationCounts&) = default;
};

struct InlinedCall {
  Location location;
  Name callee;

  friend auto operator<=>(const InlinedCall&, const InlinedCall&) = default;
};

struct FunctionProfile {
  // LLVM stores a total that need not be the sum of the counts. gcov stores none: there it is
  // the sum of the body and of the inlinees' totals.
  Count total = 0;
  Count head = 0;           // Entries into the function.
  uint64_t checksum = 0;    // Of the control flow graph, in pseudo probe profiles.
  uint32_t attributes = 0;  // LLVM's context attribute bits.
  uint64_t timestamp = 0;   // When it first ran, in gcov version 3; 0 if unknown.
  SortedMap<Location, LocationCounts> body;
  SortedMap<InlinedCall, FunctionProfile> inlinees;

  friend bool operator==(const FunctionProfile&, const FunctionProfile&) = default;
};

struct CallerFrame {
  Name function;
  Location call_site;

  friend auto operator<=>(const CallerFrame&, const CallerFrame&) = default;
};

// What a top-level profile belongs to. Only context-sensitive profiles have callers.
struct FunctionContext {
  Name function;
  std::vector<CallerFrame> callers = {};  // Outermost first.
  Name file = {};  // Its source file. Only what is about to be written as gcov version 3 has one.

  friend auto operator<=>(const FunctionContext&, const FunctionContext&) = default;
};

// What LLVM needs to know to interpret the counts.
struct ProfileTraits {
  bool context_sensitive = false;
  bool pre_inlined = false;
  bool probe_based = false;
  bool flow_sensitive = false;  // Discriminators keep all 32 bits.
  bool md5_names = false;       // Every name is a decimal MD5 hash.
  bool partial = false;

  friend bool operator==(const ProfileTraits&, const ProfileTraits&) = default;
};

// A compilation unit, and those to compile with it. Only the legacy gcov version stores these.
struct Module {
  bool exported = false;  // Another module has it as an auxiliary.
  uint32_t language = 0;
  uint32_t memory_kb = 0;  // What compiling it takes.
  std::set<std::string> auxiliaries;
  // Quote paths, bracket paths, system paths, defines, includes and other arguments.
  std::array<std::vector<std::string>, 6> options;

  // Where two builds disagree the greater value stays, so that order does not matter.
  void Add(const Module& other) {
    exported |= other.exported;
    language = std::max(language, other.language);
    memory_kb = std::max(memory_kb, other.memory_kb);
    auxiliaries.insert(other.auxiliaries.begin(), other.auxiliaries.end());
    if (options < other.options) options = other.options;
  }

  friend bool operator==(const Module&, const Module&) = default;
};

// The earlier of two FunctionProfile::timestamp values.
inline uint64_t EarlierTimestamp(uint64_t a, uint64_t b) {
  return a == 0 || b == 0 ? a + b : std::min(a, b);
}

struct SourceProfile {
  ProfileTraits traits;
  // A tree, because passes add functions in any order while they hold references to others.
  std::map<FunctionContext, FunctionProfile> functions;
  // Functions of the profiled binary. clang takes those that have no profile to be cold.
  std::set<std::string> symbol_list;
  std::map<std::string, Module> modules;  // By source file.
  GraphProfile graphs;                    // Only from builds by fdo_cc.

  friend bool operator==(const SourceProfile&, const SourceProfile&) = default;
};

}  // namespace fdo

#endif  // FDO_MODEL_SOURCE_PROFILE_H_
