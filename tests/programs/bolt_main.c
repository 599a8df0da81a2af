// One of each thing that shapes a BOLT profile. Every count follows from the 600 rounds.

#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

volatile int rounds = 600;
volatile int sink;

int other_file(int x);

// Its namesake in the other file is linked behind it.
static NOINLINE int twin(int x) { return x * 3 + sink; }

NOINLINE int often(int x) { return x + sink; }
NOINLINE int seldom(int x) { return x - sink; }
int (*volatile targets[])(int) = {often, often, seldom};

NOINLINE void note(int x) { sink = x + 1; }
NOINLINE __attribute__((cold)) void complain(int x) { sink = x; }

// GCC moves the call of a cold function to has_cold_part.cold.
NOINLINE int has_cold_part(int x) {
  if (x % 100 == 0) {
    complain(x);
    sink += x;
  }
  return sink * x;
}

// Cases 1 and 4 are only ever fallen into, so only the table shows that they start blocks.
NOINLINE void cases(int x) {
  switch (x) {
    case 0:
      sink += 11;
    case 1:
      sink ^= 12;
      break;
    case 2:
      sink *= 13;
      break;
    case 3:
      sink -= 14;
    case 4:
      sink |= 15;
      break;
    case 5:
      sink <<= 1;
      break;
  }
}

// The calls return to the start of a block, one from the binary and one from the C library.
NOINLINE void joins(int x) {
  if (__builtin_expect(x % 4 != 0, 1)) note(x);
  sink += 1;
  if (__builtin_expect(x % 5 != 0, 1)) srand48(x);
  sink += 2;
}

// A block ends in an instruction with a prefix.
NOINLINE void locks(int x) {
  if (__builtin_expect(x % 4 != 0, 1)) __sync_fetch_and_add(&sink, 3);
  sink += 1;
}

static NOINLINE int choice(int x) { return x + 1; }

// The linker gives an indirect function a PLT stub that no dynamic symbol names. It is optional
// because the program does not run once llvm-bolt 22 has moved it.
#ifdef WITH_IFUNC
static int (*choose(void))(int) { return choice; }
int chosen(int x) __attribute__((ifunc("choose")));
#else
#define chosen choice
#endif

NOINLINE void recurse(int depth) {
  if (__builtin_expect(depth > 0, 1)) recurse(depth - 1);
  sink += depth;
}

int main(void) {
  static const int kCases[] = {0, 2, 3, 5};
  unsigned sum = 0;
  for (int i = 0; i < rounds; ++i) {
    sink = i;
    sum += twin(i) + targets[i % 3](i) + has_cold_part(i);
    if (i % 2 == 0) sum += other_file(i);
    cases(kCases[i % 4]);
    joins(i);
    locks(chosen(i));
    recurse(2);
    sum += sink;
  }
  printf("%u\n", sum);
  return 0;
}
