// What the programs call. It is built apart and without LTO, so that every call stays.

#include <stdarg.h>

const int one = 1;
static volatile int sink;

void Mark(int times) { sink = times; }
int Opaque(int value) { return value; }

// An OpenMP run time of one thread, for GCC and for clang. A region shares one variable.
void GOMP_parallel(void (*region)(void*), void* shared, unsigned threads, unsigned flags) {
  region(shared);
  sink = (int)(threads + flags);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __kmpc_fork_call(void* place, int count, void (*region)(int*, int*, void*), ...) {
  va_list shared;
  va_start(shared, region);
  int thread = 0;
  region(&thread, &thread, va_arg(shared, void*));
  va_end(shared);
  sink = count + (place != 0);
}
