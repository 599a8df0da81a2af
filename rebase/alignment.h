// Pairs the lines of two versions of a function by what their code does.
//
// Edits insert and remove lines, so the shift, the distance from a line's old position to its new
// one, stays the same over long runs. The alignment weighs the likeness of the lines that it pairs
// against the number of times that the shift changes.

#ifndef FDO_REBASE_ALIGNMENT_H_
#define FDO_REBASE_ALIGNMENT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "rebase/outline.h"

namespace fdo {

// A Feature, or a callee's hash with kCallToken set.
using Token = uint32_t;
inline constexpr Token kCallToken = Token{1} << 31;

// What some code does, as a bag of tokens. Calls and constants weigh most.
class Signature {
 public:
  Signature() = default;
  explicit Signature(std::vector<Token> tokens);

  const std::vector<Token>& tokens() const { return tokens_; }  // Sorted.
  float weight() const { return weight_; }
  uint64_t hash() const { return hash_; }

  // The share of their weight that the two have in common, from 0 to 1.
  float Likeness(const Signature& other) const;

 private:
  std::vector<Token> tokens_;
  float weight_ = 0;
  uint64_t hash_ = 0;
};

struct CodeLine {
  int64_t position = 0;
  Signature signature;
};

// Indices of an old and a new line.
struct LinePair {
  uint32_t before = 0;
  uint32_t after = 0;

  friend bool operator==(const LinePair&, const LinePair&) = default;
};

// The lines are sorted by position, and the pairs ascend on both sides. The shift starts at 0.
std::vector<LinePair> AlignLines(std::span<const CodeLine> before, std::span<const CodeLine> after);

// The same for lines that may have moved anywhere, so that only runs of very like lines pair.
std::vector<LinePair> AlignMovedLines(std::span<const CodeLine> before,
                                      std::span<const CodeLine> after);

}  // namespace fdo

#endif  // FDO_REBASE_ALIGNMENT_H_
