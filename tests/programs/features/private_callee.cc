#include "mark.h"

OUT_OF_LINE static void Secret(int turn) {
  Mark(500);
  Opaque(turn);
}

void Entry(int turn) { Secret(turn); }
