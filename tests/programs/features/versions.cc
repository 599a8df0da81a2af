// A function with a version for each processor has a symbol for each: F.default, F.sse4_2.

#include "mark.h"

__attribute__((target_clones("default", "sse4.2"))) void Cloned(int turn) {
  Mark(300);
  Opaque(turn);
}

int main() { REPEAT(300) Cloned(turn); }
