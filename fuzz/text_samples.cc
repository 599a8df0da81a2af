// The text sample format. What it reads, it must write and read back unchanged.

#include "samples/text_samples.h"

#include "fuzz/fuzz_input.h"

namespace fdo {

void FuzzOne(std::string_view bytes) {
  static const ElfFile& elf = *new ElfFile("/proc/self/exe");
  LooksLikeTextSamples(bytes);
  const TextSamples text = ParseTextSamples(bytes, "input");
  const SampleCounts counts = ResolveTextSamples(text, elf);
  const std::string written = SerializeTextSamples(counts, text.sources, elf);
  if (ResolveTextSamples(ParseTextSamples(written, "written"), elf) != counts) std::abort();
}

}  // namespace fdo
