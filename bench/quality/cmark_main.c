// Usage: PROGRAM FILE.md REPEATS
// Converts the file to three formats and prints a checksum of them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmark.h"

static unsigned long Add(unsigned long checksum, char* text) {
  const size_t size = strlen(text);
  for (size_t i = 0; i < size; i += 61) checksum = checksum * 31 + text[i];
  free(text);
  return checksum + size;
}

int main(int argc, char** argv) {
  static char text[1 << 20];
  FILE* file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (!file) return 2;
  const size_t size = fread(text, 1, sizeof text, file);
  unsigned long checksum = 0;
  for (int i = atoi(argv[2]); i > 0; i--) {
    cmark_node* document = cmark_parse_document(text, size, CMARK_OPT_SMART);
    checksum = Add(checksum, cmark_render_html(document, CMARK_OPT_DEFAULT));
    checksum = Add(checksum, cmark_render_commonmark(document, CMARK_OPT_DEFAULT, 80));
    checksum = Add(checksum, cmark_render_xml(document, CMARK_OPT_DEFAULT));
    cmark_node_free(document);
  }
  printf("%lx\n", checksum);
}
