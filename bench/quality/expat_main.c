// Usage: expat FILE REPEATS. Parses a megabyte of the file's copies that often, and prints a sum.

#include <stdio.h>
#include <stdlib.h>

#include "expat.h"

static void Start(void* sum, const char* name, const char** attributes) {
  *(unsigned long*)sum += name[0] + (attributes[0] != NULL);
}

static void Text(void* sum, const char* text, int size) { *(unsigned long*)sum += size + text[0]; }

int main(int argc, char** argv) {
  static char text[1 << 20];
  FILE* file = argc == 3 ? fopen(argv[1], "rb") : NULL;
  if (file == NULL) return 1;
  const int size = fread(text, 1, sizeof text, file);
  unsigned long sum = 0;
  for (int left = atoi(argv[2]) * (sizeof text / size); left > 0; --left) {
    XML_Parser parser = XML_ParserCreateNS(NULL, ' ');
    XML_SetHashSalt(parser, 1);
    XML_SetUserData(parser, &sum);
    XML_SetStartElementHandler(parser, Start);
    XML_SetCharacterDataHandler(parser, Text);
    if (XML_Parse(parser, text, size, 1) != XML_STATUS_OK) return 1;
    XML_ParserFree(parser);
  }
  printf("%lu\n", sum);
}
