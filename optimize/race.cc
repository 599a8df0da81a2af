#include "optimize/race.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <random>

#include "base/error.h"
#include "base/mapped_file.h"
#include "optimize/at_once.h"

namespace fdo {
namespace {

constexpr size_t kMostRounds = 500;

}  // namespace

void CheckFigurePattern(const std::string& pattern) {
  if (pattern.empty()) return;
  const llvm::Regex regex(pattern);
  if (regex.isValid() && regex.getNumMatches() == 1) return;
  Fail(Quote(pattern), " is no extended regular expression with one group; write the figure's ",
       "place as in '([0-9.]+) requests'");
}

Race::Race(Workspace& workspace, Build plain, RaceOptions options)
    : workspace_(workspace),
      plain_(std::move(plain)),
      options_(std::move(options)),
      results_(options_.verify.empty() ? options_.command : options_.verify, streams_.output) {
  workspace_.Say(StrCat("running ", options_.flag, " on the plain build"));
  // The second run shows what varies, even if no candidate happens to differ.
  for (int i = 0; i < 2; ++i) MeasurePlain(/*verifies=*/true);
}

// The last one, as benchmarks print their progress first. It is 0 if there is none.
double Race::ReadFigure() const {
  const llvm::Regex regex(options_.figure);
  const MappedFile output(streams_.output);
  double figure = 0;
  for (const std::string_view line : Split(output.bytes(), '\n')) {
    for (const std::string_view state : Split(line, '\r')) {
      llvm::SmallVector<llvm::StringRef> parts;
      if (regex.match(state, &parts) && parts[1].trim().getAsDouble(figure)) figure = 0;
    }
  }
  return figure;
}

void Race::RunCommands(Turn& turn, unsigned limit, bool verifies) {
  Outcome outcome;
  const auto run = [&](const std::string& flag, const std::string& command, bool is_compared) {
    const auto once = [&] { outcome = RunShell(command, streams_, limit); };
    if (is_compared) {
      turn.results = results_.Watch(once);
    } else {
      once();
    }
    if (!outcome.failure.empty()) {
      turn.failure = StrCat(flag, " fails (", outcome.failure, ')', LogTail(streams_.log));
    }
  };
  std::optional<Orphans> orphans;
  if (options_.cpu_time && !missed_cpu_time_) orphans.emplace();
  run(options_.flag, options_.command, options_.verify.empty());
  if (orphans) {
    const std::optional<double> more = Orphans::WaitForAll();
    missed_cpu_time_ = !more;
    outcome.cpu_seconds += more.value_or(0);
    orphans.reset();
  }
  if (!turn.failure.empty()) return;
  turn.seconds = outcome.wall_seconds;
  turn.cpu_seconds = outcome.cpu_seconds;
  turn.cost = std::max(options_.cpu_time ? outcome.cpu_seconds : outcome.wall_seconds, 1e-6);
  if (!options_.figure.empty()) {
    const double figure = ReadFigure();
    if (!std::isnormal(figure) || figure < 0) {
      turn.failure =
          StrCat(options_.flag, " prints no figure above 0 for ", Quote(options_.figure));
      return;
    }
    turn.cost = options_.more_is_better ? 1 / figure : figure;
  }
  if (!verifies || options_.verify.empty()) return;
  run("--verify", options_.verify, /*is_compared=*/true);
  turn.seconds += outcome.wall_seconds;
}

unsigned Race::TimeLimit() const {
  return static_cast<unsigned>(10 * std::ranges::max(plain_turns_, {}, &Turn::seconds).seconds +
                               10);
}

// Every turn gets new copies. Where a file's pages lie in memory changes its speed a little, and a
// copy that was kept would have the same luck in each round.
Race::Turn Race::TakeTurn(const Build& build, bool verifies) {
  build.files.Install();
  const unsigned limit = &build == &plain_ ? 0 : TimeLimit();
  Turn turn;
  const ServiceCommands& service = options_.service;
  if (service.start.empty()) {
    RunCommands(turn, limit, verifies);
    return turn;
  }
  const std::string log = workspace_.Path("service.log");
  const std::string stop_log = workspace_.Path("stop.log");
  try {
    if (const Outcome started = RunShell(service.start, {log}); started.failure.empty()) {
      RunCommands(turn, limit, verifies);
    } else {
      turn.failure = StrCat("--start fails (", started.failure, ')', LogTail(log));
    }
  } catch (...) {
    RunEvenIfInterrupted(service.stop, {stop_log});
    throw;
  }
  // A service that goes on running would answer for the next build too.
  const Outcome stopped = RunEvenIfInterrupted(service.stop, {stop_log});
  if (!stopped.failure.empty() && turn.failure.empty()) {
    turn.failure = StrCat("--stop fails (", stopped.failure, ')', LogTail(stop_log));
  }
  return turn;
}

Race::Turn Race::MeasurePlain(bool verifies) {
  Turn turn = TakeTurn(plain_, verifies);
  if (!turn.failure.empty()) {
    Fail("on the plain build, ", turn.failure, LogTail(streams_.output));
  }
  if (turn.results) results_.Learn(*turn.results);
  plain_turns_.push_back(turn);
  return turn;
}

std::optional<double> Race::Measure(Candidate& candidate, bool verifies) {
  if (!candidate.failure.empty()) return std::nullopt;
  const Turn turn = TakeTurn(candidate.build, verifies);
  candidate.failure = turn.failure;
  if (const std::string replaced = candidate.build.files.FindReplaced(); !replaced.empty()) {
    candidate.failure = StrCat(options_.flag, " replaces ", PathFromTop(replaced),
                               ", and so runs another build; it must not build the project");
  }
  if (candidate.failure.empty() && turn.results) {
    const auto difference = [&] { return results_.FindDifference(*turn.results); };
    // The results may hold a time or a date, which the plain build would change too.
    for (int i = 0; i < 3 && !difference().empty(); ++i) MeasurePlain(verifies);
    if (!difference().empty())
      candidate.failure = StrCat("its ", difference(), " differs from the plain build's");
  }
  if (candidate.failure.empty()) return turn.cost;
  candidate.speedup = candidate.over_base = std::nullopt;
  return std::nullopt;
}

std::vector<double> Race::RoundInTurns(std::span<Candidate> candidates,
                                       std::span<const size_t> order) {
  std::vector<double> costs(order.size());
  for (const size_t i : order) {
    costs[i] = i == candidates.size() ? MeasurePlain(/*verifies=*/false).cost
                                      : Measure(candidates[i], /*verifies=*/false).value_or(1);
  }
  return costs;
}

// CPU time must stand for the command's speed: it has one thread, and does not mostly wait. A busy
// machine makes any command wait, so that bound is wide.
bool Race::MayRunAtOnce() const {
  constexpr double kLeastSeconds = 0.05;
  constexpr double kLeastBusy = 0.1;
  constexpr double kMostBusy = 1.1;
  const auto is_one_thread = [&](const Turn& turn) {
    const double busy = turn.cpu_seconds / turn.seconds;
    return turn.cpu_seconds >= kLeastSeconds && busy <= kMostBusy &&
           (options_.cpu_time || busy >= kLeastBusy);
  };
  return options_.service.start.empty() && options_.figure.empty() && options_.verify.empty() &&
         !results_.writes_files() && std::ranges::all_of(plain_turns_, is_one_thread);
}

std::vector<double> Race::RoundAtOnce(std::span<const Candidate> candidates,
                                      std::span<const size_t> order) {
  std::vector<SealedRun> runs;
  std::vector<size_t> running;
  for (const size_t i : order) {
    if (i < candidates.size() && !candidates[i].failure.empty()) continue;
    const std::string folder = workspace_.Path(StrCat("at-once/", runs.size()));
    SealedRun& run = runs.emplace_back(
        i < candidates.size() ? candidates[i].build.files : plain_.files, folder + ".out");
    // New copies, as for a turn.
    for (size_t n = 0; auto& [path, copy] : run.build.copies) {
      const std::string saved = std::exchange(copy, StrCat(folder, '.', n++));
      CopyBinary(saved, copy);
    }
    running.push_back(i);
  }
  const std::vector<double> seconds =
      RunAtOnce(options_.command, runs, static_cast<unsigned>(runs.size()) * TimeLimit());
  if (seconds.empty()) return {};
  std::vector<double> costs(order.size(), 1);
  for (size_t k = 0; k < runs.size(); ++k) {
    if (!results_.FindDifference({{streams_.output, HashFile(runs[k].output)}}).empty()) return {};
    costs[running[k]] = seconds[k];
  }
  constexpr double kMostChange = 3;
  const double change = costs.back() / plain_turns_.back().cpu_seconds;
  return std::max(change, 1 / change) <= kMostChange ? costs : std::vector<double>();
}

Timing Race::Run(std::span<Candidate> candidates, double share) {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::duration<double>(options_.seconds * share);
  const auto is_running = [](const Candidate& candidate) { return candidate.failure.empty(); };
  const size_t plain = candidates.size();
  std::vector<size_t> order(plain + 1);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(std::random_device{}());
  std::vector<std::vector<double>> ratios(plain);
  std::vector<double> plain_times;
  bool is_tight = true;
  bool is_at_once = MayRunAtOnce();

  for (bool done = false; !done && std::ranges::any_of(candidates, is_running);) {
    workspace_.Say(StrCat("timing, round ", plain_times.size() + 1), true);
    std::ranges::shuffle(order, random);
    const std::vector<double> times =
        is_at_once ? RoundAtOnce(candidates, order) : RoundInTurns(candidates, order);
    if (times.empty()) {
      is_at_once = false;
      ratios.assign(plain, {});
      plain_times.clear();
      continue;
    }
    plain_times.push_back(options_.figure.empty() ? times[plain] : plain_turns_.back().seconds);
    for (size_t i = 0; i < plain; ++i) ratios[i].push_back(times[plain] / times[i]);

    // Only the width of the intervals may end the race. Stopping at the first sign of a gain would
    // find one in noise.
    const size_t rounds = plain_times.size();
    const bool is_over = Clock::now() >= end || rounds == kMostRounds;
    if (rounds < kLeastRounds || (!is_over && rounds % kLeastRounds != 0)) continue;
    is_tight = true;
    for (size_t i = 0; i < plain; ++i) {
      if (!is_running(candidates[i])) continue;
      const Speedup& speedup = candidates[i].speedup.emplace(EstimateSpeedup(ratios[i]));
      is_tight &= speedup.high - speedup.low <= 2 * options_.precision * speedup.estimate;
    }
    done = is_over || is_tight;
  }
  for (size_t i = 0; i < plain; ++i) {
    const auto base = std::ranges::find(candidates, candidates[i].base, &Candidate::name);
    if (base == candidates.end() || !base->speedup || !candidates[i].speedup) continue;
    std::vector<double> over_base;
    std::ranges::transform(ratios[i], ratios[base - candidates.begin()],
                           std::back_inserter(over_base), std::divides());
    candidates[i].over_base = EstimateSpeedup(over_base);
  }
  std::ranges::sort(plain_times);
  return {plain_times.size(), plain_times.empty() ? 0 : plain_times[plain_times.size() / 2],
          missed_cpu_time_, is_at_once, is_tight};
}

}  // namespace fdo
