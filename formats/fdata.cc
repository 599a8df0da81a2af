#include "formats/fdata.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <unordered_map>

#include "base/line_reader.h"
#include "base/text.h"

namespace fdo {
namespace {

constexpr std::string_view kPlainSamplesHeader = "no_lbr";
constexpr std::string_view kTranslatedHeader = "boltedcollection";

// The digit that stands for SymbolKind::kNone in each kind of line.
constexpr char kCodeKinds = '0';
constexpr char kMemoryKinds = '3';
constexpr int kKindCount = 3;

// Like TakeWord, but a backslash protects the character after it.
std::string_view TakeField(std::string_view& text) {
  size_t begin = 0;
  while (begin < text.size() && IsSpaceOrTab(text[begin])) ++begin;
  size_t end = begin;
  while (end < text.size() && !IsSpaceOrTab(text[end])) end += text[end] == '\\' ? 2 : 1;
  end = std::min(end, text.size());
  const std::string_view field = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return field;
}

std::string Unescaped(std::string_view field) {
  if (field.find('\\') == std::string_view::npos) return std::string(field);
  std::string name;
  for (size_t i = 0; i < field.size(); ++i) {
    if (field[i] == '\\' && i + 1 < field.size()) ++i;
    name += field[i];
  }
  return name;
}

std::string Escaped(std::string_view name) {
  // llvm-bolt would take an escaped newline, but merge-fdata splits the file into lines first.
  if (name.empty() || name.find_first_of("\n\r") != std::string_view::npos) {
    Fail("the .fdata format cannot hold the symbol name ", Quote(name),
         ", which is empty or has a line break; rename it, as with 'objcopy --redefine-sym'");
  }
  std::string field;
  for (const char c : name) {
    if (IsSpaceOrTab(c) || c == '\\') field += '\\';
    field += c;
  }
  return field;
}

class FdataParser {
 public:
  FdataParser(std::string_view text, const std::string& path) : lines_(text, path), path_(path) {}

  BranchProfile Parse(std::string_view text) && {
    while (const std::optional<std::string_view> line = lines_.Next()) {
      rest_ = *line;
      if (ParseHeader()) continue;
      if (line->end() == text.end()) {
        lines_.FailHere(
            "the last line has no newline, so the file may be cut off; copy it again, or add the "
            "newline if the line is whole");
      }
      ParseCounts();
    }
    if (profile_.empty()) Fail(path_, ": the profile is empty; create it again or leave it out");
    profile_.Normalize();
    return std::move(profile_);
  }

 private:
  // The name that was last read in one of a line's two columns. Most lines repeat it.
  struct RecentSymbol {
    std::string_view field;
    int kind = -1;
    uint32_t index = 0;
  };

  bool ParseHeader() {
    std::string_view words = rest_;
    const std::string_view first = TakeWord(words);
    if (first != kPlainSamplesHeader && first != kTranslatedHeader) return false;
    bool& trait =
        first == kTranslatedHeader ? profile_.traits.translated : profile_.traits.plain_samples;
    if (!trait && !profile_.empty()) {
      lines_.FailHere(first,
                      " follows counts of another kind, as if two files were joined; profiles of "
                      "different kinds cannot mix, so keep them apart");
    }
    trait = true;
    if (first == kTranslatedHeader) return true;
    while (!Trim(words).empty()) profile_.events.emplace(TakeWord(words));
    return true;
  }

  void ParseCounts() {
    if (Trim(rest_).front() >= kMemoryKinds) {
      profile_.memory_accesses.push_back(
          {Place(0, kMemoryKinds), Place(1, kMemoryKinds), Number()});
    } else if (profile_.traits.plain_samples) {
      profile_.samples.push_back({Place(0, kCodeKinds), Number()});
    } else {
      BranchEdge& edge = profile_.edges.emplace_back();
      edge.from = Place(0, kCodeKinds);
      edge.to = Place(1, kCodeKinds);
      edge.mispredicted = Number();
      edge.count = Number();
    }
    if (!rest_.empty()) FailField("the end of the line", TakeField(rest_));
  }

  CodePlace Place(int column, char first_kind) {
    const std::string_view digit = TakeField(rest_);
    const int kind = digit.size() == 1 ? digit[0] - first_kind : -1;
    if (kind < 0 || kind >= kKindCount) FailField("a symbol kind", digit);
    const std::string_view name = TakeField(rest_);
    const std::string_view digits = TakeField(rest_);
    const std::optional<uint64_t> offset = ParseHex(digits);
    if (!offset) FailField("a hexadecimal offset", digits);

    RecentSymbol& recent = recent_[column];
    if (recent.kind != kind || recent.field != name) {
      const auto [found, is_new] = indices_[kind].try_emplace(name, profile_.symbols.size());
      if (is_new && name.find('\r') != std::string_view::npos) FailField("a name", name);
      if (is_new) profile_.symbols.push_back({Unescaped(name), static_cast<SymbolKind>(kind)});
      recent = {name, kind, found->second};
    }
    return {recent.index, *offset};
  }

  Count Number() {
    const std::string_view digits = TakeField(rest_);
    const std::optional<uint64_t> count = ParseDecimal(digits);
    if (!count) FailField("a decimal count", digits);
    return *count;
  }

  [[noreturn]] void FailField(std::string_view expected, std::string_view found) const {
    lines_.FailHere("expected ", expected, " but found ",
                    found.empty() ? "the end of the line" : Quote(found), "; a line is ",
                    profile_.traits.plain_samples
                        ? "'1 NAME OFFSET COUNT' after no_lbr"
                        : "'1 NAME OFFSET 1 NAME OFFSET MISPREDICTED COUNT' without no_lbr",
                    ", so mend it or create the profile again");
  }

  LineReader lines_;
  const std::string& path_;
  std::string_view rest_;  // Of the current line.
  BranchProfile profile_;
  std::array<std::unordered_map<std::string_view, uint32_t>, kKindCount> indices_;
  std::array<RecentSymbol, 2> recent_;
};

}  // namespace

bool LooksLikeFdata(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return false;
  std::string_view line = LineReader(bytes, "").Next().value_or("");
  const std::string_view first = TakeField(line);
  if (first == kPlainSamplesHeader || first == kTranslatedHeader) return true;
  if (first.size() != 1 || first[0] < kCodeKinds || first[0] >= kMemoryKinds + kKindCount) {
    return false;
  }
  TakeField(line);
  return ParseHex(TakeField(line)).has_value();
}

BranchProfile ParseFdata(std::string_view text, const std::string& path) {
  return FdataParser(text, path).Parse(text);
}

std::string SerializeFdata(const BranchProfile& profile) {
  std::string out;
  if (profile.traits.plain_samples) {
    out += kPlainSamplesHeader;
    for (const std::string& event : profile.events) StrAppend(out, ' ', event);
    out += '\n';
  }
  if (profile.traits.translated) StrAppend(out, kTranslatedHeader, '\n');
  std::vector<std::string> names(profile.symbols.size());
  std::ranges::transform(profile.symbols, names.begin(), Escaped, &BranchSymbol::name);
  const auto number = [&](uint64_t value, char separator, int base = 10) {
    std::array<char, 20> digits;
    out.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), value, base).ptr);
    out += separator;
  };
  const auto place = [&](CodePlace at, char first_kind) {
    const auto kind = static_cast<int>(profile.symbols[at.symbol].kind);
    StrAppend(out, static_cast<char>(first_kind + kind), ' ', names[at.symbol], ' ');
    number(at.offset, ' ', 16);
  };
  for (const BranchEdge& edge : profile.edges) {
    place(edge.from, kCodeKinds);
    place(edge.to, kCodeKinds);
    number(edge.mispredicted, ' ');
    number(edge.count, '\n');
  }
  for (const PlaceSamples& samples : profile.samples) {
    place(samples.place, kCodeKinds);
    number(samples.count, '\n');
  }
  for (const BranchEdge& access : profile.memory_accesses) {
    place(access.from, kMemoryKinds);
    place(access.to, kMemoryKinds);
    number(access.count, '\n');
  }
  return out;
}

}  // namespace fdo
