// Runs the stand-in kernel and module as part of an ordinary program.

#include <stdlib.h>

void system_call(int x);
void module_work(int x);
void module_stop(void);

int main(void) {
  for (int i = 0; i < 600; ++i) {
    system_call(i);
    if (i % 2 == 0) module_work(i);
    srand48(i);
  }
  module_stop();
  return 0;
}
