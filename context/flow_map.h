// What the unwinder must know of an instruction, found while the samples are still being read.

#ifndef FDO_CONTEXT_FLOW_MAP_H_
#define FDO_CONTEXT_FLOW_MAP_H_

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "code/disassembler.h"
#include "samples/code_space.h"
#include "symbolize/symbol_map.h"

namespace fdo {

struct FlowFacts {
  Flow flow = Flow::kInvalid;  // kInvalid unless an instruction of a known function starts here.
  bool is_entry = false;
  // The function's frame may not be linked yet, or no longer, so a call chain cannot be trusted.
  bool is_frameless = false;
  CodeOffset start = kOutside;  // Of the instruction, which a kernel may have split.
  // Where the run of instructions with no forced branch starts. A range stays within one.
  CodeOffset stretch = kOutside;
  CodeOffset jump_target = kOutside;

  bool is_code() const { return flow != Flow::kInvalid; }
};

// Disassembles a function when it is first asked about. Safe to share between threads.
class FlowMap {
 public:
  // What one thread needs to ask.
  using Decoders = std::map<Architecture, Disassembler>;

  explicit FlowMap(const CodeSpace& code);

  FlowFacts Describe(CodeOffset offset, Decoders& decoders);

  // The call instruction that returns to `offset`.
  std::optional<CodeOffset> CallBefore(CodeOffset offset, Decoders& decoders);

 private:
  struct DecodedFunction {
    std::once_flag once;
    std::vector<Instruction> instructions;
    std::vector<ElfAddress> stretches;
  };
  struct DecodedBinary {
    explicit DecodedBinary(const Binary& binary)
        : symbols(binary), functions(symbols.functions().size()) {}
    SymbolMap symbols;
    std::vector<DecodedFunction> functions;
  };
  // The instruction that holds a byte.
  struct Found {
    const Function* function;
    const DecodedFunction* decoded;
    size_t index;
    ElfAddress address;  // Of the byte.
  };

  std::optional<Found> Find(CodeOffset offset, Decoders& decoders);
  bool MaySplit(CodeOffset offset, const Instruction& instruction) const;
  void Decode(size_t binary, const Function& function, Decoders& decoders,
              DecodedFunction& out) const;

  const CodeSpace& code_;
  std::deque<DecodedBinary> binaries_;
};

}  // namespace fdo

#endif  // FDO_CONTEXT_FLOW_MAP_H_
