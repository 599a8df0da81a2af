#include "record/sampling/roster.h"

#include <algorithm>
#include <set>

namespace fdo {
namespace {

using namespace std::chrono_literals;

constexpr double kShareOfBudgetForListing = 0.15;
constexpr Duration kMemory = 5s;

uint64_t TicksOf(const ThreadStatus& status) { return status.user_ticks + status.system_ticks; }

// It is about to call exec, which ignores set-user-ID under a tracer, or to ask for its own tracer.
bool IsJustForked(const ThreadStatus& status) {
  return status.forked_without_exec && status.id.tid == status.id.pid && TicksOf(status) == 0;
}

}  // namespace

void Roster::Entry::Update(const ThreadStatus& now, Clock::time_point time) {
  if (now.start_time != status.start_time) *this = {now};
  if (now.running() || TicksOf(now) != TicksOf(status)) last_active = time;
  status = now;
  const uint64_t user = now.user_ticks - user_ticks;
  const uint64_t system = now.system_ticks - system_ticks;
  const bool is_first = user_ticks + system_ticks == 0;
  if (user + system < (is_first ? 1 : 20)) return;
  lives_in_kernel = system > 8 * user;
  user_ticks = now.user_ticks;
  system_ticks = now.system_ticks;
}

Roster::Roster(Target& target, double overhead) : target_(target), overhead_(overhead) {
  TakeWork();
}

Duration Roster::TakeWork() {
  Renew(Clock::now());
  return meter_.Take();
}

void Roster::Renew(Clock::time_point now) {
  const Duration start = OwnCpuTime();
  std::unordered_map<pid_t, Entry> alive;
  std::set<pid_t> pids;
  for (const ThreadStatus& status : target_.Threads()) {
    pids.insert(status.id.pid);
    auto known = threads_.extract(status.id.tid);
    Entry& entry = alive[status.id.tid] = known ? known.mapped() : Entry{status};
    entry.Update(status, now);
  }
  threads_ = std::move(alive);
  std::vector<ThreadStatus> processes(pids.size());
  std::ranges::transform(pids, processes.begin(), ReadProcessStatus);
  meter_.Update(processes, OwnChildrenUserTime(), ReadClock(CLOCK_BOOTTIME));
  const auto pause = (OwnCpuTime() - start) / (overhead_ * kShareOfBudgetForListing);
  next_renewal_ = now + std::chrono::duration_cast<Duration>(pause);
}

std::optional<Roster::Choice> Roster::Choose(std::mt19937_64& random) {
  const Clock::time_point now = Clock::now();
  const bool renews = now >= next_renewal_;
  if (renews) Renew(now);
  std::vector<const Entry*> running;
  for (auto& [tid, entry] : threads_) {
    if (now - entry.last_active > kMemory || now < entry.rests_until) continue;
    if (!renews) {
      const ThreadStatus status = ReadStatus(entry.status.id);
      if (status.start_time != entry.status.start_time) continue;
      entry.Update(status, now);
    }
    if (entry.status.running() && !IsJustForked(entry.status)) running.push_back(&entry);
  }
  if (running.empty()) return std::nullopt;
  const Entry& chosen = *running[random() % running.size()];
  return Choice{chosen.status, running.size(), chosen.lives_in_kernel,
                chosen.last_spared && now < *chosen.last_spared + kMemory};
}

void Roster::Rest(pid_t tid) {
  Entry& entry = threads_[tid];
  entry.rest = std::clamp<Duration>(2 * entry.rest, 250ms, 1h);
  entry.rests_until = Clock::now() + entry.rest;
}

}  // namespace fdo
