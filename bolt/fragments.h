// The sampled code, divided as BOLT divides it. A fragment is a function, or one part of a function
// that the compiler split, which BOLT treats as a function of its own.

#ifndef FDO_BOLT_FRAGMENTS_H_
#define FDO_BOLT_FRAGMENTS_H_

#include <span>
#include <vector>

#include "bolt/address_translation.h"
#include "bolt/function_table.h"
#include "code/sampled_code.h"
#include "symbolize/symbol_map.h"

namespace fdo {

struct Fragment {
  const BoltFunction* function = nullptr;
  const Function* whole = nullptr;  // With the parts that the compiler split off; may be null.
  // A direct branch whose target the file does not hold is given as an indirect one.
  const SampledFunction* decoded = nullptr;
  const TranslatedFragment* translated = nullptr;  // If llvm-bolt rewrote it.
  bool has_invalid_code = false;                   // If so, what follows it may be misread.

  const AddressRange& code() const { return function->code; }
  const std::vector<Instruction>& instructions() const { return decoded->instructions; }

  const Instruction* InstructionAt(ElfAddress address) const {
    const std::optional<size_t> index = decoded->InstructionAt(address);
    return index ? &instructions()[*index] : nullptr;
  }

  // Whether `address` is in this or another part of the same source function.
  bool SharesFunctionWith(ElfAddress address) const {
    return code().Contains(address) || (whole != nullptr && whole->Contains(address));
  }
};

class Fragments {
 public:
  // Those that hold the sorted `addresses`, and the other parts of their functions.
  Fragments(const Binary& binary, const FunctionTable& table, const AddressTranslation& translation,
            std::span<const ElfAddress> addresses, int jobs);
  Fragments(const Fragments&) = delete;
  Fragments& operator=(const Fragments&) = delete;

  const ElfFile& elf() const { return elf_; }
  const FunctionTable& table() const { return table_; }

  // In address order.
  const std::vector<Fragment>& all() const { return fragments_; }
  size_t IndexOf(const Fragment& fragment) const { return &fragment - fragments_.data(); }

  const Fragment* Find(ElfAddress address) const {
    const SampledFunction* found = code_.Find(address);
    return found == nullptr ? nullptr : &fragments_[code_.IndexOf(*found)];
  }

  // Where the kernel resumes after a fault in code that touches user memory.
  const std::vector<ElfAddress>& fault_handlers() const { return fault_handlers_; }

 private:
  const ElfFile& elf_;
  const FunctionTable& table_;
  SymbolMap symbols_;
  SampledCode code_;
  std::vector<Fragment> fragments_;
  std::vector<ElfAddress> fault_handlers_;
};

}  // namespace fdo

#endif  // FDO_BOLT_FRAGMENTS_H_
