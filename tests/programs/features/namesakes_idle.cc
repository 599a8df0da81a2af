#include "mark.h"

OUT_OF_LINE static void Step(int turn) {
  Mark(0);
  Opaque(turn);
}

void Idle(int turn) { Step(turn); }
