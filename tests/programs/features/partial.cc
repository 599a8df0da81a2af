// The test at the start of a function is inlined, and the rest becomes F.part.0 or F.1.BLOCK.

#include "mark.h"

#define FOUR(call) call, call, call, call
#define BULK FOUR(FOUR(Opaque(1)))

void Guarded(int call) {
  if (call % 4 == 0) {
    Mark(100);
    BULK;
    REPEAT(3) {
      Mark(300);
      BULK;
    }
  }
}

int main() {
  REPEAT(400) {
    Guarded(turn);
    Mark(400);
  }
}
