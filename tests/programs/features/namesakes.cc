// Three files have a static function Step: this one, namesakes_busy.cc and namesakes_idle.cc.

#include "mark.h"

void Busy(int turn);
void Idle(int turn);

OUT_OF_LINE static void Step(int turn) {
  Mark(200);
  Opaque(turn);
}

int main() {
  REPEAT(200) Step(turn);
  REPEAT(700) Busy(turn);
  REPEAT(one - 1) Idle(turn);
}
