// A stand-in for vmlinux. With RUNNING, it has the changes that a kernel makes to its own code.

#ifdef RUNNING
#define TRACING_HOOK ".byte 0x0f, 0x1f, 0x44, 0, 0"
#define STATIC_KEY ".byte 0xe9; .long %l[enabled] - . - 4"
#else
#define TRACING_HOOK "call __fentry__"
#define STATIC_KEY ".byte 0x0f, 0x1f, 0x44, 0, 0"
#endif

#define NOINLINE __attribute__((noinline))

volatile int jiffies;

NOINLINE void kernel_service(int x) { jiffies += x; }
static NOINLINE void fast_path(int x) { jiffies ^= x; }
static NOINLINE void slow_path(int x) { jiffies -= x; }
static void (*volatile paths[])(int) = {fast_path, fast_path, slow_path};

void system_call(int x) {
  __asm__ volatile(TRACING_HOOK);
  if (x % 4 == 0) {
    jiffies = 1;  // Every fourth call.
  }
  paths[x % 3](x);
  __asm__ goto("site: " STATIC_KEY
               "; .pushsection __jump_table, \"a\"; .long site - ., %l[enabled] - .; .quad 0"
               "; .popsection" ::
                   :
               : enabled);
  jiffies = 2;  // Never.
  return;
enabled:
  jiffies = 3;  // Always.
}

void __fentry__(void) {}
