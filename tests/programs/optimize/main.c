// Usage: app COUNT. Its work is in work.c.

#include <stdio.h>
#include <stdlib.h>

#ifndef OWN_FLAG
#error "the project's own flags were lost"
#endif

long TotalSteps(long count);

int main(int argc, char** argv) {
  printf("%ld\n", TotalSteps(argc > 1 ? strtol(argv[1], NULL, 10) : 0));
  return 0;
}
