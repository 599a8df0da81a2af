// Usage: PROGRAM FILE.c REPEATS
// Compiles the file in memory and prints a checksum of the names that it defines.
#include <stdio.h>
#include <stdlib.h>

#include "libtcc.h"

static void AddSymbol(void* checksum, const char* name, const void* value) {
  unsigned long* sum = checksum;
  for (*sum += (unsigned long)value; *name; name++) *sum = *sum * 31 + *name;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  unsigned long checksum = 0;
  for (int i = atoi(argv[2]); i > 0; i--) {
    TCCState* state = tcc_new();
    tcc_set_lib_path(state, TREE);
    tcc_set_options(state, "-w");
    tcc_add_sysinclude_path(state, "/usr/include/x86_64-linux-gnu");
    tcc_set_output_type(state, TCC_OUTPUT_OBJ);
    if (tcc_add_file(state, argv[1]) != 0) return 1;
    tcc_list_symbols(state, &checksum, AddSymbol);
    tcc_delete(state);
  }
  printf("%lx\n", checksum);
}
