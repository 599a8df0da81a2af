// Usage: PROGRAM N. Calls target() N times through a pointer.
#include <stdlib.h>

volatile int sink;

static void target(int i) { sink = i; }
void (*volatile pointer)(int) = target;

int main(int argc, char** argv) {
  for (int i = argc > 1 ? atoi(argv[1]) : 0; i > 0; i--) {
    pointer(i);
  }
}
