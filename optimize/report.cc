#include "optimize/report.h"

#include <algorithm>

#include "base/text.h"
#include "report/json_text.h"
#include "report/table.h"

namespace fdo {
namespace {

std::string Share(double share) { return Fixed(100 * share, 0) + '%'; }

std::string Verdict(const Candidate& candidate) {
  if (!candidate.failure.empty()) return "thrown out";
  if (!candidate.speedup) return "not timed";
  if (candidate.speedup->is_gain()) {
    const bool adds_nothing = candidate.over_base && !candidate.over_base->is_gain();
    return adds_nothing ? "no measurable gain over " + candidate.base : "faster";
  }
  return candidate.speedup->is_loss() ? "slower" : "no measurable gain";
}

std::string Details(const Candidate& candidate) {
  constexpr size_t kMostFunctions = 10;
  const std::string name = Printable(candidate.name);
  std::string out;
  if (const std::optional<Proof>& proof = candidate.proof) {
    StrAppend(out, name, ": the profile was ", proof->verdict(), ": the compiler used ",
              Share(proof->applied), " of its counts, and ", Share(proof->fitting),
              " fit the source\n");
    for (const UnusedFunction& function : Top(proof->unused, kMostFunctions)) {
      StrAppend(out, "  counts did not reach ", Printable(function.name), " (",
                Share(function.share), "): ", function.cause, '\n');
    }
  }
  for (const std::string& note : candidate.notes) StrAppend(out, name, ": ", Printable(note), '\n');
  if (!candidate.failure.empty()) StrAppend(out, name, ": thrown out: ", candidate.failure, '\n');
  return out;
}

std::string Timings(const OptimizeReport& report) {
  std::vector<std::vector<std::string>> rows = {{"Build", "Speed-up", "99% interval", "Result"}};
  for (const Candidate& candidate : report.candidates) {
    const std::optional<Speedup>& speedup = candidate.speedup;
    rows.push_back({Printable(candidate.name), speedup ? Fixed(speedup->estimate, 3) : "",
                    speedup ? Fixed(speedup->low, 3) + " to " + Fixed(speedup->high, 3) : "",
                    Verdict(candidate)});
  }
  std::string out = FormatTable(rows);
  if (report.timing->rounds == 0) return out;
  StrAppend(out, "\nTimed over ", report.timing->rounds, " rounds",
            report.timing->is_at_once ? ", by CPU time, with the builds at once on one CPU" : "",
            "; the plain build takes ", Fixed(report.timing->plain_seconds, 3), " s.\n");
  if (!report.timing->is_precise) {
    out += "For tighter intervals, raise --test_seconds or use a quieter machine.\n";
  }
  if (report.timed_on_training) {
    out += "The timing used the training command, which flatters; give other input with --test.\n";
  }
  if (report.timing->missed_cpu_time) {
    out += "warning: --test leaves a process running, whose CPU time is not counted.\n";
  }
  return out;
}

std::string Listed(const std::vector<std::string>& names) {
  constexpr size_t kMostNames = 5;
  const auto first = Top(names, kMostNames);
  const std::string text = Printable(Join({first.begin(), first.end()}, ", "));
  return names.size() > kMostNames ? StrCat(text, " and ", names.size() - kMostNames, " more")
                                   : text;
}

std::string Compared(const ComparedResults& comparison) {
  std::string out = comparison.compared.empty()
                        ? "Outputs were NOT compared: only the exit status was.\n"
                        : StrCat("Compared with the plain build's: the exit status, ",
                                 Listed(comparison.compared), ".\n");
  if (comparison.varying.empty()) return out;
  return StrCat(out, "NOT compared, as the plain build's own changes from run to run: ",
                Listed(comparison.varying), ".\n");
}

bool IsProven(const OptimizeReport& report) {
  const auto winner = std::ranges::find(report.candidates, report.winner, &Candidate::name);
  return winner != report.candidates.end() && winner->speedup && winner->speedup->is_gain();
}

void WriteProof(llvm::json::OStream& json, const Proof& proof) {
  json.attribute("verdict", JsonText(proof.verdict()));
  json.attribute("applied", proof.applied);
  json.attribute("fitting", proof.fitting);
  WriteObjects(json, "unused", proof.unused, [&](const UnusedFunction& function) {
    json.attribute("function", JsonText(function.name));
    json.attribute("share", function.share);
    json.attribute("cause", JsonText(function.cause));
  });
}

void WriteTexts(llvm::json::OStream& json, const char* key, const std::vector<std::string>& texts) {
  json.attributeArray(key, [&] {
    for (const std::string& text : texts) json.value(JsonText(text));
  });
}

void WriteCandidate(llvm::json::OStream& json, const Candidate& candidate) {
  json.attribute("name", JsonText(candidate.name));
  json.attribute("result", Verdict(candidate));
  if (!candidate.failure.empty()) json.attribute("failure", JsonText(candidate.failure));
  if (candidate.speedup) {
    json.attribute("speedup", candidate.speedup->estimate);
    json.attribute("low", candidate.speedup->low);
    json.attribute("high", candidate.speedup->high);
  }
  if (candidate.proof) json.attributeObject("profile", [&] { WriteProof(json, *candidate.proof); });
  if (candidate.over_base) json.attribute("speedup_over_base", candidate.over_base->estimate);
  WriteTexts(json, "flags", candidate.recipe.flags);
  WriteTexts(json, "notes", candidate.notes);
}

}  // namespace

std::string ReportAsText(const OptimizeReport& report) {
  const std::string binary = Printable(report.binary);
  std::string out;
  if (!report.compiler.empty()) {
    StrAppend(out, binary, ", built by ", report.compiler, " through ", report.build_system, '\n');
  }
  for (const Candidate& candidate : report.candidates) out += Details(candidate);
  if (report.timing) StrAppend(out, out.empty() ? "" : "\n", Timings(report));
  if (report.comparison) out += Compared(*report.comparison);
  for (const std::string& note : report.notes) StrAppend(out, Printable(note), '\n');
  if (report.winner == "plain") {
    StrAppend(out, binary, " is the plain build.\n");
  } else if (!report.winner.empty()) {
    StrAppend(out, binary, " is now the ", report.winner, " build",
              IsProven(report) ? ". " : ", whose gain is unproven. ", Printable(report.script),
              " builds it again.\n");
  }
  return out;
}

std::string ReportAsJson(const OptimizeReport& report) {
  return WriteJson(2, [&](llvm::json::OStream& json) {
    const auto unless_empty = [&](const char* key, const std::string& text) {
      if (!text.empty()) json.attribute(key, JsonText(text));
    };
    unless_empty("binary", report.binary);
    unless_empty("build_system", report.build_system);
    unless_empty("compiler", report.compiler);
    unless_empty("winner", report.winner);
    unless_empty("script", report.script);
    if (report.timing) {
      json.attribute("rounds", report.timing->rounds);
      json.attribute("plain_seconds", report.timing->plain_seconds);
      json.attribute("at_once", report.timing->is_at_once);
      json.attribute("precise", report.timing->is_precise);
      json.attribute("missed_cpu_time", report.timing->missed_cpu_time);
      json.attribute("timed_on_training", report.timed_on_training);
    }
    if (!report.winner.empty()) json.attribute("proven", IsProven(report));
    if (const std::optional<ComparedResults>& comparison = report.comparison) {
      json.attribute("compared_output",
                     !comparison->compared.empty() && comparison->varying.empty());
      WriteTexts(json, "compared", comparison->compared);
      WriteTexts(json, "not_compared", comparison->varying);
    }
    WriteObjects(json, "candidates", report.candidates,
                 [&](const Candidate& candidate) { WriteCandidate(json, candidate); });
    WriteTexts(json, "notes", report.notes);
  });
}

}  // namespace fdo
