#ifndef FDO_RECORD_X86_ANONYMOUS_MEMORY_H_
#define FDO_RECORD_X86_ANONYMOUS_MEMORY_H_

#include <sys/mman.h>

#include "base/error.h"

namespace fdo {

// Zeroed pages, which cost nothing until they are touched.
class AnonymousMemory {
 public:
  explicit AnonymousMemory(size_t size, int protection = PROT_READ | PROT_WRITE)
      : start_(mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
        size_(size) {
    if (start_ != MAP_FAILED) return;
    Fail("cannot map memory to follow the program in: ", ErrnoText(),
         "; raise ulimit -v, or allow executable memory (SELinux execmem)");
  }
  AnonymousMemory(const AnonymousMemory&) = delete;
  AnonymousMemory& operator=(const AnonymousMemory&) = delete;
  ~AnonymousMemory() { munmap(start_, size_); }

  char* data() const { return static_cast<char*>(start_); }

 private:
  void* start_;
  size_t size_;
};

}  // namespace fdo

#endif  // FDO_RECORD_X86_ANONYMOUS_MEMORY_H_
