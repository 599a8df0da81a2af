// SPE packets, through the decoder and the flow solver. The binary is this program, into whose code
// the addresses are folded. fuzz_recording covers the file around the packets.

#include "code/operation_flow.h"
#include "fuzz/fuzz_input.h"
#include "perf/spe_packets.h"

namespace fdo {

void FuzzOne(std::string_view bytes) {
  static const auto& binaries = *new std::vector(OpenBinaries({.paths = {"/proc/self/exe"}}));
  static const ElfAddress text = binaries[0].elf().FindSection(".text")->addresses.begin;
  const auto fold = [](RuntimeAddress address) {
    return address == 0 ? kExternalAddress : text + address % 0x8000;
  };
  OperationCounts read;
  SpeDecoder decoder(bytes);
  for (SpeRecord record; decoder.Next(record);) {
    using Kind = SampledOperation::Kind;
    const Kind kind = !record.is_branch  ? Kind::kOther
                      : record.not_taken ? Kind::kNotTaken
                                         : Kind::kTaken;
    read.entries.push_back(
        {{fold(record.address), kind, fold(kind == Kind::kTaken ? record.target : 0),
          fold(record.previous_target)},
         record.ticks % 1000 + 1});
    read.unfiltered_branches = ++read.branches;
  }
  // Reading the symbols takes far longer than decoding.
  if (bytes.size() % 64 != 1) return;
  OperationCounts operations;
  operations.Merge(read);
  SolveOperations(operations, binaries[0], 1);
}

}  // namespace fdo
