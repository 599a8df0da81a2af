// What the unwinder must know of an instruction, found while the samples are still being read.

#ifndef FDO_CONTEXT_FLOW_MAP_H_
#define FDO_CONTEXT_FLOW_MAP_H_

#include <deque>
#include <optional>

#include "code/lazy_code.h"
#include "samples/code_space.h"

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

// Safe to share between threads, if each brings its own decoder.
class FlowMap {
 public:
  explicit FlowMap(const CodeSpace& code);

  FlowFacts Describe(CodeOffset offset, FunctionDecoder& decoder);

  // The call instruction that returns to `offset`.
  std::optional<CodeOffset> CallBefore(CodeOffset offset, FunctionDecoder& decoder);

 private:
  bool MaySplit(size_t binary, const Instruction& instruction) const;

  const CodeSpace& code_;
  std::deque<LazyCode> binaries_;
};

}  // namespace fdo

#endif  // FDO_CONTEXT_FLOW_MAP_H_
