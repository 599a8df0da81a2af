// Runs ahead of a stopped thread, on copies of its registers and memory, to learn the branches that
// it is about to take. The thread itself is only read, unless the result is written back.

#ifndef FDO_RECORD_X86_EMULATOR_H_
#define FDO_RECORD_X86_EMULATOR_H_

#include <memory>
#include <optional>
#include <vector>

#include "record/log/call_stack.h"
#include "record/log/seen_values.h"
#include "record/log/taken_branch.h"
#include "record/x86/registers.h"
#include "record/x86/shadow_memory.h"
#include "record/x86/translator.h"

namespace fdo {

class Emulator {
 public:
  enum class Stop : uint8_t {
    kLimit,
    kSystemCall,  // Before the instruction, as for the next.
    kUnsupported,
    kFault,      // Or memory that we cannot copy. The state is lost; the branches so far are right.
    kOutOfTime,  // The same holds.
  };

  explicit Emulator(bool for_write_back);

  // Does all that needs no stopped thread. Code is checked again if it has no identity and
  // `regions` is another object than last time.
  void Prepare(pid_t tid, std::shared_ptr<const Regions> regions);

  bool Start(const Registers& registers, Clock::time_point deadline = Clock::time_point::max());

  // Appends up to `limit` branches, and the values between them. It may be called again after
  // kLimit, which can also come early.
  Stop Run(size_t limit, std::vector<TakenBranch>& branches,
           std::vector<SeenValue>* values = nullptr);

  // Follows the frame pointers. `after_call` says that the newest frame is not linked in yet.
  CallStack WalkStack(bool after_call);

  // Makes the emulated state the thread's. On failure the thread is unchanged.
  bool WriteBack();

  const Registers& registers() const { return registers_; }
  size_t pages_read() const { return pages_read_; }

 private:
  Stop RunUntilLogIsFull();
  std::string_view CodeAt(RuntimeAddress address);
  const void* FindBlock(RuntimeAddress address);
  Machine::Exit RunBlock();
  std::optional<Stop> Interpret();
  bool TransferVectorState(bool to_thread);

  bool for_write_back_;
  AnonymousMemory arena_;
  Machine& machine_;
  Translator translator_;
  ShadowMemory memory_;
  ProbeTable pages_;
  ProbeTable blocks_;

  pid_t tid_ = 0;
  size_t interpreted_ = 0;
  size_t pages_read_ = 0;
  Clock::time_point deadline_;
  bool ran_changeable_code_ = false;
  Registers registers_{};
  std::shared_ptr<const Regions> regions_;
  size_t vector_state_size_ = sizeof(Machine::vector_state);
};

}  // namespace fdo

#endif  // FDO_RECORD_X86_EMULATOR_H_
