// Counts that can be read off the source. tests/known_counts.sh checks them by line offset.

#include "known_counts.h"

volatile int sink;

static inline __attribute__((always_inline)) void inner(int i) {
  sink += i;  // Offset 1: a fifth of the rounds.
}

static inline __attribute__((always_inline)) void outer(int i) {
  sink ^= 1;
  inner(i);  // Offset 2.
}

__attribute__((noinline)) void often(void) { sink += 3; }
__attribute__((noinline)) void seldom(void) { sink ^= 5; }
void (*volatile targets[4])(void) = {often, often, often, seldom};

__attribute__((noinline)) void work(int rounds) {
  for (int i = 0; i < rounds; ++i) {
    targets[i & 3]();  // Offset 2: three calls of `often` for each of `seldom`.
    if (i % 5 == 0) {
      outer(i);  // Offset 4.
      __asm__ volatile("");
    } else {
      sink = 7;  // Offset 7: four fifths of the rounds.
      __asm__ volatile("nop");
    }
  }
}
