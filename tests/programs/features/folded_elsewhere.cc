#include "mark.h"

OUT_OF_LINE static void Third(int turn) {
  Mark(600);
  Opaque(turn);
}

void Elsewhere(int turn) {
  Third(turn);
  Opaque(1);
}
