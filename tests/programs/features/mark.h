// Each program here calls Mark(N) exactly N times, from a line of its own, in code that its
// language feature gives an unusual name. No two calls have the same N.

#ifndef FDO_TESTS_PROGRAMS_FEATURES_MARK_H_
#define FDO_TESTS_PROGRAMS_FEATURES_MARK_H_

#define OUT_OF_LINE __attribute__((noinline))
#define REPEAT(times) for (int turn = 0; turn < (times) * one; ++turn)

extern "C" {
extern const int one;
void Mark(int times);
int Opaque(int value);  // Returns its argument, unknown to the optimizer.
}

#endif  // FDO_TESTS_PROGRAMS_FEATURES_MARK_H_
