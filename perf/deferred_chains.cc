#include "perf/deferred_chains.h"

#include <algorithm>

namespace fdo {
namespace {

constexpr uint64_t kCookieFollows = -640;  // PERF_CONTEXT_USER_DEFERRED

constexpr auto kCookieOf = [](const auto& entry) { return entry.first; };

}  // namespace

void DeferredChains::Add(ByteCursor record) {
  const uint64_t cookie = record.U64();
  const uint64_t depth = record.U64();
  record.Expect(depth, 8);
  std::string frames;
  for (uint64_t i = 0; i < depth; ++i) AppendInteger(frames, record.U64());
  by_cookie_.emplace_back(cookie, &*distinct_.insert(std::move(frames)).first);
}

void DeferredChains::Freeze() { std::ranges::stable_sort(by_cookie_, {}, kCookieOf); }

void DeferredChains::Complete(RawSample& sample, std::string& scratch) const {
  const size_t depth = sample.frame_count();
  if (depth < 2 || sample.frame(depth - 2) != kCookieFollows) return;
  const uint64_t cookie = sample.frame(depth - 1);
  scratch = sample.call_chain.substr(0, 8 * (depth - 2));
  const auto found = std::ranges::lower_bound(by_cookie_, cookie, {}, kCookieOf);
  if (found != by_cookie_.end() && found->first == cookie) scratch += *found->second;
  sample.call_chain = scratch;
}

}  // namespace fdo
