// Spends so much CPU time in its own code, in one of two equal functions.
// Usage: record_work first|second MILLISECONDS

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORK(name)                                               \
  __attribute__((noipa, aligned(64))) unsigned long name(void) { \
    unsigned long x = 1;                                         \
    for (long i = 0; i < 500000; i++) x = (x ^ x >> 7) * 31 + i; \
    return x;                                                    \
  }
WORK(first)
WORK(second)

static long milliseconds(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_utime.tv_sec * 1000 + usage.ru_utime.tv_usec / 1000;
}

int main(int argc, char** argv) {
  usleep(100000);  // On a busy machine, the recorder may begin a little after its command.
  while (milliseconds() < atol(argv[2])) argv[1][0] == 'f' ? first() : second();
  return 0;
}
