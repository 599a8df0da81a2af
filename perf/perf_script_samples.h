// Joins the lines of perf script text into samples, and cuts the text between samples.

#ifndef FDO_PERF_PERF_SCRIPT_SAMPLES_H_
#define FDO_PERF_PERF_SCRIPT_SAMPLES_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "perf/perf_script_lines.h"

namespace fdo {

// The views last until the visitor returns.
struct ScriptSample {
  const char* position = nullptr;  // Of one of its lines.
  ScriptColumns columns;
  uint64_t repeats = 1;
  uint64_t ip = 0;                        // 0 if it has frames instead.
  std::span<const ScriptAddress> frames;  // Leaf first.
  std::string_view branches;              // Not parsed yet.
};

struct ScriptVisitor {
  std::function<void(const ScriptSample& sample)> sample;
  std::function<void(std::string_view record)> record = [](std::string_view) {};
  std::function<void(std::string_view line)> unknown = [](std::string_view) {};
};

class ScriptText {
 public:
  explicit ScriptText(std::string_view text);

  // Pieces of about `size` bytes that split no sample.
  std::vector<std::string_view> Chunks(size_t size) const;

  void Visit(std::string_view chunk, const ScriptVisitor& visitor) const;

 private:
  std::string_view text_;
  bool has_branches_;
};

}  // namespace fdo

#endif  // FDO_PERF_PERF_SCRIPT_SAMPLES_H_
