// How much of a profile fits a build, which tells whether the profile is stale.

#ifndef FDO_REBASE_BUILD_MATCH_H_
#define FDO_REBASE_BUILD_MATCH_H_

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile_reader.h"
#include "symbolize/binary.h"

namespace fdo {

inline constexpr std::string_view kNotInBuild = "is not in the build";

struct StaleFunction {
  std::string name;
  Count lost = 0;  // The counts that no longer fit.
  std::string_view reason;
};

struct SourcePosition {
  std::string file;
  uint32_t line = 0;  // Of the declaration, from which offsets count.
};

struct BuildMatch {
  std::string binary;  // Or several, with commas.
  Count counts = 0;    // All body counts of the profile.
  Count matching = 0;
  size_t functions = 0;                           // Of the source, with any count.
  std::vector<StaleFunction> stale;               // Those that lose most come first.
  std::map<std::string, SourcePosition> sources;  // By the name in the profile.
  // The same for a name that several static functions share.
  std::map<std::string, std::vector<SourcePosition>> namesakes;
  std::set<std::string> unreadable_by;  // Compilers of the build, such as "GCC 12".

  double share() const {
    return counts == 0 ? 1 : static_cast<double>(matching) / static_cast<double>(counts);
  }

  // A profile with no counts would do nothing for the build.
  bool Passes(double least_percent) const {
    return least_percent == 0 || (counts > 0 && matching * 100.0 >= least_percent * counts);
  }

  // Another optimisation of the same source drops some lines, so a few percent mean nothing.
  std::string_view verdict() const {
    if (share() >= 0.95) return "fresh";
    return share() >= 0.75 ? "partly stale" : "stale";
  }
};

// What each function loses, with the first reason that was found.
using Losses = std::map<std::string, StaleFunction>;
void Lose(Losses& losses, const std::string& name, Count lost, std::string_view reason);

// A count fits if one of the binaries has its function and
//  - for lines: its compiler reads the profile, and the line has not moved. An outline beside the
//    profile shows that, and without one it is estimated;
//  - for pseudo probes: the same checksum;
//  - for .fdata: an instruction at each of the function's offsets.
BuildMatch MatchBuild(const ProfileFile& profile, std::span<const Binary> binaries, int jobs,
                      Diagnostics& diagnostics);

// The part of that for lines. It also fills the match's `sources` and `unreadable_by`.
void MatchSourceLines(const ProfileFile& file, std::span<const Binary> binaries, int jobs,
                      Losses& losses, BuildMatch& match, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_REBASE_BUILD_MATCH_H_
