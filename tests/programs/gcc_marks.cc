// A program whose branches have known counts. Each call Mark(N) sits in a block that runs N times,
// so a compiler's dump shows at a glance whether the profile reached that block.

volatile int sink;
int rounds = 1000;

__attribute__((noipa)) void Mark(int expected) { sink = expected; }
__attribute__((noipa)) void Other(int value) { sink = value; }

// Small enough for the early inliner.
static inline void Small(int i) {
  if (i % 10 < 3) {
    Mark(300);
  } else {
    Other(i);
  }
}

// Inlined only late, because they are called once, and three deep.
#define PADDING(i) Other(i), Other((i) + 1), Other((i) * 3), Other((i) - 7), Other((i) ^ 5)
static void Innermost(int i) {
  PADDING(i);
  if (i % 100 < 11) {
    Mark(110);
  } else {
    Other(i);
  }
  PADDING(i);
}

static void Inner(int i) {
  PADDING(i);
  Innermost(i);
  if (i % 100 < 12) {
    Mark(120);
  } else {
    Other(i);
  }
}

static void Outer(int i) {
  PADDING(i);
  if (i % 100 < 13) {
    Mark(130);
  } else {
    Other(i);
  }
  Inner(i);
}

// Its unused argument makes GCC clone it under a name with a suffix.
__attribute__((noinline)) static void Static(int i, int) {
  if (i % 4 == 0) {
    Mark(250);
  } else {
    Other(i);
  }
}

__attribute__((noinline)) void OneLine(int i) {
  Other(i);
  if (i % 100 < 2) Mark(20);
  Other(i);
}

// GCC splits off all but the first test, and inlines that.
void Split(int i) {
  if (i % 5 != 0) return;
  PADDING(i);
  PADDING(i);
  if (i % 25 == 0) {
    Mark(40);
  } else {
    Other(i);
  }
  PADDING(i);
}

extern "C" __attribute__((noinline)) void Renamed(int i) asm("renamed_by_asm");
void Renamed(int i) {
  if (i % 100 < 7) {
    Mark(70);
  } else {
    Other(i);
  }
}

struct OutOfLine {
  __attribute__((noinline)) explicit OutOfLine(int i) {
    if (i % 10 < 6) {
      Mark(600);
    } else {
      Other(i);
    }
  }
};

struct Inlined {
  __attribute__((always_inline)) explicit Inlined(int i) {
    if (i % 10 < 8) {
      Mark(800);
    } else {
      Other(i);
    }
  }
};

struct Shape {
  virtual int Area(int i) const = 0;
};

struct Square : Shape {
  int Area(int i) const override;
};

struct Circle : Shape {
  int Area(int i) const override;
};

int Square::Area(int i) const {
  Mark(900);
  return i * i;
}

int Circle::Area(int i) const {
  Mark(100);
  return 3 * i * i;
}

__attribute__((noipa)) void Measure(const Shape& shape, int i) {
  Other(shape.Area(i));  // A direct call shares the line.
}

__attribute__((noinline)) void Step(int i) {
  const auto lambda = [](int n) __attribute__((noinline)) {
    if (n % 100 < 9) {
      Mark(90);
    } else {
      Other(n);
    }
  };
  Small(i);
  if (i >= 0) Outer(i);  // A call with a discriminator.
  OneLine(i);
  Static(i, i);
  Split(i);
  Renamed(i);
  lambda(i);
  const OutOfLine out_of_line(i);
  const Inlined inlined(i);
}

int main() {
  static const Square square;
  static const Circle circle;
  const Shape* const shapes[] = {&square, &circle};
  for (int i = sink; i < rounds; i++) {
    Mark(1000);
    Step(i);
    Measure(*shapes[i % 10 == 0 ? 1 : 0], i);
  }
}
