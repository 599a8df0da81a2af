#include "perf/perf_script_samples.h"

#include <algorithm>
#include <utility>

#include "perf/perf_script_words.h"

namespace fdo {
namespace {

using Kind = ScriptLine::Kind;

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

class SampleJoiner {
 public:
  // Where branches end a sample, perf sets two blank lines after one that has none. A single blank
  // line is then an editor's, and splits nothing.
  SampleJoiner(const ScriptVisitor& visitor, bool has_branches)
      : visitor_(visitor), blanks_between_samples_(has_branches ? 2 : 1) {}

  void Add(std::string_view text) {
    const ScriptLine line = ParseScriptLine(text);
    if (line.kind == Kind::kComment) return;
    if (line.kind == Kind::kUnknown) return visitor_.unknown(text);
    blanks_ = line.kind == Kind::kBlank ? blanks_ + 1 : 0;
    if (line.kind == Kind::kFrame || line.kind == Kind::kAddress) return AddAddress(line, text);
    if (line.kind == Kind::kBlank && blanks_ < blanks_between_samples_) return;
    if (line.kind != Kind::kBranches) Flush();
    sample_.position = text.data();
    if (line.kind == Kind::kRecord) visitor_.record(line.rest);
    if (line.kind == Kind::kRepeats) sample_.repeats = line.address.value;
    if (line.kind == Kind::kHeader || line.kind == Kind::kSample) {
      sample_.columns = line.columns;
      has_header_ = true;
    }
    if (line.kind == Kind::kSample || line.kind == Kind::kBranches) {
      sample_.ip = line.address.value;
      sample_.branches = line.rest;
      Emit();
    }
  }

  void AddPlainFrame(uint64_t address, const char* position) {
    blanks_ = 0;
    after_tabs_ = true;
    sample_.position = position;
    frames_.push_back({address, {}});
  }

  // Ends a sample that has no branches.
  void Flush() {
    if (frames_.empty()) return;
    if (has_header_ || after_tabs_) return Emit();
    for (const ScriptAddress& address : std::exchange(frames_, {})) {
      sample_.ip = address.value;
      Emit();
    }
  }

 private:
  void AddAddress(const ScriptLine& line, std::string_view text) {
    // perf --inline repeats a frame for each inlined call.
    if (line.address.file == "inlined") return;
    const bool after_tab = line.kind == Kind::kFrame;
    // Lone addresses can be frames only if branches or a header go with them.
    if (!after_tab && !has_header_ && blanks_between_samples_ == 1) Flush();
    if (frames_.empty()) sample_.position = text.data();
    after_tabs_ = after_tab;
    frames_.push_back(line.address);
  }

  void Emit() {
    sample_.frames = frames_;
    if (sample_.repeats > 0) visitor_.sample(sample_);
    sample_ = {.position = sample_.position};
    frames_.clear();
    has_header_ = false;
  }

  const ScriptVisitor& visitor_;
  size_t blanks_between_samples_;
  size_t blanks_ = 0;
  ScriptSample sample_;
  std::vector<ScriptAddress> frames_;
  bool has_header_ = false;
  bool after_tabs_ = false;
};

}  // namespace

ScriptText::ScriptText(std::string_view text)
    : text_(text), has_branches_(text.find("/0x") != std::string_view::npos) {}

std::vector<std::string_view> ScriptText::Chunks(size_t size) const {
  std::vector<std::string_view> chunks;
  for (std::string_view text = text_; !text.empty(); text.remove_prefix(chunks.back().size())) {
    std::string_view rest = text.substr(std::min(size, text.size()));
    TakeLine(rest);
    for (Kind previous = Kind::kUnknown; !rest.empty();) {
      const std::string_view from_line = rest;
      const Kind kind = ParseScriptLine(TakeLine(rest)).kind;
      if (kind == Kind::kBranches || kind == Kind::kSample) break;
      if (!has_branches_ && kind == Kind::kBlank && previous == Kind::kFrame) break;
      // Frames after spaces are indented further than an IP is padded.
      if (!has_branches_ && kind == Kind::kAddress && from_line.size() - rest.size() <= 19) break;
      previous = kind;
    }
    chunks.push_back(text.substr(0, text.size() - rest.size()));
  }
  return chunks;
}

void ScriptText::Visit(std::string_view chunk, const ScriptVisitor& visitor) const {
  SampleJoiner joiner(visitor, has_branches_);
  while (!chunk.empty()) {
    const char* position = chunk.data();
    // The CPU's own prefetcher stops at each page.
    __builtin_prefetch(position + std::min<size_t>(chunk.size(), 2048));
    if (const std::optional<uint64_t> frame = TakePlainFrame(chunk)) {
      joiner.AddPlainFrame(*frame, position);
    } else {
      joiner.Add(TakeLine(chunk));
    }
  }
  joiner.Flush();
}

}  // namespace fdo
