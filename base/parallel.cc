#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace fdo {

namespace {

// Linux often queues a new thread behind its parent, above all in a virtual machine, and moves it
// only some milliseconds later. Most of our loops are over by then.
void MoveOffThisCpu(std::jthread& thread) {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return;
  const cpu_set_t all = cpus;
  CPU_CLR(sched_getcpu(), &cpus);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof cpus, &cpus) != 0) return;
  pthread_setaffinity_np(thread.native_handle(), sizeof all, &all);
}

}  // namespace

int AvailableCpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void ParallelFor(int jobs, size_t count,
                 const std::function<void(size_t index, int worker)>& body) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t failed_index = count;
  std::exception_ptr failure;
  const auto work = [&](int worker) {
    for (size_t index = next++; index < count; index = next++) {
      try {
        body(index, worker);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };
  {
    const int workers = static_cast<int>(std::min<size_t>(jobs, count));
    std::vector<std::jthread> threads;
    for (int worker = 1; worker < workers; ++worker)
      MoveOffThisCpu(threads.emplace_back(work, worker));
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace fdo
