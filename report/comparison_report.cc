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
  const auto list = [&](const std::vector<FunctionShares>& shares) {
    llvm::json::Array functions;
    for (const auto& [name, first, second] : Top(shares, top)) {
      functions.push_back(llvm::json::Object{{"name", JsonText(name)},
                                             {"demangled", JsonText(Demangle(name))},
                                             {"first_share", first},
                                             {"second_share", second}});
    }
    return functions;
  };
  llvm::json::Array mismatched;
  for (const std::string& name : comparison.mismatched) mismatched.push_back(JsonText(name));
  return WriteJson(2, [&](llvm::json::OStream& json) {
    json.object([&] {
      json.attribute("function_overlap", comparison.function_overlap);
      json.attribute("location_overlap", comparison.location_overlap);
      json.attribute("checksum_mismatches", std::move(mismatched));
      json.attribute("ranking", list(RankChanges(comparison)));
      json.attribute("functions", list(comparison.functions));
    });
  });
}

}  // namespace fdo
