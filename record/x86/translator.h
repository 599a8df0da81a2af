// Rewrites the program's code to run on the Machine.
//
// Most instructions are copied and run as they are, so every vector extension comes for free. Only
// three things change: a memory operand is pointed at our copy of the memory, the stack pointer is
// kept aside, and a taken branch goes through a helper that logs it.

#ifndef FDO_RECORD_X86_TRANSLATOR_H_
#define FDO_RECORD_X86_TRANSLATOR_H_

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/address.h"
#include "record/x86/decoder.h"
#include "record/x86/machine.h"

namespace fdo {

// A guest instruction that is a branch, or that translated code leaves to us.
struct Site {
  RuntimeAddress address;
  X86Kind kind;
  uint8_t size;
};

class Translator {
 public:
  // A block is translated from at most this many bytes.
  static constexpr size_t kLongestBlock = 192;

  // `arena` is executable, and within 2 GB of `machine`.
  Translator(Machine& machine, std::span<char> arena) : machine_(machine), arena_(arena) {
    // Growing either would overrun a short pause.
    sites_.reserve(1 << 18);
    blocks_.reserve(1 << 15);
  }

  // Translates `code`, which lies at `address`, up to its first unconditional branch. An earlier
  // translation of the same bytes is reused. Null if the arena is full.
  const void* Translate(RuntimeAddress address, std::string_view code);

  const Site& site(uint32_t index) const { return sites_[index]; }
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
  std::vector<Site> sites_;
  std::unordered_map<RuntimeAddress, Block> blocks_;
};

}  // namespace fdo

#endif  // FDO_RECORD_X86_TRANSLATOR_H_
