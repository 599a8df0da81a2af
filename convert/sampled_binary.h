// The passes from recordings to a profile of source lines.

#ifndef FDO_CONVERT_SAMPLED_BINARY_H_
#define FDO_CONVERT_SAMPLED_BINARY_H_

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "code/execution_counts.h"
#include "code/sampled_code.h"
#include "model/counting_policy.h"
#include "model/source_profile.h"
#include "samples/first_runs.h"
#include "samples/read_options.h"
#include "symbolize/binary.h"
#include "symbolize/symbol_map.h"

namespace fdo {

// A binary that has samples.
struct SampledBinary {
  const Binary* binary;
  SymbolMap symbols;
  SampleCounts samples;
  SampledCode code;
  ExecutionCounts counts;
  std::vector<FirstRun> first_runs;  // Only if the profile may need them.
};

// Gives the functions to disassemble and count, from the binary, its symbols and its samples.
using FunctionFinder = std::function<std::vector<SampledFunction>(const SampledBinary& sampled)>;

// One binary's part of SymbolizeSamples, which says nothing of debug info.
SampledBinary CountSamples(const Binary& binary, SampleCounts samples, const ReadOptions& options,
                           const FunctionFinder& find, Diagnostics& diagnostics);

// The ranges or plain samples that are in none of the functions, nor in the linker's stubs.
Count CountOutsideFunctions(const SampledBinary& sampled);

// Reads debug info and code for the sampled functions, and counts their instructions. `samples`
// is what ReadSamples gave for `binaries`. Fails if the samples do not fit the code, or if no
// sampled function has debug info.
std::vector<SampledBinary> SymbolizeSamples(std::span<const Binary> binaries,
                                            std::vector<SampleCounts> samples,
                                            const ReadOptions& options, Diagnostics& diagnostics,
                                            const FunctionFinder& find);

// When each of the sampled functions was first seen, by its index.
std::map<size_t, Moment> FirstRunsOfFunctions(const SampledBinary& sampled);

// The compilers that built the sampled code, with the executed instructions that each accounts for.
std::map<Compiler, Count> SampledCompilers(std::span<const SampledBinary> sampled);

// One profile for all the binaries. Fails if it would be empty.
SourceProfile CreateLineProfile(std::span<const SampledBinary> sampled,
                                const CountingPolicy& policy, int jobs, Diagnostics& diagnostics);

// The names of all functions of the binaries, sampled or not.
std::set<std::string> ListFunctionNames(std::span<const SampledBinary> sampled,
                                        const CountingPolicy& policy);

}  // namespace fdo

#endif  // FDO_CONVERT_SAMPLED_BINARY_H_
