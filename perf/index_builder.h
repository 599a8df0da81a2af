// Turns the attrs, features and non-sample records of perf.data into a RecordingIndex.

#ifndef FDO_PERF_INDEX_BUILDER_H_
#define FDO_PERF_INDEX_BUILDER_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "perf/deferred_chains.h"
#include "perf/perf_records.h"
#include "perf/recording.h"

namespace fdo {

class IndexBuilder {
 public:
  IndexBuilder(RecordingIndex& index, RecordParser& parser, DeferredChains& chains)
      : index_(index), parser_(parser), chains_(&chains) {}

  // Carries on from `other` in `index`, which is a copy of that one's.
  IndexBuilder(const IndexBuilder& other, RecordingIndex& index)
      : index_(index),
        parser_(other.parser_),
        build_ids_(other.build_ids_),
        kernel_build_ids_(other.kernel_build_ids_) {}

  // Whether AddRecord has any use for this type.
  static bool Wants(uint32_t record_type);

  void AddEvent(std::string_view attr, std::string_view ids);
  void AddFeature(uint64_t feature, std::string_view body);

  // Records come in file order. `position` serves as the time if the file has none.
  void AddRecord(const Record& record, uint64_t position);

  // Sorts the changes and gives the mapped objects their build ids.
  void Finish();

  // Whether the samples are in data.N files beside this one.
  bool has_sibling_streams() const { return has_sibling_streams_; }

 private:
  ByteCursor CursorOver(std::string_view bytes) const {
    return {bytes, index_.path, parser_.order()};
  }
  void AddChange(ProcessChange change, const Record& record, uint64_t position);
  void AddMapping(const Record& record, uint64_t position);
  void AddBuildId(const Record& record);
  void AddEventNames(ByteCursor cursor);
  void AddToolRecord(const Record& record);

  RecordingIndex& index_;
  RecordParser& parser_;
  DeferredChains* chains_ = nullptr;  // A copy, which sees only some records, has none.
  std::map<std::string, std::vector<std::string>> build_ids_;  // By path.
  std::vector<std::string> kernel_build_ids_;
  TraceKind trace_kind_ = TraceKind::kNone;
  bool has_trace_data_ = false;
  bool has_sibling_streams_ = false;
};

}  // namespace fdo

#endif  // FDO_PERF_INDEX_BUILDER_H_
