// The second file of bolt_main.c.

extern volatile int sink;

static __attribute__((noinline)) int twin(int x) { return x * 5 - sink; }

int other_file(int x) { return twin(x) + 1; }
