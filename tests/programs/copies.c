// Functions that exist more than once, or in more than one piece. Built twice, with UNIT 1 and 2.

extern volatile int sink;

static __attribute__((noinline)) void same_name(void) { sink += UNIT; }

#if UNIT == 1
volatile int sink;
void other_unit(void);

__attribute__((noinline)) void twin_a(void) { sink ^= 9; }
__attribute__((noinline)) void twin_b(void) { sink ^= 9; }

__attribute__((noinline)) void cloned(int factor) {
  sink = sink / factor + sink % factor;  // Offset 1.
}

__attribute__((noinline, cold)) void rare(void) { sink = 0; }

__attribute__((noinline)) void has_cold_part(int i) {
  if (i % 10 == 0) {
    rare();  // Offset 2.
    sink = i;
  }
  ++sink;
}

int main(void) {
  for (volatile int i = 0; i < 30; ++i) {
    same_name();
    twin_a();
    twin_b();
    cloned(4);
    cloned(i + 1);
    has_cold_part(i);
  }
  other_unit();
  return 0;
}
#else
void other_unit(void) {
  for (volatile int i = 0; i < 12; ++i) same_name();
}
#endif
