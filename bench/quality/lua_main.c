// Usage: PROGRAM SCRIPT.lua REPEATS
// Runs the script in a fresh interpreter and prints its value.
#include <stdio.h>
#include <stdlib.h>

#include "lauxlib.h"
#include "lualib.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  for (int i = atoi(argv[2]); i > 0; i--) {
    lua_State* state = luaL_newstate();
    luaL_openlibs(state);
    const int failed = luaL_dofile(state, argv[1]);
    if (failed || i == 1) puts(lua_tostring(state, -1));
    if (failed) return 1;
    lua_close(state);
  }
}
