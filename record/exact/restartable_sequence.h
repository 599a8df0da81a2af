// A restartable sequence (rseq) is code that must run on its processor with no other thread in
// between. When the kernel preempts a thread inside one, it sends it to the sequence's abort
// handler. We run threads in turns without the kernel, and so must do the same.

#ifndef FDO_RECORD_EXACT_RESTARTABLE_SEQUENCE_H_
#define FDO_RECORD_EXACT_RESTARTABLE_SEQUENCE_H_

#include <optional>

#include "record/x86/registers.h"

namespace fdo {

struct RestartableSequence {
  RuntimeAddress abort_handler;

  // The one that the stopped thread is inside.
  static std::optional<RestartableSequence> Around(pid_t tid, const Registers& registers);
};

}  // namespace fdo

#endif  // FDO_RECORD_EXACT_RESTARTABLE_SEQUENCE_H_
