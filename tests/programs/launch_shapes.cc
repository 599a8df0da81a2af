// Hot code in a template, a virtual call and a function that may throw, all in a versioned
// namespace.
#include <cstdio>
#include <vector>

extern "C" void Tenth() noexcept;
extern "C" void Other() noexcept;

namespace VERSION {

struct Shape {
  virtual ~Shape() = default;
  virtual int Area(int scale) const = 0;
};

struct Square : Shape {
  int Area(int scale) const override { return scale * scale; }
};

template <class Number>
[[gnu::noinline]] Number Measure(const Shape& shape, Number rounds) {
  std::vector<Number> areas;
  for (Number i = 0; i < rounds; ++i) {
    if (i % 10 == 0) {
      Tenth();
      areas.push_back(shape.Area(i));
    } else {
      Other();
    }
  }
  if (areas.empty()) throw rounds;
  return areas.back();
}

}  // namespace VERSION

VERSION::Square square;
VERSION::Shape* volatile shape = &square;
volatile int rounds = 300;

int main() { std::printf("%d\n", VERSION::Measure<int>(*shape, rounds)); }
