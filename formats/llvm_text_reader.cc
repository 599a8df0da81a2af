#include "formats/llvm_text_reader.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/line_reader.h"
#include "model/function_cursor.h"
#include "model/rename.h"
#include "model/summary.h"

namespace fdo {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool IsBlank(char c) { return c == ' ' || c == '\t'; }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }

size_t SkipBlanks(std::string_view& text) {
  size_t blanks = 0;
  while (blanks < text.size() && IsBlank(text[blanks])) ++blanks;
  text.remove_prefix(blanks);
  return blanks;
}

bool TakeChar(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

template <class Number>
bool TakeNumber(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return false;
  text.remove_prefix(end - text.data());
  return true;
}

// A number that ends at a blank or at the end of the line.
bool TakeCount(std::string_view& text, Count& count) {
  std::string_view rest = text;
  if (!TakeNumber(rest, count) || (SkipBlanks(rest) == 0 && !rest.empty())) return false;
  text = rest;
  return true;
}

// Removes ":NUMBER" from the end. Names may hold colons themselves.
bool TakeLastCount(std::string_view& text, Count& count) {
  const size_t colon = text.rfind(':');
  if (colon == kNowhere || colon == 0) return false;
  std::string_view digits = text.substr(colon + 1);
  text = text.substr(0, colon);
  return TakeNumber(digits, count) && digits.empty();
}

bool TakeLocation(std::string_view& text, Location& location) {
  return TakeNumber(text, location.offset) &&
         (!TakeChar(text, '.') || TakeNumber(text, location.discriminator));
}

struct OpenFunction {
  FunctionCursor cursor;
  Count unexplained;  // Its total less its records so far, modulo 2^64.
};

class TextReader {
 public:
  TextReader(std::string_view bytes, const std::string& path, Count weight, SourceProfile& into)
      : lines_(bytes, path), weight_(weight), into_(into) {
    if (const size_t nul = bytes.find('\0'); nul != kNowhere) {
      Fail(path, ": the text has a NUL at byte ", nul,
           "; the file is cut off or damaged, so copy or make it again");
    }
  }

  LlvmFileInfo Read() {
    const char* end_of_last_line = nullptr;
    while (const std::optional<std::string_view> line = lines_.Next()) {
      line_ = *line;
      std::string_view text = line_;
      const size_t depth = SkipBlanks(text);
      depth == 0 ? ReadHeader(text) : ReadRecord(text, depth);
      end_of_last_line = line_.data() + line_.size();
    }
    if (end_of_last_line == lines_.rest().data()) CheckLastLineIsWhole();
    CloseDownTo(0);
    info_.traits.md5_names = functions_ > 0 && only_hashes_;
    return info_;
  }

 private:
  void ReadHeader(std::string_view text) {
    Count total = 0;
    Count head = 0;
    if (!TakeLastCount(text, head) || !TakeLastCount(text, total)) Expected("NAME:TOTAL:HEAD");
    const bool has_context = text.starts_with('[');
    if (functions_++ > 0 && has_context != info_.traits.context_sensitive) {
      lines_.FailHere(
          "functions with and without a [calling context] are mixed; keep each kind in its own "
          "file");
    }
    info_.traits.context_sensitive = has_context;
    context_.callers.clear();
    context_.function = Noted(has_context ? ReadCallers(text) : text);
    CloseDownTo(0);
    FunctionProfile& function = into_.functions[context_];
    Add(function.total, total);
    Add(function.head, head);
    open_.push_back({FunctionCursor(function), total});
    line_can_be_confirmed_ = false;
  }

  // Returns the name of the function that they lead to.
  std::string_view ReadCallers(std::string_view text) {
    constexpr std::string_view kShape = "[CALLER:LOCATION @ NAME]:TOTAL:HEAD";
    if (!text.ends_with(']')) Expected(kShape);
    text = text.substr(1, text.size() - 2);
    for (size_t end = 0; (end = text.find(" @ ")) != kNowhere; text.remove_prefix(end + 3)) {
      const size_t colon = text.rfind(':', end);
      if (colon == kNowhere || colon == 0) Expected(kShape);
      std::string_view site = text.substr(colon + 1, end - colon - 1);
      Location location;
      if (!TakeLocation(site, location) || !site.empty()) Expected(kShape);
      CheckOffset(location);
      context_.callers.push_back({Noted(text.substr(0, colon)), location});
    }
    if (text.empty()) Expected(kShape);
    return text;
  }

  void ReadRecord(std::string_view text, size_t depth) {
    if (open_.empty()) Expected("NAME:TOTAL:HEAD, not indented");
    // Too deep an indentation can mean only one thing until an inlinee comes.
    if (depth > open_.size() && open_.size() > 1) FailIndentation();
    CloseDownTo(depth);
    line_can_be_confirmed_ = false;
    if (text.starts_with('!')) return ReadMetadata(text);

    Location location;
    if (!TakeLocation(text, location) || !TakeChar(text, ':')) ExpectedRecord();
    CheckOffset(location);
    SkipBlanks(text);
    Count count = 0;
    if (TakeCount(text, count)) {
      LocationCounts& counts = open_.back().cursor.At(location);
      Add(counts.count, count);
      open_.back().unexplained -= count;
      Count calls = text.empty() ? count : 0;
      CallTargetFiller targets(counts.call_targets);
      while (!text.empty()) AddTo(calls, ReadCallTarget(text, targets));
      targets.Finish();
      // One more digit would take the calls far above the count.
      line_can_be_confirmed_ = calls >= count - count / 2;
    } else if (text.starts_with("vtables ")) {
      info_.had_vtables = true;
    } else {
      if (!TakeLastCount(text, count)) ExpectedRecord();
      if (depth > open_.size()) FailIndentation();
      OpenInlinee(location, text, count);
    }
  }

  void CloseDownTo(size_t depth) {
    for (; open_.size() > depth; open_.pop_back()) open_.back().cursor.Finish();
  }

  void CheckOffset(Location location) const {
    if (location.offset <= 0xffff) return;
    lines_.FailHere("the line offset ", location.offset, " is above 65535; write it modulo 65536");
  }

  // The name runs up to the first colon that a whole number follows, as it may hold blanks too.
  Count ReadCallTarget(std::string_view& text, CallTargetFiller& targets) {
    for (size_t colon = text.find(':', 1); colon != kNowhere; colon = text.find(':', colon + 1)) {
      std::string_view rest = text.substr(colon + 1);
      if (Count count = 0; TakeCount(rest, count)) {
        Add(targets[Noted(text.substr(0, colon))], count);
        text = rest;
        return count;
      }
    }
    ExpectedRecord();
  }

  void OpenInlinee(Location location, std::string_view name, Count total) {
    if (open_.size() > kMaxInlineDepth) {
      lines_.FailHere("inlining is nested more than ", kMaxInlineDepth,
                      " deep; check what wrote the file");
    }
    FunctionProfile& inlinee = open_.back().cursor.InlineeSpelled(location, Noted(name));
    Add(inlinee.total, total);
    open_.back().unexplained -= total;
    open_.push_back({FunctionCursor(inlinee), total});
  }

  void ReadMetadata(std::string_view text) {
    FunctionProfile& function = open_.back().cursor.function();
    const std::string_view key = TakeWord(text);
    SkipBlanks(text);
    if (uint64_t checksum = 0; key == "!CFGChecksum:" && TakeNumber(text, checksum)) {
      if (function.checksum != 0 && function.checksum != checksum) {
        lines_.FailHere("a function comes twice with different checksums; keep each build's ",
                        "profile in its own file");
      }
      function.checksum = checksum;
      info_.traits.probe_based = true;
    } else if (uint32_t bits = 0; key == "!Attributes:" && TakeNumber(text, bits)) {
      function.attributes |= bits;
      info_.traits.pre_inlined |= (bits & kShouldBeInlined) != 0;
    } else if (key == "!Flat") {
      info_.encoding.split_layout = true;
    } else {
      Expected("!CFGChecksum: N or !Attributes: N");
    }
    if (!text.empty()) Expected("one number");
  }

  // With no newline after it, the last number may have lost digits, unless the totals confirm it.
  void CheckLastLineIsWhole() const {
    const auto adds_up = [](const OpenFunction& open) { return open.unexplained == 0; };
    if (line_can_be_confirmed_ && std::ranges::all_of(open_, adds_up)) return;
    lines_.FailHere(
        "the last line has no newline, so the file may be cut off; copy it again, or add the "
        "newline if it is whole");
  }

  std::string_view Noted(std::string_view name) {
    only_hashes_ = only_hashes_ && IsMd5Name(name);
    return name;
  }

  void Add(Count& sum, Count count) const { AddTo(sum, SaturatingMultiply(count, weight_)); }

  [[noreturn]] void Expected(std::string_view shape) const {
    lines_.FailHere("expected ", shape, ", not ", Quote(Trim(line_)),
                    "; the file is cut off or damaged, so correct the line or make the file again");
  }
  [[noreturn]] void ExpectedRecord() const {
    Expected("OFFSET: COUNT [TARGET:COUNT...] or OFFSET: INLINEE:TOTAL, with counts below 2^64");
  }
  [[noreturn]] void FailIndentation() const {
    lines_.FailHere("the line is indented too far; use one space for each level of inlining");
  }

  LineReader lines_;
  Count weight_;
  SourceProfile& into_;
  LlvmFileInfo info_;
  std::string_view line_;
  FunctionContext context_;
  std::vector<OpenFunction> open_;  // The function and the inlinees that enclose the line.
  size_t functions_ = 0;
  bool line_can_be_confirmed_ = false;
  bool only_hashes_ = true;
};

}  // namespace

bool LooksLikeLlvmText(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return false;
  std::string_view line = LineReader(bytes, "").Next().value_or("");
  for (int field = 0; field < 2; ++field) {
    const size_t colon = line.rfind(':');
    if (colon == kNowhere || colon + 1 == line.size()) return false;
    if (!std::ranges::all_of(line.substr(colon + 1), IsDigit)) return false;
    line = line.substr(0, colon);
  }
  return true;
}

LlvmFileInfo AddLlvmText(std::string_view bytes, const std::string& path, Count weight,
                         SourceProfile& into) {
  return TextReader(bytes, path, weight, into).Read();
}

}  // namespace fdo
