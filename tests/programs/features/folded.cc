// The linker folds functions with the same code into one, and then no sample says which one ran.
// So each must get the counts of all, whether it is the first or the last, and in whichever file.

#include "mark.h"

void Elsewhere(int turn);

OUT_OF_LINE void First(int turn) {
  Mark(600);
  Opaque(turn);
}

OUT_OF_LINE void Second(int turn) {
  Mark(600);
  Opaque(turn);
}

int main() {
  REPEAT(one - 1) First(turn);
  REPEAT(400) Second(turn);
  REPEAT(200) Elsewhere(turn);
}
