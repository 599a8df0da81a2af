#include "report/comparison_report.h"

#include "model/ranking.h"
#include "report/json_text.h"
#include "report/names.h"
#include "report/table.h"

namespace fdo {

std::string MovedFunctionsText(const Comparison& comparison, size_t top, bool demangle) {
  std::string out;
  const std::vector<FunctionShares> changes = RankChanges(comparison);
  for (const auto& [name, first, second] : Top(changes, top)) {
    StrAppend(out, Fixed(100 * first, 4), "% ", Fixed(100 * second, 4), "% ",
              Printable(demangle ? Demangle(name) : name), '\n');
  }
  return out;
}

std::string ComparisonJson(const Comparison& comparison, size_t top) {
  return WriteJson(2, [&](llvm::json::OStream& json) {
    const auto write_shares = [&](const FunctionShares& function) {
      WriteName(json, function.name);
      json.attribute("first_share", function.first);
      json.attribute("second_share", function.second);
    };
    json.attribute("function_overlap", comparison.function_overlap);
    json.attribute("location_overlap", comparison.location_overlap);
    json.attributeArray("checksum_mismatches", [&] {
      for (const std::string& name : comparison.mismatched) json.value(JsonText(name));
    });
    WriteObjects(json, "ranking", Top(RankChanges(comparison), top), write_shares);
    WriteObjects(json, "functions", Top(comparison.functions, top), write_shares);
  });
}

}  // namespace fdo
