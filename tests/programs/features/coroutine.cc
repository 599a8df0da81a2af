// The body of a coroutine ends up in functions of other names: F.Frame.actor, or F.resume.

#include <coroutine>
#include <cstddef>

#include "mark.h"

// NOLINTBEGIN(readability-identifier-naming,readability-convert-member-functions-to-static)
struct Task {
  struct promise_type {
    static void* operator new(std::size_t) {
      alignas(16) static char frame[256];
      return frame;
    }
    static void operator delete(void*) {}
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};
// NOLINTEND(readability-identifier-naming,readability-convert-member-functions-to-static)

OUT_OF_LINE Task Public() {
  REPEAT(30) {
    Mark(300);
    co_await std::suspend_always{};
  }
}

OUT_OF_LINE static Task Private(int /*whose parameters*/,  //
                                int /*take two lines*/) {
  REPEAT(50) {
    Mark(500);
    co_await std::suspend_always{};
  }
}

OUT_OF_LINE void Finish(Task task) {
  while (!task.handle.done()) task.handle.resume();
  task.handle.destroy();
}

int main() {
  REPEAT(10) {
    Finish(Public());
    Finish(Private(turn, turn));
  }
}
