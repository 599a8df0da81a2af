// Each OpenMP region is a function of its own: F._omp_fn.N, or F.omp_outlined.

#include "mark.h"

OUT_OF_LINE void Regions(int turn) {
  if (turn < 300) {
#pragma omp parallel
    {
      Mark(300);
      Opaque(turn);
    }
  }
#pragma omp parallel
  {
    Opaque(turn);
    Mark(600);
    Opaque(0);
  }
}

extern "C" OUT_OF_LINE void Unmangled(int turn) {
#pragma omp parallel
  {
    Mark(700);
    Opaque(turn);
  }
}

int main() {
  REPEAT(600) Regions(turn);
  REPEAT(700) Unmangled(turn);
}
