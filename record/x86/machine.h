// The processor that translated code runs on: the state that it shares with us, and its helpers.
//
// The program's ("guest") registers live in the real ones, except its stack pointer. The real stack
// pointer points at the Machine, so that translated code reaches every field without a register.

#ifndef FDO_RECORD_X86_MACHINE_H_
#define FDO_RECORD_X86_MACHINE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/values.h"
#include "record/log/taken_branch.h"

namespace fdo {

// A hash table that the helpers search: linear probing from a key's low 18 bits, zero for empty.
class ProbeTable {
 public:
  static constexpr size_t kCapacity = 1 << 17;
  struct Entry {
    uint64_t key;
    uint64_t value;
  };
  static constexpr size_t kHomeSlots = 1 << 18;
  static constexpr size_t kSlots = kHomeSlots + kCapacity + 1;

  explicit ProbeTable(Entry* slots) : slots_(slots) {}

  uint64_t Find(uint64_t key) const { return slots_[SlotOf(key)].value; }

  // A full table is emptied first.
  void Insert(uint64_t key, uint64_t value);
  void Clear();

 private:
  uint32_t SlotOf(uint64_t key) const;

  Entry* slots_;
  std::vector<uint32_t> used_;
};

// The offsets of its fields are repeated in the helpers' assembly.
struct Machine {
  enum class Exit : uint8_t {
    kInstruction,  // `site` is for us to handle.
    kBranch,       // `block_address` has no block yet, or the log is full.
    kPage,         // `address` has no copy yet; we answer in `page_offset`.
    kFault,        // The registers are lost.
  };
  // A guest instruction that is a branch, or that translated code leaves to us.
  struct Site {
    BranchKind kind;  // These two are copied to the log as they lie.
    uint8_t size;
    uint8_t offset;  // In its block.
    bool is_system_call;
  };
  // A guest instruction's value, as translated code leaves it.
  struct Note {
    struct Site {
      ValueKind kind;
      uint8_t detail;  // A divisor's bits.
      uint8_t offset;  // In its block.
      uint8_t unused = 0;
    };

    uint64_t operand;  // A divisor, or the address of a call's slot.
    uint64_t third_argument;
    uint64_t block_address;
    const TakenBranch* next_branch;
    Site site;
  };
  using Helper = void (*)();

  // What translated code names most comes first, within reach of a one-byte displacement.
  uint64_t saved[2];  // Guest registers, while they are borrowed.
  uint64_t stack_pointer;
  Site site;
  Exit exit;
  bool page_is_optional;
  const void* next_block;
  Helper translate_rsi;  // Turns the guest address in that register into that of our copy.
  Helper translate_rdi;
  Helper translate_rbx;
  Helper take_branch;  // Logs a branch to rsi, restores rsi and sets `next_block`.
  Helper find_block;   // The same, but logs nothing.
  Helper leave;
  uint64_t fs_base;
  uint64_t gs_base;
  uint64_t block_address;  // Where the running block lies in this guest.
  Helper note_value;       // Adds a Note of rsi, with a Note::Site in `site`.

  uint64_t page_offset;
  TakenBranch* log;
  TakenBranch* log_end;
  void* host_stack;
  void* helper_stack;  // Holds the address at which to go on.
  uint64_t flags;
  uint64_t registers[16];
  uint32_t xsave_mask;  // Zero on a processor that has only FXSAVE.
  uint32_t host_mxcsr;
  uint64_t address;
  Note* next_note;
  Note* last_note;  // It takes all that do not fit.
  alignas(64) char vector_state[16384];
  // Guest page number -> distance to our copy. Its complement -> distance to its blocks' keys.
  ProbeTable::Entry pages[ProbeTable::kSlots];
  ProbeTable::Entry blocks[ProbeTable::kSlots];  // Key -> translated code.
  char signal_stack[1 << 16];
  Note notes[1 << 13];

  // Needs a little free memory below the object, for the helpers' stack.
  void Initialize();

  // Each thread that runs translated code calls this first. The Machine must outlast the thread.
  void CatchFaults();

  // These run translated code until it exits: from `code`, or from where it needed a page.
  Exit Enter(const void* code);
  Exit Continue();
};

}  // namespace fdo

#endif  // FDO_RECORD_X86_MACHINE_H_
