// Indexes and visits perf script text, and checks the fast readers against the general ones.

#include "perf/perf_script.h"

#include <glog/logging.h>

#include "fuzz/fuzz_input.h"
#include "perf/census.h"
#include "perf/perf_script_lines.h"
#include "perf/perf_script_words.h"

namespace fdo {
namespace {

void CheckFastReaders(std::string_view bytes) {
  std::string_view rest = bytes;
  if (const std::optional<uint64_t> frame = TakePlainFrame(rest)) {
    CHECK_EQ(*frame, ParseScriptLine(bytes.substr(0, bytes.find('\n'))).address.value);
  }
  std::vector<RawBranch> fast;
  ReadPlainBranches(bytes, fast);
  for (const RawBranch& branch : fast) {
    const std::optional<RawBranch> general = TakeScriptBranch(bytes);
    // The fast reader steps over stray words between entries, where the general one stops.
    if (!general) break;
    CHECK(branch.from == general->from && branch.to == general->to &&
          branch.flags == general->flags);
    if (bytes.find('x') != 1) break;
  }
}

}  // namespace

void FuzzOne(std::string_view bytes) {
  CheckFastReaders(bytes);
  LooksLikePerfScript(bytes);
  const FuzzFile file(bytes);
  Diagnostics diagnostics;
  TakeCensus(*OpenPerfScript(MappedFile(file.path()), 1, diagnostics), 1);
}

}  // namespace fdo
