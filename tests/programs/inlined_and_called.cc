// Step runs 1,000 times inlined in Loop, 200 times inlined in main and 50 times on its own. Each
// run makes a Tally, whose constructor is inlined, and calls Leaf.

volatile unsigned sink;

__attribute__((noinline)) void Leaf(unsigned x) { sink = x; }  // LEAF

struct Tally {
  __attribute__((always_inline)) explicit Tally(unsigned x) { sink = x + 7; }
};

inline void Step(unsigned i) {
  for (unsigned k = 0; k < (i & 3); ++k) {
    sink = sink ^ k * i;
  }
  const Tally tally(i);
  Leaf(i);  // STEP
  if (i % 10 == 0) {
    sink = sink * 3 + (sink >> 2) + (sink >> 5) * i;
  }
}

void (*volatile pointer)(unsigned) = Step;

__attribute__((noinline)) void Loop(int rounds) {
  for (int i = 0; i < rounds; ++i) {
    Step(i);  // LOOP
  }
}

int main(int argc, char**) {
  Loop(1000 * argc);
  for (int i = 0; i < 200 * argc; ++i) {
    Step(i * 3);
  }
  for (int i = 0; i < 50; ++i) {
    pointer(i);
  }
}
