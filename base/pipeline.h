// For work that only one thread can find, such as the parts of a compressed stream.

#ifndef FDO_BASE_PIPELINE_H_
#define FDO_BASE_PIPELINE_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "base/parallel.h"

namespace fdo {

// One thread calls `produce` until it gives nothing, and the others call `consume` for each item.
// The producer never sleeps: when more than `ahead` items wait, it consumes one itself. If calls
// throw, the exception of the earliest item is rethrown, so errors do not depend on timing.
template <class Item>
class Pipeline {
 public:
  using Produce = std::function<std::optional<Item>()>;
  using Consume = std::function<void(Item& item, int worker)>;

  static void Run(int jobs, size_t ahead, const Produce& produce, const Consume& consume) {
    Pipeline line(consume);
    ParallelFor(jobs, jobs, [&](size_t task, int worker) {
      if (task == 0) line.ProduceAll(produce, jobs == 1 ? 0 : ahead, worker);
      line.ConsumeAll(worker);
    });
    if (line.failure_) std::rethrow_exception(line.failure_);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  explicit Pipeline(const Consume& consume) : consume_(consume) {}

  void ProduceAll(const Produce& produce, size_t ahead, int worker) {
    for (bool more = true; more;) {
      std::optional<Item> item;
      const std::exception_ptr failure = Try([&] { item = produce(); });
      Lock lock(mutex_);
      Note(failure, taken_ + waiting_.size());
      more = item && !failure_;
      if (more) waiting_.push_back(*std::move(item));
      ended_ = !more;
      more ? changed_.notify_one() : changed_.notify_all();
      if (waiting_.size() > ahead) ConsumeOne(lock, worker);
    }
  }

  void ConsumeAll(int worker) {
    Lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return ended_ || !waiting_.empty(); });
      if (waiting_.empty()) return;
      ConsumeOne(lock, worker);
    }
  }

  void ConsumeOne(Lock& lock, int worker) {
    Item item = std::move(waiting_.front());
    waiting_.pop_front();
    const size_t number = taken_++;
    lock.unlock();
    const std::exception_ptr failure = Try([&] { consume_(item, worker); });
    lock.lock();
    Note(failure, number);
  }

  static std::exception_ptr Try(const auto& call) {
    try {
      call();
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  void Note(const std::exception_ptr& failure, size_t number) {
    if (!failure || (failure_ && failed_number_ < number)) return;
    failure_ = failure;
    failed_number_ = number;
  }

  const Consume& consume_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> waiting_;
  size_t taken_ = 0;
  bool ended_ = false;
  std::exception_ptr failure_;
  size_t failed_number_ = 0;
};

}  // namespace fdo

#endif  // FDO_BASE_PIPELINE_H_
