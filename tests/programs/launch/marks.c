#define DEFINE_MARK(name) \
  __attribute__((noinline, used)) void name(void) { __asm__ volatile("# " #name); }

DEFINE_MARK(Entered)
DEFINE_MARK(Round)
DEFINE_MARK(Tenth)
DEFINE_MARK(Other)
DEFINE_MARK(Early)
DEFINE_MARK(Last)
DEFINE_MARK(Never)
DEFINE_MARK(Added)
DEFINE_MARK(Helped)
