#include <stdio.h>

#include "marks.h"

static int Halve(int value) { return value / 2; }
int (*volatile main_step)(int) = Halve;
volatile int rounds = 200;

int main(int argc, char** argv) {
  int sum = argc > 1 ? Rare(argv[1][0]) : 0;
  for (int i = 0; i < 5; ++i) sum += Work(rounds, main_step);
  printf("%d\n", sum);
  return 0;
}
