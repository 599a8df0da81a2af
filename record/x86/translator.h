// Rewrites the program's code to run on the Machine.
//
// Most instructions are copied and run as they are, so every vector extension comes for free. Only
// three things change: a memory operand is pointed at our copy of the memory, the stack pointer is
// kept aside, and a taken branch goes through a helper that logs it. A translation finds all
// addresses from that of its block, so it serves wherever a process has mapped the same bytes.

#ifndef FDO_RECORD_X86_TRANSLATOR_H_
#define FDO_RECORD_X86_TRANSLATOR_H_

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "record/x86/decoder.h"
#include "record/x86/machine.h"

namespace fdo {

class Translator {
 public:
  // A block is translated from at most this many bytes.
  static constexpr size_t kLongestBlock = 192;

  // `arena` is executable, and within 2 GB of `machine`.
  Translator(Machine& machine, std::span<char> arena) : machine_(machine), arena_(arena) {
    blocks_.reserve(ProbeTable::kCapacity);  // Growing it would overrun a short pause.
  }

  // Translates `code` up to its first unconditional branch. An earlier translation of the same
  // bytes under the same key is reused. Null if the arena is full.
  const void* Translate(uint64_t key, std::string_view code);

  bool half_full() const { return used_ > arena_.size() / 2; }
  void Clear();

 private:
  struct Block {
    std::string source;
    const void* code = nullptr;
  };

  Machine& machine_;
  std::span<char> arena_;
  size_t used_ = 0;
  std::unordered_map<uint64_t, Block> blocks_;
};

}  // namespace fdo

#endif  // FDO_RECORD_X86_TRANSLATOR_H_
