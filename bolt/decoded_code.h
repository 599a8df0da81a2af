// The instructions of the functions that samples touched, and of their cold parts.

#ifndef FDO_BOLT_DECODED_CODE_H_
#define FDO_BOLT_DECODED_CODE_H_

#include <span>
#include <vector>

#include "bolt/function_table.h"
#include "code/instruction.h"
#include "symbolize/symbol_map.h"

namespace fdo {

struct DecodedFunction {
  const BoltFunction* function = nullptr;
  const Function* whole = nullptr;  // With the parts that the compiler split off; may be null.
  // Sorted. A direct branch whose target the file does not hold is given as an indirect one.
  std::vector<Instruction> instructions;
  bool has_invalid_code = false;  // If so, what follows it may be misread.

  const AddressRange& code() const { return function->code; }
  const Instruction* InstructionAt(ElfAddress address) const;

  // Whether `address` is in this or another part of the same source function.
  bool SharesFunctionWith(ElfAddress address) const {
    return code().Contains(address) || (whole != nullptr && whole->Contains(address));
  }
};

class DecodedCode {
 public:
  // `addresses` must be sorted.
  DecodedCode(const Binary& binary, const FunctionTable& table,
              std::span<const ElfAddress> addresses, int jobs);

  // In address order.
  const std::vector<DecodedFunction>& functions() const { return functions_; }
  size_t IndexOf(const DecodedFunction& function) const { return &function - functions_.data(); }

  const DecodedFunction* Find(ElfAddress address) const {
    const auto* entry = by_address_.Find(address);
    return entry == nullptr ? nullptr : &functions_[entry->value];
  }

  // Where the kernel resumes after a fault in code that touches user memory.
  const std::vector<ElfAddress>& fault_handlers() const { return fault_handlers_; }

 private:
  void ReadKernelTables(const ElfFile& kernel, const FunctionTable& table);

  SymbolMap symbols_;
  std::vector<DecodedFunction> functions_;
  IntervalMap<size_t> by_address_;
  std::vector<ElfAddress> fault_handlers_;
};

}  // namespace fdo

#endif  // FDO_BOLT_DECODED_CODE_H_
