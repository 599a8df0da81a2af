// A worker of the service in bench/recorder-fleet.sh. Usage: WORKER STEP REQUESTS SECONDS
// It serves that many equal requests at random times within SECONDS, in the function of its step.

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define STEP(n)                                                                 \
  __attribute__((noipa)) void step##n(void) {                                   \
    static unsigned keys[2500];                                                 \
    for (unsigned i = 0, key = 1, at; i < 2500; keys[at] = key, i++) {          \
      key = key * 1664525 + 1013904223;                                         \
      for (at = i; at > 0 && keys[at - 1] > key; at--) keys[at] = keys[at - 1]; \
    }                                                                           \
  }
STEP(0);
STEP(1);
STEP(2);
STEP(3);
STEP(4);
STEP(5);

int main(int argc, char** argv) {
  void (*const steps[])(void) = {step0, step1, step2, step3, step4, step5};
  const long requests = atol(argv[2]), share = atol(argv[3]) * 1000000000 / requests;
  struct timespec start;
  clock_gettime(CLOCK_MONOTONIC, &start);
  srandom(getpid());
  for (long i = 0; i <= requests; i++) {
    const long due = start.tv_nsec + i * share + (i < requests ? random() % share : 0);
    const struct timespec time = {start.tv_sec + due / 1000000000, due % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
    if (i < requests) steps[atoi(argv[1])]();
  }
}
