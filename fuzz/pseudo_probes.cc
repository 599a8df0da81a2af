// The input is two bytes for the size of .pseudo_probe_desc, that section, and .pseudo_probe.

#include "symbolize/pseudo_probes.h"

#include <elf.h>
#include <glog/logging.h>

#include "base/byte_cursor.h"
#include "fuzz/fuzz_input.h"

namespace fdo {

void FuzzOne(std::string_view bytes) {
  ByteCursor cursor(bytes, "input");
  ProbeSections sections{.source = "input", .descriptors = cursor.Bytes(cursor.U16())};
  sections.probes = {cursor.Bytes(cursor.remaining())};
  std::vector<ElfSymbol> symbols;
  for (const char* name : {"main", "split", "split.cold.1", "walk", "twin", "twin"}) {
    symbols.push_back({name, 0x1000 * (symbols.size() + 1), 0x100, 1, STT_FUNC, STB_GLOBAL});
  }
  IntervalMap<bool> sampled;
  sampled.Add({0x1000, 0x8000}, true);
  sampled.Freeze();
  const PseudoProbes probes(sections, symbols, sampled);
  for (const Probe& probe : probes.In(0, kExternalAddress)) {
    for (const ProbeScope* scope = probe.scope; scope != nullptr; scope = scope->parent) {
      CHECK(!scope->name.empty());
    }
    CHECK(probe.kind == ProbeKind::kBlock || probes.CallAt(probe.address) != nullptr);
  }
}

}  // namespace fdo
