#include "known_counts.h"

#ifndef ROUNDS
#define ROUNDS 400
#endif

int main(void) {
  work(ROUNDS);
  return 0;
}
