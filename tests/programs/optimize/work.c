// Collatz sequences: those that start below 10 take 61 steps in all.

__attribute__((noinline)) long Steps(long number) {
  long steps = 0;
  while (number != 1) {
    if (number % 2 != 0) {
      number = 3 * number + 1;
    } else {
      number /= 2;
    }
    ++steps;
  }
  return steps;
}

long TotalSteps(long count) {
  long total = 0;
  for (long number = 1; number < count; ++number) {
    total += Steps(number);
  }
  return total;
}
