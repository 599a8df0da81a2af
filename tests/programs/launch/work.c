#include "marks.h"

static int Triple(int value) { return 3 * value; }
int (*volatile work_step)(int) = Triple;

int Work(int rounds, int (*step)(int)) {
  int sum = 0;
  MARK(Entered);
  for (int i = 0; i < rounds; ++i) {
    MARK(Round);
    if (i % 10 == 0) {
      MARK(Tenth);
      sum += work_step(i);
    } else {
      MARK(Other);
      sum ^= i;
    }
    if (i < 20) {
      MARK(Early);
      sum += step(sum & 255);
    }
    MARK(Last);
  }
  return sum;
}
