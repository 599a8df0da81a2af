#include "merge/weighted_input.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/line_reader.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "profile_reader.h"

namespace fdo {
namespace {

constexpr size_t kNowhere = std::string::npos;

bool Exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

bool LooksLikeNumber(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789.+-") == kNowhere;
}

Count ParseWeight(std::string_view weight, std::string_view input) {
  const Count value = ParseDecimal(Trim(weight)).value_or(0);
  if (value == 0) {
    Fail(Printable(input), ": the weight ", Quote(weight),
         " is not a whole number from 1 to 2^64-1; for 1.5 to 1, write 3 and 2");
  }
  return value;
}

// Spreadsheets and file managers put a path in double quotes.
std::string Unquoted(std::string_view text) {
  text = Trim(text);
  const bool quoted = text.size() > 2 && text.starts_with('"') && text.ends_with('"');
  return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

WeightedInput ParseListLine(std::string_view line) {
  const std::string whole = Unquoted(line);
  const size_t comma = line.find(',');
  if (Exists(whole) || comma == kNowhere) return ParseInputArgument(whole);
  const std::string weight = Unquoted(line.substr(0, comma));
  if (!LooksLikeNumber(weight)) return ParseInputArgument(whole);
  return {Unquoted(line.substr(comma + 1)), ParseWeight(weight, line)};
}

}  // namespace

WeightedInput ParseInputArgument(const std::string& text) {
  const size_t colon = text.rfind(':');
  if (colon == kNowhere || colon == 0 || Exists(text)) return {text};
  std::string path = text.substr(0, colon);
  const std::string weight = text.substr(colon + 1);
  if (!LooksLikeNumber(weight) && !Exists(path)) return {text};
  return {std::move(path), ParseWeight(weight, text)};
}

WeightedInput ParseWeightFirst(const std::string& text) {
  const size_t comma = text.find(',');
  if (comma == kNowhere || comma + 1 == text.size()) {
    Fail("--weighted_input takes WEIGHT,FILE, not ", Quote(text));
  }
  return {text.substr(comma + 1), ParseWeight(text.substr(0, comma), text)};
}

std::vector<WeightedInput> ParseInputList(std::string_view text, const std::string& path) {
  LineReader lines(text, path);
  if (text.find('\0') != kNowhere) Fail(path, ": is not a list of files; write one on each line");
  std::vector<WeightedInput> inputs;
  while (const std::optional<std::string_view> line = lines.Next()) {
    try {
      inputs.push_back(ParseListLine(*line));
    } catch (const Error& error) {
      lines.FailHere(error.what());
    }
  }
  return inputs;
}

std::vector<WeightedInput> ExpandDirectories(const std::vector<WeightedInput>& inputs,
                                             const std::string& output, Diagnostics& diagnostics) {
  const auto is_output = [&](const WeightedInput& input) { return IsSameFile(input.path, output); };
  bool has_output = std::ranges::any_of(inputs, is_output);
  std::set<std::string_view> named;
  for (const WeightedInput& input : inputs) named.insert(input.path);
  std::vector<WeightedInput> files;
  for (const WeightedInput& input : inputs) {
    if (!IsDirectory(input.path)) {
      // A pattern such as runs/* also names what lies beside each profile.
      const std::string profile = input.path.substr(0, input.path.rfind('.'));
      if (!IsBesideProfile(input.path) || !named.contains(profile)) files.push_back(input);
      continue;
    }
    for (const std::string& path : ListProfiles({input.path})) {
      if (IsSameFile(path, output)) {
        if (std::exchange(has_output, true)) continue;
        diagnostics.Warn(output, " lies in the input directory ", input.path,
                         ", so any profile there that it holds already counts twice; write it "
                         "elsewhere, or remove the profiles that were added");
      }
      files.push_back({path, input.weight});
    }
  }
  return files;
}

}  // namespace fdo
