// A constructor or destructor has several symbols, and that of a local class no linkage name.

#include "mark.h"

namespace {

struct Hidden {
  OUT_OF_LINE explicit Hidden(int start) : value(start) {
    Mark(200);
    Opaque(value);
  }
  OUT_OF_LINE ~Hidden() {
    REPEAT(3) {
      Mark(600);
      Opaque(value);
    }
  }
  int value;
};

}  // namespace

struct Public {
  OUT_OF_LINE explicit Public(int start) : value(start) {
    Mark(300);
    Opaque(value);
  }
  int value;
};

int main() {
  struct Local {
    OUT_OF_LINE explicit Local(int start) : value(start) {
      Mark(400);
      Opaque(value);
    }
    int value;
  };
  REPEAT(200) const Hidden hidden(turn);
  REPEAT(300) const Public shown(turn);
  REPEAT(400) const Local local(turn);
}
