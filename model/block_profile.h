// The model behind BOLT's YAML: counts keyed by function and basic block. Hashes of the code let
// BOLT see that a function has changed, and find its blocks again.

#ifndef FDO_MODEL_BLOCK_PROFILE_H_
#define FDO_MODEL_BLOCK_PROFILE_H_

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/count.h"

namespace fdo {

struct BlockCall {
  uint32_t offset = 0;  // Of the instruction, from the start of its block.
  std::string callee;   // Empty if it is unknown.
  uint32_t entry = 0;   // 0 for the callee's start, else which of its further entry points.
  Count count = 0;
  Count mispredicted = 0;

  friend bool operator==(const BlockCall&, const BlockCall&) = default;
};

struct BlockJump {
  uint32_t to = 0;
  Count count = 0;
  Count mispredicted = 0;

  friend bool operator==(const BlockJump&, const BlockJump&) = default;
};

struct ProfiledBlock {
  uint32_t index = 0;
  uint32_t instructions = 0;
  uint64_t hash = 0;
  Count entries = 0;  // From outside the function. llvm-bolt itself writes every block's count.
  Count samples = 0;  // Plain ones.
  std::vector<BlockCall> calls = {};
  std::vector<BlockJump> successors = {};

  friend bool operator==(const ProfiledBlock&, const ProfiledBlock&) = default;
};

// Counts can be added only within one of these.
struct HashedFunction {
  std::string name;  // As in .fdata.
  uint64_t hash = 0;
  uint32_t block_count = 0;  // Those with no counts too.

  friend auto operator<=>(const HashedFunction&, const HashedFunction&) = default;
};

struct ProfiledFunction {
  Count entries = 0;
  Count external_entries = 0;  // Those from outside the binary.
  std::vector<ProfiledBlock> blocks = {};

  // Sorts the blocks, their calls and their successors, and adds up repeats.
  void Normalize();

  friend bool operator==(const ProfiledFunction&, const ProfiledFunction&) = default;
};

// Profiles can be added only if these are equal.
struct BlockTraits {
  bool plain_samples = false;
  bool depth_first = false;  // Blocks are numbered that way, and not by address.
  bool old_hashes = false;   // From std::hash, and not XXH3.

  friend bool operator==(const BlockTraits&, const BlockTraits&) = default;
};

struct BlockProfile {
  BlockTraits traits;
  std::string binary = {};
  std::string build_id = {};
  std::string event = {};
  bool had_probes = false;  // The file held pseudo probes, which this model does not.
  std::map<HashedFunction, ProfiledFunction> functions = {};

  friend bool operator==(const BlockProfile&, const BlockProfile&) = default;
};

// "branches", "plain samples, numbered depth first" and so on.
std::string Describe(BlockTraits traits);

// Calls `visit` with a reference to each count of a function, mispredictions included.
void ForEachBlockCount(auto& function, const auto& visit) {
  visit(function.entries);
  visit(function.external_entries);
  for (auto& block : function.blocks) {
    visit(block.entries);
    visit(block.samples);
    for (auto& call : block.calls) visit(call.count), visit(call.mispredicted);
    for (auto& jump : block.successors) visit(jump.count), visit(jump.mispredicted);
  }
}

// The sum of the samples, calls and jumps.
Count TotalOf(const ProfiledFunction& function);

// Adds `from`, times `weight`, to `into`. An empty `into` takes its header.
void AddProfile(BlockProfile& into, BlockProfile from, Count weight = 1);

// BOLT takes one profile for a name. Returns the names that had several versions.
std::set<std::string> KeepHeaviestVersions(BlockProfile& profile);

}  // namespace fdo

#endif  // FDO_MODEL_BLOCK_PROFILE_H_
