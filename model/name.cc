#include "model/name.h"

#include <llvm/Support/xxhash.h>

#include <array>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

namespace fdo {
namespace {

// An open hash table of the spellings whose hashes end alike, so that threads seldom meet.
class alignas(64) Shard {
 public:
  const std::string* Intern(std::string_view text, uint64_t hash) {
    const std::scoped_lock lock(mutex_);
    if (spellings_.size() >= slots_.size() / 2) Grow();
    Slot& slot = Probe(text, hash);
    if (slot.text == nullptr) slot = {hash, &spellings_.emplace_back(text)};
    return slot.text;
  }

 private:
  struct Slot {
    uint64_t hash = 0;
    const std::string* text = nullptr;
  };

  Slot& Probe(std::string_view text, uint64_t hash) {
    for (size_t i = hash >> 32;; ++i) {
      Slot& slot = slots_[i & (slots_.size() - 1)];
      if (slot.text == nullptr || (slot.hash == hash && *slot.text == text)) return slot;
    }
  }

  void Grow() {
    const size_t size = slots_.empty() ? 64 : 4 * slots_.size();
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.text != nullptr) Probe(*slot.text, slot.hash) = slot;
    }
  }

  std::mutex mutex_;
  std::vector<Slot> slots_;
  std::deque<std::string> spellings_;
};

}  // namespace

const std::string Name::kEmpty;

Name::Name(std::string_view text) {
  static auto& shards = *new std::array<Shard, 64>;
  if (text.empty()) return;
  const uint64_t hash = llvm::xxh3_64bits(llvm::StringRef(text));
  text_ = shards[hash % shards.size()].Intern(text, hash);
}

}  // namespace fdo
