#include "record/exact/restartable_sequence.h"

#include "record/process/memory.h"

namespace fdo {

// Older headers lack these, so the kernel's structures are read as words.
std::optional<RestartableSequence> RestartableSequence::Around(pid_t tid,
                                                               const Registers& registers) {
  constexpr int kGetRseqConfiguration = 0x420f;
  constexpr uint64_t kOffsetOfCurrentSequence = 8;
  uint64_t configuration[3] = {};
  RuntimeAddress current = 0;
  struct {
    uint64_t version_and_flags;
    RuntimeAddress start;
    uint64_t size;
    RuntimeAddress abort_handler;
  } sequence{};
  if (Ptrace(kGetRseqConfiguration, tid, sizeof configuration, &configuration[0]) &&
      configuration[0] != 0) {
    ReadMemory(tid, configuration[0] + kOffsetOfCurrentSequence, &current, sizeof current);
  }
  if (current != 0) ReadMemory(tid, current, &sequence, sizeof sequence);
  if (registers.pc() - sequence.start >= sequence.size) return std::nullopt;
  return RestartableSequence{sequence.abort_handler};
}

}  // namespace fdo
