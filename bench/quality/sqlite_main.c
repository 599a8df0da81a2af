// Usage: PROGRAM SCRIPT.sql REPEATS
// Runs the script on a fresh in-memory database and prints a checksum of its rows.
#include <stdio.h>
#include <stdlib.h>

#include "sqlite3.h"

static int AddRow(void* checksum, int columns, char** values, char** names) {
  unsigned long* sum = checksum;
  for (int i = 0; i < columns; i++) {
    for (const char* p = values[i]; p && *p; p++) *sum = *sum * 31 + *p;
  }
  return 0;
}

int main(int argc, char** argv) {
  static char script[1 << 16];
  FILE* file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (!file || !fread(script, 1, sizeof script - 1, file)) return 2;
  unsigned long checksum = 0;
  for (int i = atoi(argv[2]); i > 0; i--) {
    sqlite3* db;
    char* error;
    sqlite3_open(":memory:", &db);
    if (sqlite3_exec(db, script, AddRow, &checksum, &error)) return puts(error), 1;
    sqlite3_close(db);
  }
  printf("%lx\n", checksum);
}
