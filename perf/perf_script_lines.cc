#include "perf/perf_script_lines.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/line_reader.h"
#include "base/text.h"
#include "perf/perf_script_words.h"

namespace fdo {
namespace {

using Kind = ScriptLine::Kind;
constexpr size_t kNone = std::string_view::npos;

// perf pads an address to this width, which tells it from a number or a name such as "add".
constexpr size_t kAddressWidth = 16;

constexpr uint8_t kNoDigit = 16;
constexpr std::array<uint8_t, 256> kHexDigits = [] {
  std::array<uint8_t, 256> digits{};
  digits.fill(kNoDigit);
  for (uint8_t i = 0; i < 10; ++i) digits['0' + i] = i;
  for (uint8_t i = 0; i < 6; ++i) digits['a' + i] = digits['A' + i] = 10 + i;
  return digits;
}();

bool IsSpace(char c) { return static_cast<unsigned char>(c) <= ' '; }

size_t SkipSpaces(std::string_view text, size_t at) {
  while (at < text.size() && IsSpace(text[at])) ++at;
  return at;
}

bool ReadHex(std::string_view text, size_t& at, uint64_t& value) {
  size_t end = at;
  if (text.size() - end > 2 && text[end] == '0' && (text[end + 1] | 0x20) == 'x') end += 2;
  const size_t first = end;
  uint64_t sum = 0;
  for (; end < text.size(); ++end) {
    const uint8_t digit = kHexDigits[static_cast<unsigned char>(text[end])];
    if (digit == kNoDigit) break;
    sum = sum << 4 | digit;
  }
  value = sum;
  at = end;
  return end - first - 1 < 16;
}

// With the dso column, each end of a branch is followed by "(FILE)".
bool ReadBranchEnd(std::string_view text, size_t& at, uint64_t& value) {
  if (!ReadHex(text, at, value)) return false;
  if (at == text.size() || text[at] != '(') return true;
  at = text.find(")/", at);
  return at++ != kNone;
}

bool StartsWithBranch(std::string_view text) {
  size_t at = 0;
  uint64_t from = 0;
  return ReadBranchEnd(text, at, from) &&
         (text.substr(at).starts_with("/0x") || text.substr(at).starts_with("/0X"));
}

// The path in the parentheses that end `text`. It may hold "(deleted)".
std::string_view FileColumn(std::string_view text) {
  text = Trim(text);
  if (!text.ends_with(')')) return {};
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    depth += text[at] == ')' ? 1 : text[at] == '(' ? -1 : 0;
    if (depth > 0) continue;
    return at == 0 || IsSpace(text[at - 1]) ? text.substr(at + 1, text.size() - at - 2) : "";
  }
  return {};
}

std::optional<uint32_t> ParseTask(std::string_view word) {
  if (word == "-1") return kKernelPid;
  const std::optional<uint64_t> number = ParseDecimal(word);
  return number && *number < kUnknownPid ? std::optional<uint32_t>(*number) : std::nullopt;
}

// "PID", or "PID/TID".
std::optional<uint32_t> ParseTaskColumn(std::string_view word) {
  const size_t slash = word.find('/');
  if (slash != kNone && !ParseTask(word.substr(slash + 1))) return std::nullopt;
  return ParseTask(word.substr(0, slash));
}

bool IsCpu(std::string_view word) {
  return word.starts_with('[') && word.ends_with(']') && ParseTask(word.substr(1, word.size() - 2));
}

bool IsTime(std::string_view word) {
  const size_t dot = word.find('.');
  return word.ends_with(':') && dot != kNone && ParseDecimal(word.substr(0, dot)) &&
         ParseDecimal(word.substr(dot + 1, word.size() - dot - 2));
}

// Sorts the words of a line into columns, from left to right.
class ColumnParser {
 public:
  ScriptLine Parse(std::string_view text) && {
    std::string_view rest = text;
    while (true) {
      const size_t before = rest.size();
      const std::string_view word = TakeWord(rest);
      if (word.empty()) break;
      const std::string_view from_word(word.data(), word.size() + rest.size());
      if (word.starts_with("PERF_RECORD_")) return {Kind::kRecord, {}, {}, from_word};
      if (StartsWithBranch(from_word)) {
        line_.rest = from_word;
        break;
      }
      if (ip_end_ == nullptr) AddWord(word, before - rest.size() >= kAddressWidth);
    }
    Finish(text.substr(0, text.size() - line_.rest.size()));
    return line_;
  }

 private:
  void AddWord(std::string_view word, bool padded) {
    const std::string_view previous = std::exchange(previous_, word);
    const bool follows_event = std::exchange(after_event_, false);
    ++words_;
    if (IsCpu(word) || IsTime(word)) {
      if (!has_anchor_) line_.columns.task = ParseTaskColumn(previous).value_or(kUnknownPid);
      has_anchor_ = true;
    } else if (word.ends_with(':') && word.find_first_not_of("0123456789.:") != kNone) {
      line_.columns.event = word.substr(0, word.size() - 1);
      if (has_anchor_) line_.columns.period = ParseDecimal(previous).value_or(1);
      after_event_ = true;
    } else if (ParseHex(word) && (follows_event || (padded && !MayBeCommand(word)))) {
      SetIp(word);
    } else if (!has_anchor_ && line_.columns.task == kUnknownPid) {
      line_.columns.task = ParseTaskColumn(word).value_or(kUnknownPid);
    }
  }

  // The command, such as "dd" or "cc1", is padded like an address.
  bool MayBeCommand(std::string_view word) const { return words_ == 1 && word.size() < 4; }

  void SetIp(std::string_view word) {
    line_.address.value = *ParseHex(word);
    ip_end_ = word.data() + word.size();
  }

  void Finish(std::string_view columns) {
    const bool has_branches = !line_.rest.empty();
    // Text that people or scripts wrote has no padding.
    if (ip_end_ == nullptr && ParseHex(previous_) && (has_branches || words_ == 1)) {
      SetIp(previous_);
      if (ParseTask(previous_) == line_.columns.task) line_.columns.task = kUnknownPid;
    }
    const bool has_ip = ip_end_ != nullptr;
    if (has_ip) line_.address.file = FileColumn(columns.substr(ip_end_ - columns.data()));
    if (has_branches) {
      line_.kind = words_ == 0 ? Kind::kBranches : Kind::kSample;
    } else if (has_ip) {
      line_.kind = words_ == 1 ? Kind::kAddress : Kind::kSample;
    } else if (has_anchor_ || after_event_ || (words_ <= 3 && ParseTaskColumn(previous_))) {
      line_.kind = Kind::kHeader;
    }
  }

  ScriptLine line_;
  std::string_view previous_;
  size_t words_ = 0;  // Up to the IP.
  const char* ip_end_ = nullptr;
  bool has_anchor_ = false;  // The CPU or the time, which follow the task.
  bool after_event_ = false;
};

// A repeat count starts its line. A lone pid is padded to five digits and followed by a space.
std::optional<ScriptLine> ParseLoneNumber(std::string_view line) {
  const std::string_view word = Trim(line);
  const std::optional<uint64_t> number = ParseDecimal(word);
  if (!number) return std::nullopt;
  const size_t end = word.data() + word.size() - line.data();
  const std::string_view after = line.substr(end);
  if (end >= 5 && end <= 7 && (after == " " || after == " \r")) {
    return ScriptLine{Kind::kHeader, {.task = static_cast<uint32_t>(*number)}, {}, {}};
  }
  if (end != word.size()) return std::nullopt;
  return ScriptLine{Kind::kRepeats, {}, {*number, {}}, {}};
}

// Removes the text up to and with `end`, and returns what came before `end`.
std::string_view TakeUntil(std::string_view& text, std::string_view end) {
  const size_t at = text.find(end);
  const std::string_view taken = at == kNone ? "" : text.substr(0, at);
  text.remove_prefix(at == kNone ? text.size() : at + end.size());
  return Trim(taken);
}

bool TakeTasks(std::string_view& text, std::string_view between, std::string_view end,
               ScriptRecord& record) {
  const std::optional<uint32_t> pid = ParseTask(TakeUntil(text, between));
  const std::optional<uint32_t> thread = ParseTask(TakeUntil(text, end));
  record.pid = pid.value_or(kUnknownPid);
  record.thread = thread.value_or(kUnknownPid);
  return pid && thread;
}

// " PID/TID: [START(LENGTH) @ OFFSET IDENTITY]: PROTECTION PATH"
std::optional<ScriptRecord> ParseMapping(std::string_view text) {
  ScriptRecord record;
  if (!TakeTasks(text, "/", ":", record)) return std::nullopt;
  TakeUntil(text, "[");
  const std::optional<uint64_t> start = ParseHex(TakeUntil(text, "("));
  const std::optional<uint64_t> length = ParseHex(TakeUntil(text, ")"));
  TakeUntil(text, "@");
  std::string_view identity = TakeUntil(text, "]:");
  const std::optional<uint64_t> offset = ParseHex(TakeWord(identity));
  const std::string_view protection = TakeWord(text);
  if (!start || !length || !offset || protection.empty()) return std::nullopt;
  if (protection.find('x') == kNone) return record;
  record.change = {.pid = record.pid, .start = *start, .length = *length, .offset = *offset};
  record.object.path = Trim(text);
  record.object.in_kernel = record.pid == kKernelPid;
  TakeUntil(identity, "<");
  std::string id(TakeUntil(identity, ">"));
  for (char& digit : id) digit = static_cast<char>(std::tolower(static_cast<unsigned char>(digit)));
  if (id.find_first_not_of('0') != kNone) record.object.build_ids = {id};
  return record;
}

// "(PID:TID):(PARENT_PID:PARENT_TID)"
std::optional<ScriptRecord> ParseFork(std::string_view text) {
  ScriptRecord record;
  ScriptRecord parent;
  TakeUntil(text, "(");
  if (!TakeTasks(text, ":", "):(", record) || !TakeTasks(text, ":", ")", parent)) {
    return std::nullopt;
  }
  if (record.pid != parent.pid) {
    record.change = {
        .kind = ProcessChange::Kind::kFork, .pid = record.pid, .parent_pid = parent.pid};
  }
  return record;
}

// ": NAME:PID/TID", or " exec: NAME:PID/TID".
std::optional<ScriptRecord> ParseCommand(std::string_view text) {
  ScriptRecord record;
  std::string_view tasks = text.substr(text.rfind(':') + 1);
  const std::optional<uint32_t> pid = ParseTask(TakeUntil(tasks, "/"));
  const std::optional<uint32_t> thread = ParseTask(Trim(tasks));
  if (!pid || !thread) return std::nullopt;
  record.pid = *pid;
  record.thread = *thread;
  if (Trim(text).starts_with("exec:")) {
    record.change = {.kind = ProcessChange::Kind::kExec, .pid = *pid};
  }
  return record;
}

bool ReadBranch(std::string_view text, size_t& at, RawBranch& branch) {
  if (!ReadBranchEnd(text, at, branch.from) || at == text.size() || text[at] != '/') return false;
  ++at;
  if (!ReadBranchEnd(text, at, branch.to)) return false;
  branch.flags = 0;
  if (at < text.size() && !IsSpace(text[at])) {
    if (text[at] != '/') return false;
    const size_t begin = at;
    while (at < text.size() && !IsSpace(text[at])) ++at;
    const std::string_view flags = text.substr(begin, at - begin);
    if (flags.starts_with("/M")) branch.flags = RawBranch::kMispredicted;
    if (flags.ends_with("/SPEC_WRONG_PATH")) {
      branch.flags |= RawBranch::kWrongPath << RawBranch::kSpeculationShift;
    }
  }
  at = SkipSpaces(text, at);
  return true;
}

}  // namespace

ScriptLine ParseScriptLine(std::string_view line) {
  line = WithoutByteOrderMark(line);
  const size_t indent = SkipSpaces(line, 0);
  const std::string_view text = line.substr(indent);
  if (text.empty()) return {.kind = Kind::kBlank};
  if (text[0] == '#' || text[0] == ';' || text.starts_with("//")) return {.kind = Kind::kComment};
  if (StartsWithBranch(text)) return {Kind::kBranches, {}, {}, text};
  if (line.substr(0, indent).find('\t') != kNone) {
    size_t end = 0;
    uint64_t address = 0;
    if (ReadHex(text, end, address) && (end == text.size() || IsSpace(text[end])) &&
        text.find("/0x", end) == kNone) {
      return {Kind::kFrame, {}, {address, FileColumn(text.substr(end))}, {}};
    }
  }
  if (const std::optional<ScriptLine> number = ParseLoneNumber(line)) return *number;
  return ColumnParser().Parse(line);
}

std::optional<RawBranch> TakeScriptBranch(std::string_view& text) {
  size_t at = 0;
  RawBranch branch{};
  if (!ReadBranch(text, at, branch)) return std::nullopt;
  text.remove_prefix(at);
  return branch;
}

bool ParseScriptBranches(std::string_view text, std::vector<RawBranch>& out) {
  out.clear();
  text = ReadPlainBranches(text, out);
  while (const std::optional<RawBranch> branch = TakeScriptBranch(text)) out.push_back(*branch);
  // Other columns may follow the branches.
  return !text.starts_with('0');
}

std::optional<ScriptRecord> ParseScriptRecord(std::string_view text) {
  const std::string_view name = text.substr(0, text.find_first_of(" \t(:"));
  text.remove_prefix(name.size());
  if (name == "PERF_RECORD_MMAP" || name == "PERF_RECORD_MMAP2") return ParseMapping(text);
  if (name == "PERF_RECORD_FORK") return ParseFork(text);
  if (name == "PERF_RECORD_COMM") return ParseCommand(text);
  ScriptRecord record;
  if (name == "PERF_RECORD_LOST" && TakeWord(text) == "lost") {
    record.lost = ParseDecimal(TakeWord(text)).value_or(0);
  }
  return record;
}

}  // namespace fdo
