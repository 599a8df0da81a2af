// The text sample format of google/autofdo: ranges, plain samples and branches, at file offsets.
// docs/formats.md specifies it and the trailer that we add.

#ifndef FDO_SAMPLES_TEXT_SAMPLES_H_
#define FDO_SAMPLES_TEXT_SAMPLES_H_

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/line_reader.h"
#include "samples/sample_counts.h"
#include "samples/weighted_sum.h"
#include "symbolize/elf_file.h"

namespace fdo {

// Fingerprints of the recordings that went into a set of counts.
using SampleSources = std::set<uint64_t>;

struct TextSamples {
  SampleCounts counts;  // As the file has them: at file offsets, with 0 for outside the binary.
  std::string build_id;
  SampleSources sources;
  SampleWeights weights;
  // llvm-profgen's unsymbolized form has no block of plain samples, and counts its offsets from
  // the page on which the code starts.
  bool from_llvm_profgen = false;
};

struct TextEntry {
  uint64_t first = 0;
  uint64_t second = 0;
  Count count = 0;
};

// A number, and that many lines of "FIRST<arrow>SECOND:COUNT". `what` names them in messages.
std::vector<TextEntry> ParseTextBlock(LineReader& lines, std::string_view what,
                                      std::string_view arrow);

// Whether the first line that holds anything is a lone number, and the next is no perf sample.
bool LooksLikeTextSamples(std::string_view text);

TextSamples ParseTextSamples(std::string_view text, const std::string& path);

// Translates to ELF addresses, and drops entries that lie outside `elf`'s code.
SampleCounts ResolveTextSamples(const TextSamples& samples, const ElfFile& elf);

std::string SerializeTextSamples(const SampleCounts& counts, const SampleSources& sources,
                                 const ElfFile& elf, const SampleWeights& weights = {});

}  // namespace fdo

#endif  // FDO_SAMPLES_TEXT_SAMPLES_H_
