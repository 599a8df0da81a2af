// A program with no C library for the SPE emulator. Each line's count follows from its rounds.

#ifndef ROUNDS
#define ROUNDS 400
#endif

volatile int sink;

__attribute__((noinline)) void often(void) { sink += 1; }
__attribute__((noinline)) void seldom(void) { sink += 2; }
void (*volatile targets[4])(void) = {often, often, often, seldom};

__attribute__((noinline)) void work(int round) {
  targets[round % 4]();
  if (round % 5 == 0) {
    sink += 3;  // Offset 3: one round in five, with no branch of its own.
  }
  for (int i = 0; i < sink % 1 + round % 2 * 6; ++i) {
    sink += i;  // Offset 6: three times a round.
  }
}

__attribute__((noreturn)) void _start(void) {
  for (int round = 0; round < ROUNDS; ++round) work(round);
  __asm__ volatile("mov x0, 0; mov x8, 93; svc 0");
  __builtin_unreachable();
}
