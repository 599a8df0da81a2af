// A stand-in for a kernel module, with code in four sections that all start at offset 0.

#define NOINLINE __attribute__((noinline))

__attribute__((section(".modinfo"), used)) static const char info[] = "vermagic=6.1.0-test SMP";

extern volatile int jiffies;
void kernel_service(int x);

// The kernel frees this once the module is loaded, and leaves no gap for it.
__attribute__((section(".init.text"))) void module_start(void) { jiffies = 0; }

NOINLINE __attribute__((cold)) void module_error(int x) { jiffies = -x; }

__attribute__((section(".exit.text"))) void module_stop(void) { jiffies = 9; }

static inline __attribute__((always_inline)) void account(int x) {
  jiffies += x;  // Inlined.
}

void module_work(int x) {
  account(x);
  kernel_service(x);
  if (x % 10 == 0) {
    module_error(x);
    jiffies = 7;  // In the cold part.
  }
  jiffies = 8;
}
