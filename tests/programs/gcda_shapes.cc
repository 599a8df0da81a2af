// Control flow that counts of lines cannot describe. Each arm calls Mark, so no branch becomes a
// conditional move.

namespace {

volatile int sink;

[[gnu::noinline]] void Mark(int n) { sink = n; }

#define CLASSIFY(n)          \
  do {                       \
    if ((n) % 10 == 0) {     \
      Mark(1);               \
    } else if ((n) % 7 != 0) \
      Mark(2);               \
    else                     \
      Mark(3);               \
  } while (0)

// Inlined early, so each copy has its own arcs in the caller's graph.
[[gnu::always_inline]] inline void MarkIf(bool condition) {
  if (condition) Mark(4);
}

// Called once and inlined late, so it keeps its graph. The caller's test of the result is threaded.
int Find(int wanted) {
  for (int i = 0; i < 6; ++i) {
    Mark(5);
    if (i * i == wanted) return i;
    Mark(6);
    Mark(7);
    Mark(8);
  }
  return -1;
}

[[gnu::noinline]] void Interpret(const unsigned char* code) {
  static const void* const kLabels[] = {&&stop, &&first, &&second};
  goto* kLabels[*code++];
first:
  Mark(9);
  goto* kLabels[*code++];
second:
  Mark(10);
  if (*code == 0) Mark(11);
  goto* kLabels[*code++];
stop:
  Mark(12);
}

struct Shape {
  virtual int Area() const = 0;
};
struct Square : Shape {
  int Area() const override { return sink + 900; }
};
struct Circle : Shape {
  int Area() const override { return sink * 3; }
};
struct Line : Shape {
  int Area() const override { return sink - 1; }
};

}  // namespace

// GCC also wants value counters for the divisions.
[[gnu::noipa]] int Measure(const void* shape, unsigned a, unsigned b) {
  return static_cast<const Shape*>(shape)->Area() + static_cast<int>(a / b + b % a);
}

[[gnu::noipa]] void NeverRuns() {
  for (int i = 0; i < sink; ++i) Mark(i);
}

int main() {
  const Square square;
  const Circle circle;
  const Line line;
  const Shape* const shapes[] = {&square, &square, &circle, &square, &line};
  const unsigned char code[] = {1, 2, 2, 1, 2, 2, 0};
  for (int n = 0; n < 300; ++n) {
    CLASSIFY(n);
    MarkIf(n % 9 == 0);
    MarkIf(n % 9 != 4);
    if (Find(n % 20) < 0) Mark(13);
    Interpret(code + n % 3);
    Mark(Measure(shapes[n % 5], n + 1, n + 5));
  }
}
