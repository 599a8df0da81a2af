// Usage: PROGRAM SCRIPT.js REPEATS
// Runs the script in a fresh interpreter and prints its value.
#include <stdio.h>
#include <stdlib.h>

#include "duktape.h"

int main(int argc, char** argv) {
  static char script[1 << 16];
  FILE* file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (!file || !fread(script, 1, sizeof script - 1, file)) return 2;
  for (int i = atoi(argv[2]); i > 0; i--) {
    duk_context* context = duk_create_heap_default();
    const int failed = duk_peval_string(context, script);
    if (failed || i == 1) puts(duk_safe_to_string(context, -1));
    if (failed) return 1;
    duk_destroy_heap(context);
  }
}
