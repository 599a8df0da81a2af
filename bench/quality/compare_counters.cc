// Usage: compare_counters TRUE-DIRECTORY ESTIMATE-DIRECTORY [FUNCTIONS-TO-LIST]
//
// Compares the .gcda files of one name in two directories. The first also has their notes. Prints
// the overlap of the arc counts, and the share of the executed branches whose likelier way the
// estimate has right, and the share of the true counts on arcs that it takes for dead. Then it
// lists the functions where most of those are wrong.

#include <algorithm>
#include <cstdio>
#include <map>

#include "base/error.h"
#include "base/mapped_file.h"
#include "formats/gcda.h"

namespace fdo {
namespace {

using Counts = std::vector<double>;

// The arcs with no counter form a tree, so there is always a block with just one of them left.
Counts SolveArcs(const NotesFunction& function, const FunctionCounters& counters) {
  Counts arcs(function.arcs.size());
  Counts surplus(function.blocks);
  std::vector<int> unknown(function.blocks);
  std::vector<size_t> left;
  const auto set = [&](size_t i, double count) {
    arcs[i] = count;
    surplus[function.arcs[i].to] += count;
    surplus[function.arcs[i].from] -= count;
  };
  for (size_t i = 0; i < arcs.size(); ++i) {
    if (function.arcs[i].has_counter) {
      set(i, static_cast<double>(counters.arcs[i]));
    } else {
      left.push_back(i);
      ++unknown[function.arcs[i].from];
      ++unknown[function.arcs[i].to];
    }
  }
  const auto solve = [&](size_t i) {
    const auto [from, to, has_counter, is_fake] = function.arcs[i];
    const bool by_source = from != kEntryBlock && unknown[from] == 1;
    if (!by_source && (to == kExitBlock || unknown[to] != 1)) return false;
    set(i, by_source ? surplus[from] : -surplus[to]);
    --unknown[from];
    --unknown[to];
    return true;
  };
  while (std::erase_if(left, solve) > 0) {
  }
  return arcs;
}

struct Comparison {
  std::vector<std::pair<double, double>> arcs;
  double branches = 0;
  double wrong = 0;
  double executed = 0;
  double taken_for_dead = 0;
  std::multimap<double, std::string, std::greater<>> wrong_by_function;

  void Add(const NotesFunction& function, const Counts& truth, const Counts& estimate) {
    std::map<uint32_t, std::vector<std::pair<double, double>>> ways;
    for (size_t i = 0; i < truth.size(); ++i) {
      if (function.arcs[i].is_fake) continue;
      arcs.emplace_back(truth[i], estimate[i]);
      executed += truth[i];
      if (estimate[i] <= 0) taken_for_dead += truth[i];
      ways[function.arcs[i].from].push_back(arcs.back());
    }
    double wrong_here = 0;
    std::string blocks;
    for (const auto& [block, out] : ways) {
      double runs = 0;
      for (const auto& way : out) runs += way.first;
      if (out.size() < 2) continue;
      branches += runs;
      const auto chosen = std::ranges::max(out, {}, &std::pair<double, double>::second);
      if (chosen.second > 0 && chosen.first == std::ranges::max(out).first) continue;
      wrong_here += runs;
      if (runs > 0) StrAppend(blocks, ' ', block, ':', Fixed(runs, 0));
    }
    wrong += wrong_here;
    wrong_by_function.emplace(wrong_here, function.name + blocks.substr(0, 150));
  }

  double Overlap() const {
    double truth = 0;
    double estimate = 0;
    double shared = 0;
    for (const auto& arc : arcs) {
      truth += arc.first;
      estimate += arc.second;
    }
    for (const auto& arc : arcs) shared += std::min(arc.first / truth, arc.second / estimate);
    return shared;
  }
};

void Compare(const std::string& truth, const std::string& estimate, int functions_to_list) {
  Comparison comparison;
  for (const std::string& path : ListDirectory(truth)) {
    if (!path.ends_with(".gcno")) continue;
    const std::string name = StrCat('/', BaseName(path.substr(0, path.size() - 2)), "da");
    if (!IsRegularFile(truth + name)) continue;
    const Notes notes = ReadNotes(MappedFile(path).bytes(), path);
    const Gcda real = ReadGcda(MappedFile(truth + name).bytes(), truth + name, notes);
    const Gcda guessed = ReadGcda(MappedFile(estimate + name).bytes(), estimate + name, notes);
    for (size_t i = 0; i < notes.functions.size(); ++i) {
      // The training flags give a few functions another graph.
      if (real.functions[i].arcs.empty() || guessed.functions[i].arcs.empty()) continue;
      const NotesFunction& function = notes.functions[i];
      comparison.Add(function, SolveArcs(function, real.functions[i]),
                     SolveArcs(function, guessed.functions[i]));
    }
  }
  std::printf("%.1f %.1f %.2f\n", 100 * comparison.Overlap(),
              100 - 100 * comparison.wrong / comparison.branches,
              100 * comparison.taken_for_dead / comparison.executed);
  for (const auto& [wrong, function] : comparison.wrong_by_function) {
    if (functions_to_list-- <= 0) break;
    std::printf("%5.2f%% %s\n", 100 * wrong / comparison.branches, function.c_str());
  }
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  try {
    if (argc < 3)
      fdo::Fail("usage: compare_counters TRUE-DIRECTORY ESTIMATE-DIRECTORY [FUNCTIONS]");
    fdo::Compare(argv[1], argv[2], argc > 3 ? std::stoi(argv[3]) : 0);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "compare_counters: %s\n", error.what());
    return 1;
  }
}
