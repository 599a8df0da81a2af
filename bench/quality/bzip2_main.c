// Usage: PROGRAM FILE REPEATS
// Compresses the file, restores it and prints both sizes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bzlib.h"

int main(int argc, char** argv) {
  static char text[1 << 20], packed[1 << 21], restored[1 << 20];
  FILE* file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (!file) return 2;
  const unsigned size = fread(text, 1, sizeof text, file);
  for (int i = atoi(argv[2]); i > 0; i--) {
    unsigned packed_size = sizeof packed, restored_size = sizeof restored;
    if (BZ2_bzBuffToBuffCompress(packed, &packed_size, text, size, 2, 0, 0) != BZ_OK ||
        BZ2_bzBuffToBuffDecompress(restored, &restored_size, packed, packed_size, 0, 0) != BZ_OK ||
        memcmp(text, restored, size) != 0) {
      return 1;
    }
    if (i == 1) printf("%u %u\n", packed_size, restored_size);
  }
}
