// The container of perf.data: its header, attrs and feature sections.

#ifndef FDO_PERF_PERF_HEADER_H_
#define FDO_PERF_PERF_HEADER_H_

#include <bit>
#include <string_view>

#include "perf/index_builder.h"

namespace fdo {

bool LooksLikePerfData(std::string_view bytes);

std::endian PerfByteOrder(std::string_view bytes);

struct PerfContainer {
  enum class State : uint8_t {
    kWhole,
    kPipe,        // Has no stated size.
    kUnfinished,  // perf was killed before it wrote the size and the features.
    kCutOff,
  };

  std::string_view records;
  State state = State::kWhole;
};

// Gives `builder` the events and features, and finds the records.
PerfContainer ReadPerfHeader(std::string_view bytes, const std::string& path,
                             IndexBuilder& builder);

// A pipe describes its events in records.
void AddAttrRecord(const Record& record, const std::string& path, std::endian order,
                   IndexBuilder& builder);

}  // namespace fdo

#endif  // FDO_PERF_PERF_HEADER_H_
