// The pseudo probes that clang's -fpseudo-probe-for-profiling leaves in a binary.
//
// A probe marks a block or a call of a function as it was before optimisation, and has an index
// within that function. The optimiser may copy, move or delete it with its code. A scope is a
// function of the binary, or one call that was inlined into a scope.

#ifndef FDO_SYMBOLIZE_PSEUDO_PROBES_H_
#define FDO_SYMBOLIZE_PSEUDO_PROBES_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/interval_map.h"
#include "symbolize/binary.h"

namespace fdo {

enum class ProbeKind : uint8_t { kBlock, kIndirectCall, kDirectCall };

// The index of a function's first block.
inline constexpr uint32_t kEntryProbe = 1;

struct Probe;

struct ProbeScope {
  uint64_t guid = 0;      // The low half of the name's MD5 hash.
  std::string_view name;  // Empty if it, or a scope around it, has no descriptor.
  uint64_t checksum = 0;  // Of the control flow graph.
  const ProbeScope* parent = nullptr;
  uint32_t call_index = 0;  // The parent's probe for the inlined call.
  std::vector<const Probe*> probes;

  // A call that the optimiser merged with another has no probe, so no profile can refer to it.
  bool has_known_caller() const { return parent != nullptr && call_index != 0; }
};

struct Probe {
  ElfAddress address = 0;
  const ProbeScope* scope = nullptr;
  uint32_t index = 0;
  uint32_t discriminator = 0;
  ProbeKind kind = ProbeKind::kBlock;
};

struct ProbeSections {
  std::string source;  // Names them in messages.
  std::string_view descriptors;
  std::vector<std::string_view> probes;
  std::endian byte_order = std::endian::little;
};

// The binary has probes unless `probes` is empty.
ProbeSections FindProbeSections(const Binary& binary);

// Visits the descriptor of every function that was compiled with probes.
void ForEachProbeDescriptor(
    const ProbeSections& sections,
    const std::function<void(uint64_t guid, uint64_t checksum, std::string_view name)>& visit);

// The names last as long as the sections.
class PseudoProbes {
 public:
  // Keeps the probes of the `sampled` code alone. Their addresses count from `symbols`.
  PseudoProbes(const ProbeSections& sections, std::span<const ElfSymbol> symbols,
               const IntervalMap<bool>& sampled);
  PseudoProbes(const Binary& binary, const IntervalMap<bool>& sampled);
  PseudoProbes(const PseudoProbes&) = delete;
  PseudoProbes& operator=(const PseudoProbes&) = delete;

  // The probes from `first` to `last`, both included, by address. Only scopes with names have any.
  std::span<const Probe> In(ElfAddress first, ElfAddress last) const;

  const Probe* CallAt(ElfAddress address) const;

  // A parent precedes its children.
  const std::deque<ProbeScope>& scopes() const { return scopes_; }

  // How many distinct functions have probes and no descriptor.
  size_t undescribed_functions() const { return undescribed_functions_; }

 private:
  void Describe(const ProbeSections& sections);

  std::deque<ProbeScope> scopes_;
  std::vector<Probe> probes_;
  size_t undescribed_functions_ = 0;
};

uint64_t GuidOf(std::string_view name);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_PSEUDO_PROBES_H_
