// Each function has values that one run makes known. main calls them in an order of its own.
#include <stdio.h>
#include <string.h>

#define ALONE __attribute__((noipa))

char from[4096], to[4096];
long words[512];

void (*hook)(void);

// The counters of the indirect call are of another kind, and must not shift those of the sizes.
ALONE void Sizes(size_t usual, size_t mixed) {
  if (hook != NULL) hook();
  memmove(to, from, usual);
  memcpy(to + 64, from, mixed);
  memset(to + 128, 1, usual + 2);
}

ALONE unsigned Remainder(unsigned a, unsigned b) { return a % b; }

ALONE unsigned long Slot(unsigned long hash, unsigned long size) { return hash % size; }

// One instruction gives both.
ALONE long Digits(long a, long base) { return a / base + a % base; }

ALONE unsigned long Limb(unsigned long a, unsigned long secret) { return a / secret; }

// The loop becomes a second call of memset, and both have the macro's location.
#define CLEAR(start, size)                                  \
  if ((size) % 8 == 0 && (size) <= 1024) {                  \
    long *at = (start), *end = (long*)((char*)at + (size)); \
    while (at < end) *at++ = 0;                             \
  } else {                                                  \
    memset(start, 0, size);                                 \
  }

ALONE long Clear(long* start, size_t size) {
  CLEAR(start, size);
  return start[3];
}

int main(int argc, char** argv) {
  unsigned long sum = 0;
  for (int i = 0; i < 1000 * argc; i++) {
    sum += Digits(i, i % 10 == 0 ? 16 : 10);
    sum += Slot(~0U - i, 8UL << i % 20);
    Sizes(i % 20 == 0 ? 9 : 1, i % 4 == 0 ? 24 : 40);
    sum += Remainder(~0U - i, i % 5 == 0 ? 8 : 1000003);
    sum += Limb(~0UL, 0x5ec2e75ec2e7);
    sum += Clear(words, i % 10 == 0 ? 2048 : 64);
    sum += memchr(from, 0x5a5a5a, 77 + argc) != NULL;
  }
  printf("%lu\n", sum);
}
