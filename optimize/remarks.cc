#include "optimize/remarks.h"

#include <algorithm>

#include "base/text.h"

namespace fdo {
namespace {

constexpr size_t kNone = std::string_view::npos;

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return Trim(line);
}

// A block starts with "<bb 2> [count: 7]:" if its count is from the profile, and has "local count"
// if that is a guess. Statements have places such as "[a.c:12:3]" or "[a.c:12:3 discrim 1]".
void ParseGccDump(std::string_view text, Remarks& remarks) {
  bool has_count = false;
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    if (line.starts_with("<bb ") || line == "}") {
      has_count = line.find("[count: ") != kNone && line.find("[count: 0]") == kNone;
    } else if (has_count && line.starts_with('[')) {
      const std::string_view place = BaseName(line.substr(1, line.find("] ") - 1));
      const std::vector<std::string_view> parts = Split(place, ':');
      if (parts.size() >= 3) remarks.insert(StrCat(parts[1], ' ', parts[0]));
    }
  }
}

// Each remark is a YAML document with one key a line.
void ParseLlvmRemarks(std::string_view text, Remarks& remarks) {
  struct {
    std::string_view name = {}, function = {}, count = {}, offset = {}, discriminator = "0";
  } remark;
  while (!text.empty()) {
    std::string_view value = TakeLine(text);
    if (value.starts_with("- ")) value.remove_prefix(2);
    const std::string_view key = TakeWord(value);
    value = Trim(value);
    if (value.size() >= 2 && value.starts_with('\'')) value = value.substr(1, value.size() - 2);
    if (key == "Name:") remark.name = value;
    if (key == "Function:") remark.function = value;
    // A probe that was copied gets a part of the original samples, which are named last.
    if (key == "NumSamples:" || key == "OriginalSamples:") remark.count = value;
    if (key == "LineOffset:" || key == "ProbeId:") remark.offset = value;
    if (key == "Discriminator:") remark.discriminator = value;
    if (key != "...") continue;
    if (remark.name == "AppliedSamples") {
      remarks.insert(StrCat(remark.offset, ' ', remark.discriminator, ' ', remark.count, ' ',
                            remark.function));
    }
    remark = {};
  }
}

}  // namespace

std::vector<std::string> RemarkFlags(const Toolchain& toolchain) {
  if (toolchain.is_gcc()) return {"-fdump-ipa-afdo-lineno"};
  if (toolchain.is_rustc()) return {"-Cremark=sample-profile-impl", "-Zremark-dir=$profiles"};
  return {"-fsave-optimization-record", "-foptimization-record-passes=sample-profile-impl"};
}

// GCC's dumps have names such as a.c.069i.afdo.
bool IsRemarkFile(std::string_view path) {
  constexpr std::string_view kDump = "i.afdo";
  if (path.ends_with(kDump) && path.size() > kDump.size()) {
    return std::isdigit(static_cast<unsigned char>(path[path.size() - kDump.size() - 1])) != 0;
  }
  return path.ends_with(".yaml") && BaseName(path).find(".opt.") != kNone;
}

void ParseRemarks(std::string_view path, std::string_view text, Remarks& remarks) {
  if (path.ends_with(".yaml")) return ParseLlvmRemarks(text, remarks);
  ParseGccDump(text, remarks);
}

}  // namespace fdo
