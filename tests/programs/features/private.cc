// LTO renames a static function that another file comes to call: F.lto_priv.0, or F.llvm.HASH.

#include "mark.h"

void Entry(int turn);

int main() { REPEAT(500) Entry(turn); }
