#include "mark.h"

OUT_OF_LINE static void Step(int turn) {
  Mark(700);
  Opaque(turn);
}

void Busy(int turn) { Step(turn); }
