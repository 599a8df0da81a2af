// LLVM's text sample format. Each level of inlining is indented by one more space:
//
//   NAME:TOTAL:HEAD                       or [CALLER:LOCATION @ NAME]:TOTAL:HEAD
//    LOCATION: COUNT TARGET:COUNT...      LOCATION is OFFSET or OFFSET.DISCRIMINATOR
//    LOCATION: INLINEE:TOTAL
//     ...
//    !CFGChecksum: N
//    !Attributes: N

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/line_reader.h"
#include "formats/llvm_sample_reader.h"
#include "model/function_cursor.h"
#include "model/rename.h"
#include "model/summary.h"

namespace fdo {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

size_t SkipBlanks(std::string_view& text) {
  size_t blanks = 0;
  while (blanks < text.size() && IsSpaceOrTab(text[blanks])) ++blanks;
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

// "NAME:LOCATION" or "NAME". As in LLVM, a location that is no number is 0. Unlike there, a name
// may hold "::".
std::pair<std::string_view, Location> SplitFrame(std::string_view frame) {
  const size_t colon = frame.rfind(':');
  if (colon == kNowhere || colon == 0 || frame[colon - 1] == ':') return {frame, {}};
  std::string_view site = frame.substr(colon + 1);
  // Lines above the function's own have been written as negative offsets.
  const bool negative = TakeChar(site, '-');
  Location location;
  TakeLocation(site, location);
  if (negative) location.offset = -location.offset;
  return {frame.substr(0, colon), location};
}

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
    while (const std::optional<std::string_view> line = lines_.Next()) {
      line_ = *line;
      std::string_view text = line_;
      const size_t depth = SkipBlanks(text);
      depth == 0 ? ReadHeader(text) : ReadRecord(text, depth);
    }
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
    ++functions_;
    info_.traits.context_sensitive |= has_context;
    context_.callers.clear();
    context_.function = Noted(has_context ? ReadCallers(text) : text);
    CloseDownTo(0);
    FunctionProfile& function = into_.functions[context_];
    Add(function.total, total);
    Add(function.head, head);
    open_.emplace_back(function);
  }

  // Returns the name of the function that they lead to.
  std::string_view ReadCallers(std::string_view text) {
    constexpr std::string_view kShape = "[CALLER:LOCATION @ NAME]:TOTAL:HEAD";
    if (!text.ends_with(']')) Expected(kShape);
    text = text.substr(1, text.size() - 2);
    for (size_t end = 0; (end = text.find(" @ ")) != kNowhere; text.remove_prefix(end + 3)) {
      const auto [caller, location] = SplitFrame(text.substr(0, end));
      if (caller.empty()) Expected(kShape);
      context_.callers.push_back({Noted(caller), location});
    }
    if (text.empty()) Expected(kShape);
    return SplitFrame(text).first;
  }

  void ReadRecord(std::string_view text, size_t depth) {
    if (open_.empty()) Expected("NAME:TOTAL:HEAD, not indented");
    // As in LLVM, a line that is indented further than needed is the innermost inlinee's.
    CloseDownTo(depth);
    if (text.starts_with('!')) return ReadMetadata(text);

    Location location;
    if (!TakeLocation(text, location) || !TakeChar(text, ':')) ExpectedRecord();
    CheckOffset(location);
    SkipBlanks(text);
    Count count = 0;
    if (TakeCount(text, count)) {
      LocationCounts& counts = open_.back().At(location);
      Add(counts.count, count);
      CallTargetFiller targets(counts.call_targets);
      while (!text.empty()) ReadCallTarget(text, targets);
      targets.Finish();
    } else if (text.starts_with("vtables ")) {
      info_.had_vtables = true;
    } else {
      if (!TakeLastCount(text, count)) ExpectedRecord();
      // A count that runs into a header, as when a file with no last newline is joined to another.
      if (IsDigit(text[0]) && text.find(':') != kNowhere) ExpectedRecord();
      OpenInlinee(location, text, count);
    }
  }

  void CloseDownTo(size_t depth) {
    for (; open_.size() > depth; open_.pop_back()) open_.back().Finish();
  }

  void CheckOffset(Location location) const {
    if (location.offset <= 0xffff) return;
    lines_.FailHere("the line offset ", location.offset, " is above 65535; write it modulo 65536");
  }

  // The name runs up to the first colon that a whole number follows, as it may hold blanks too.
  void ReadCallTarget(std::string_view& text, CallTargetFiller& targets) {
    for (size_t colon = text.find(':', 1); colon != kNowhere; colon = text.find(':', colon + 1)) {
      std::string_view rest = text.substr(colon + 1);
      if (Count count = 0; TakeCount(rest, count)) {
        Add(targets[Noted(text.substr(0, colon))], count);
        text = rest;
        return;
      }
    }
    ExpectedRecord();
  }

  void OpenInlinee(Location location, std::string_view name, Count total) {
    if (open_.size() > kMaxInlineDepth) {
      lines_.FailHere("inlining is nested more than ", kMaxInlineDepth,
                      " deep; check what wrote the file");
    }
    FunctionProfile& inlinee = open_.back().InlineeSpelled(location, Noted(name));
    Add(inlinee.total, total);
    open_.emplace_back(inlinee);
  }

  void ReadMetadata(std::string_view text) {
    FunctionProfile& function = open_.back().function();
    const std::string_view key = text.substr(0, std::min(text.find(':'), text.size() - 1) + 1);
    text.remove_prefix(key.size());
    SkipBlanks(text);
    if (uint64_t checksum = 0; key == "!CFGChecksum:" && TakeNumber(text, checksum)) {
      if (function.checksum != 0 && function.checksum != checksum) {
        lines_.FailHere("a function comes twice with different checksums; keep each build's ",
                        "profile in its own file");
      }
      function.checksum = checksum;
      info_.traits.probe_based |= checksum != 0;
    } else if (uint32_t bits = 0; key == "!Attributes:" && TakeNumber(text, bits)) {
      function.attributes |= bits;
      info_.traits.pre_inlined |= (bits & kShouldBeInlined) != 0;
    } else if (key.starts_with("!Flat")) {
      info_.encoding.split_layout = true;
    } else {
      Expected("!CFGChecksum: N or !Attributes: N");
    }
    if (!text.empty()) Expected("one number");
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

  LineReader lines_;
  Count weight_;
  SourceProfile& into_;
  LlvmFileInfo info_;
  std::string_view line_;
  FunctionContext context_;
  std::vector<FunctionCursor> open_;  // The function and the inlinees that enclose the line.
  size_t functions_ = 0;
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
