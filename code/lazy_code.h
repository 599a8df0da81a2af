// A binary's functions, each disassembled when it is first asked for. This serves the passes that
// run while samples are still being read, before it is known which functions they touch.

#ifndef FDO_CODE_LAZY_CODE_H_
#define FDO_CODE_LAZY_CODE_H_

#include <mutex>
#include <optional>
#include <vector>

#include "code/function_decoder.h"
#include "symbolize/symbol_map.h"

namespace fdo {

// Safe to share between threads.
class LazyCode {
 public:
  struct Place {
    const Function* function;
    std::span<const Instruction> instructions;  // Of the function.
    size_t index;
    ElfAddress stretch;  // Where the instruction's stretch starts; see FindStretches.
  };

  LazyCode(const Binary& binary, bool code_patches_itself);

  // The instruction that holds the byte at `address`.
  std::optional<Place> Find(ElfAddress address, FunctionDecoder& decoder);

 private:
  struct Decoded {
    std::once_flag once;
    std::vector<Instruction> instructions;
    std::vector<uint32_t> stretches;
  };

  const ElfFile& elf_;
  bool patches_itself_;
  SymbolMap symbols_;
  std::vector<Decoded> decoded_;  // Parallel to the symbols' functions.
};

}  // namespace fdo

#endif  // FDO_CODE_LAZY_CODE_H_
