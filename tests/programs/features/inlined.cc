// The constructor of a local class has no linkage name, and here is both inlined and called.

#include "mark.h"

namespace {

struct Hidden {
  explicit Hidden(int start) : value(start) {
    if (start < 300) {
      Mark(300);
    } else {
      Mark(500);
      Opaque(value);
    }
  }
  int value;
};

// GCC inlines nothing into a function that it does not optimize.
#if !defined(__clang__)
__attribute__((optimize("O0")))
#endif
OUT_OF_LINE void Unoptimized() {
  const Hidden hidden(0);
}

}  // namespace

int main() {
  REPEAT(one - 1) Unoptimized();
  REPEAT(800) {
    const Hidden hidden(turn);
    Opaque(hidden.value);
  }
}
