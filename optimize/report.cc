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
  if (candidate.speedup->is_gain()) return "faster";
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
      StrAppend(out, "  no counts reached ", Printable(function.name), " (", Share(function.share),
                "): ", function.cause, '\n');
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
  StrAppend(out, "\nTimed over ", report.timing->rounds, " rounds; the plain build takes ",
            Fixed(report.timing->plain_seconds, 3), " s.\n");
  if (!report.timing->is_precise) {
    out += "For tighter intervals, raise --test_seconds or use a quieter machine.\n";
  }
  if (report.timed_on_training) {
    out += "The timing used the training command, which flatters; give other input with --test.\n";
  }
  if (!report.timing->compared_output) {
    out += "Outputs were NOT compared, as the plain build's own changes from run to run.\n";
  }
  return out;
}

void WriteProof(llvm::json::OStream& json, const Proof& proof) {
  json.attribute("verdict", JsonText(proof.verdict()));
  json.attribute("applied", proof.applied);
  json.attribute("fitting", proof.fitting);
  json.attributeArray("unused", [&] {
    for (const UnusedFunction& function : proof.unused) {
      json.value(llvm::json::Object{{"function", JsonText(function.name)},
                                    {"share", function.share},
                                    {"cause", JsonText(function.cause)}});
    }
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
  for (const std::string& note : report.notes) StrAppend(out, Printable(note), '\n');
  if (report.winner == "plain") {
    StrAppend(out, "No measurable gain: ", binary, " is the plain build.\n");
  } else if (!report.winner.empty()) {
    StrAppend(out, binary, " is now the ", report.winner, " build. ", Printable(report.script),
              " builds it again.\n");
  }
  return out;
}

std::string ReportAsJson(const OptimizeReport& report) {
  return WriteJson(2, [&](llvm::json::OStream& json) {
    json.object([&] {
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
        json.attribute("precise", report.timing->is_precise);
        json.attribute("compared_output", report.timing->compared_output);
        json.attribute("timed_on_training", report.timed_on_training);
      }
      json.attributeArray("candidates", [&] {
        for (const Candidate& candidate : report.candidates) {
          json.object([&] { WriteCandidate(json, candidate); });
        }
      });
      WriteTexts(json, "notes", report.notes);
    });
  });
}

}  // namespace fdo
