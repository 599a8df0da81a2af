#include "base/diagnostics.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <utility>

namespace fdo {
namespace {

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace

std::string PrintableLines(std::string_view text) {
  std::string out;
  for (const std::string_view line : Split(text, '\n')) StrAppend(out, Printable(line), '\n');
  out.pop_back();
  return out;
}

Diagnostics::Diagnostics(std::string tool)
    : tool_(std::move(tool)), phase_start_cpu_(CpuSeconds()) {}

void Diagnostics::Add(std::string line) {
  const std::scoped_lock lock(mutex_);
  if (known_lines_.insert(line).second) lines_.push_back(std::move(line));
}

void Diagnostics::Progress(std::string_view task, uint64_t done, uint64_t total) {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < next_progress_) return;
  next_progress_ = Clock::now() + std::chrono::milliseconds(200);
  if (isatty(STDERR_FILENO) == 0) return;
  std::fputs(StrCat("\r\033[K", tool_, ": ", task, ' ', Percent(done, total)).c_str(), stderr);
  showing_progress_ = true;
}

void Diagnostics::ClearProgress() {
  if (std::exchange(showing_progress_, false)) std::fputs("\r\033[K", stderr);
}

void Diagnostics::EndPhase(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  auto phase = std::ranges::find(phases_, name, &Phase::name);
  if (phase == phases_.end()) phase = phases_.insert(phase, {std::string(name), 0, 0});
  const Clock::time_point now = Clock::now();
  const double cpu = CpuSeconds();
  phase->wall_seconds +=
      std::chrono::duration<double>(now - std::exchange(phase_start_, now)).count();
  phase->cpu_seconds += cpu - std::exchange(phase_start_cpu_, cpu);
}

void Diagnostics::Flush() {
  ClearProgress();
  for (const std::string& line : lines_)
    std::fprintf(stderr, "%s: %s\n", tool_.c_str(), PrintableLines(line).c_str());
  lines_.clear();
  known_lines_.clear();
}

void Diagnostics::PrintTimings() const {
  std::fprintf(stderr, "%10s %10s  phase\n", "wall ms", "cpu ms");
  for (const Phase& phase : phases_) {
    std::fprintf(stderr, "%10.1f %10.1f  %s\n", 1000 * phase.wall_seconds, 1000 * phase.cpu_seconds,
                 phase.name.c_str());
  }
}

}  // namespace fdo
