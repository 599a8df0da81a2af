// Code whose hot paths are known, and that the compiler lays out badly unless it is told of them.
#include <cstdio>

#define NOINLINE __attribute__((noinline))
#define EXPECTED(condition) __builtin_expect(condition, 1)

extern "C" {
int other_file(int x);
volatile int sink;

NOINLINE void never_called(int x) { std::printf("%d\n", x); }

// Another file has a function of this name, with other blocks.
static int twin(int x) asm("twin");
NOINLINE static int twin(int x) {
  if (EXPECTED(x < 0)) never_called(x);
  sink = x;
  asm volatile("pinsrw $1, %0, %%xmm0" : : "r"(x) : "xmm0");  // LLVM 19 and 22 name it differently.
  return x + 1;
}

NOINLINE int misjudged(int x) {
  if (EXPECTED(x % 50 == 0)) sink = x;
  if (EXPECTED(x % 51 == 0)) sink = -x;
  if (EXPECTED(x < 0)) never_called(x);
  if (EXPECTED(x % 52 == 0)) sink = 2 * x;
  return sink;
}

NOINLINE void also_never_called(int x) { std::printf("%x\n", x); }

NOINLINE int chooses(int x) {
  switch (x % 6) {
    case 0:
      sink = 3;
      [[fallthrough]];
    case 1:
      return sink + 5;
    case 2:
      return sink * x;
    case 3:
      return sink ^ 77;
    case 4:
      sink = x;
      return 9;
    default:
      return x > 5000 ? misjudged(x) : 1;
  }
}

NOINLINE void throws(int x) {
  if (x % 100 == 7) throw x;
}

struct Guard {
  ~Guard() { sink = sink + 1; }
};

// The first landing pad runs, and the second does not.
NOINLINE int catches(int x) {
  try {
    throws(x);
  } catch (int thrown) {
    return thrown;
  }
  const Guard guard;
  throws(x);
  return 1;
}
}

int main(int argc, char**) {
  unsigned sum = 0;
  for (int i = 0; i < 300; ++i) {
    sum += twin(i) + other_file(i) + misjudged(i) + chooses(i) + catches(i);
  }
  if (argc > 1) also_never_called(misjudged(-argc));
  std::printf("%u\n", sum);
}
