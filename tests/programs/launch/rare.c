#include "marks.h"

int Rare(int value) {
  MARK(Never);
  return value / 3;
}
