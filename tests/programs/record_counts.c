// Calls leaf() a known number of times from each of several places.

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;
static long rounds;

__attribute__((noinline)) void leaf(void) { sink++; }

#define CALLER(name, times)                    \
  __attribute__((noinline)) void name(void) {  \
    for (long i = 0; i < (times); i++) leaf(); \
  }
CALLER(thrice, 3)
CALLER(seven_times, 7)

__attribute__((noinline)) static void* run(void* unused) {
  for (long i = 0; i < rounds; i++) {
    thrice();
    seven_times();
  }
  return unused;
}

static void handler(int signal) { thrice(); }

// leaf() runs 30 times a round, and 3 times more.
int main(int argc, char** argv) {
  rounds = atol(argv[1]);
  pthread_t thread;
  pthread_create(&thread, NULL, run, NULL);
  run(NULL);
  pthread_join(thread, NULL);
  if (fork() == 0) _exit(run(NULL) != NULL);
  wait(NULL);
  signal(SIGUSR1, handler);
  return raise(SIGUSR1);
}
