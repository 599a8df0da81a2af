// Reaches `leaf` in many ways, each a different number of times. The stores prevent tail calls.

#include <stddef.h>

// From the C library, whose <search.h> has a `leaf` of its own.
void* lfind(const void* key, const void* items, size_t* count, size_t size,
            int (*compare)(const void*, const void*));

#define OUTLINED __attribute__((noinline))
#define REPEAT(times) for (volatile int i = 0; i < (times); ++i)

volatile int sink;

OUTLINED void leaf(void) { sink = 1; }

OUTLINED static void left(void) {
  leaf();
  sink = 2;
}

__attribute__((always_inline)) inline void inlined(void) {
  sink = 3;
  leaf();
}

OUTLINED void right(void) {
  inlined();
  sink = 4;
}

OUTLINED void tail(void) {
  sink = 5;
  leaf();
}

OUTLINED void walk(int depth) {
  if (depth > 0)
    walk(depth - 1);
  else
    leaf();
  sink = 6;
}

OUTLINED void ping(int depth);

OUTLINED void pong(int depth) {
  ping(depth);
  sink = 7;
}

OUTLINED void ping(int depth) {
  if (depth > 0) pong(depth - 1);
  sink = 8;
}

OUTLINED int compare(const void* a, const void* b) {
  leaf();
  return *(const int*)a - *(const int*)b;
}

OUTLINED void search(void) {
  static const int numbers[] = {1, 2, 3};
  size_t count = 3;
  lfind(&numbers[2], numbers, &count, sizeof(int), compare);
  leaf();
  sink = 9;
}

OUTLINED __attribute__((cold)) void rare(void) { sink = 12; }

// Weak keeps it from being inlined, and unlike noinline lets clang move its cold block out.
__attribute__((weak)) void split(int round) {
  if (round % 4 == 0) {
    rare();
    leaf();
    sink = 13;
  }
  sink = 10;
}

int main(void) {
  REPEAT(30) left();
  REPEAT(50) right();
  REPEAT(70) tail();
  REPEAT(11) walk(4);
  REPEAT(13) ping(3);
  REPEAT(17) search();
  REPEAT(92) split(i);
  sink = 11;
}
