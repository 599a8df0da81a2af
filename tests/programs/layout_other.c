static volatile int kept;

__attribute__((noinline)) static int twin(int x) {
  if (__builtin_expect(x % 40 == 0, 1)) kept = x;
  if (__builtin_expect(x % 41 == 0, 1)) kept = -x;
  return kept;
}

int unused_in_other_file(int x) { return kept * x; }

int other_file(int x) { return twin(x) + 1; }
