// llvm-profgen's unsymbolized form: a block of ranges and a block of branches. With contexts, each
// such pair follows a heading:
//
//   [main:3 @ work]       with lines: the callers and the function
//   [0x7f4 @ 0x7bf]       with pseudo probes: the call instructions

#ifndef FDO_CONTEXT_UNSYMBOLIZED_H_
#define FDO_CONTEXT_UNSYMBOLIZED_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "code/sampled_code.h"
#include "context/context_samples.h"

namespace fdo {

// What the form's addresses count from: the page on which a segment starts, or nothing.
enum class AddressBase : uint8_t { kCode, kFirstSegment, kZero };

ElfAddress BaseAddress(const ElfFile& elf, AddressBase base);

// Whether the text starts with a context's heading and its counts.
bool LooksLikeUnsymbolizedContexts(std::string_view text);

// Adds to the counts of the one binary of `samples`. Addresses outside `elf`'s code are external.
void AddUnsymbolized(std::string_view text, const std::string& path, const ElfFile& elf,
                     AddressBase base, ContextSamples& samples);

std::string AddressHeading(const ContextTree& tree, ContextId context, ElfAddress base);

// Leaves out impossible ranges and branches out of `code`. Without `heading`, it has no contexts.
std::string SerializeUnsymbolized(const SampleCounts& counts, const SampledCode& code,
                                  ElfAddress base,
                                  const std::function<std::string(ContextId)>& heading);

}  // namespace fdo

#endif  // FDO_CONTEXT_UNSYMBOLIZED_H_
