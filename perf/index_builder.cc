#include "perf/index_builder.h"

#include <algorithm>

#include "base/count.h"
#include "base/error.h"
#include "perf/object_names.h"

namespace fdo {
namespace {

// Bits of a record's `misc`, whose meaning depends on its type.
constexpr uint16_t kMappingsIncomplete = 1 << 12;
constexpr uint16_t kMapsData = 1 << 13;
constexpr uint16_t kCommIsExec = 1 << 13;
constexpr uint16_t kForkIsMadeUp = 1 << 13;
constexpr uint16_t kMappingHasBuildId = 1 << 14;
constexpr uint16_t kBuildIdHasSize = 1 << 15;

constexpr uint32_t kProtectionExecute = 4;
constexpr uint32_t kMapHugeTlb = 0x40000;
constexpr size_t kMaxBuildIdSize = 20;
constexpr uint64_t kUpdateName = 2;

enum Feature : uint8_t { kListOfBuildIds = 2, kMachineName = 6, kEventNames = 12, kDirectory = 24 };

TraceKind TraceKindOf(uint32_t number) {
  switch (number) {
    case 1:
      return TraceKind::kIntelPt;
    case 3:
      return TraceKind::kCoreSight;
    case 4:
      return TraceKind::kArmSpe;
    default:
      return TraceKind::kOther;
  }
}

void AddDistinctId(std::vector<std::string>& ids, std::string_view bytes) {
  const std::string id = HexBytes(bytes);
  if (id.find_first_not_of('0') == std::string::npos) return;
  if (std::ranges::find(ids, id) == ids.end()) ids.push_back(id);
}

}  // namespace

bool IndexBuilder::Wants(uint32_t record_type) {
  switch (record_type) {
    case Record::kMmap:
    case Record::kMmap2:
    case Record::kComm:
    case Record::kFork:
    case Record::kLost:
    case Record::kLostSamples:
    case Record::kDeferredChain:
    case Record::kBuildId:
    case Record::kTraceInfo:
    case Record::kTraceData:
    case Record::kEventUpdate:
    case Record::kFeature:
      return true;
    default:
      return false;
  }
}

void IndexBuilder::AddEvent(std::string_view attr, std::string_view ids) {
  index_.events.push_back(parser_.AddEvent(attr, ids, index_.path));
  index_.timed = parser_.timed();
}

void IndexBuilder::AddFeature(uint64_t feature, std::string_view body) {
  if (body.empty()) return;
  ByteCursor cursor = CursorOver(body);
  if (feature == kMachineName) index_.architecture = cursor.PaddedString(cursor.U32());
  if (feature == kEventNames) AddEventNames(cursor);
  if (feature == kDirectory) has_sibling_streams_ = cursor.U64() != 0;
  if (feature != kListOfBuildIds) return;
  while (const std::optional<Record> record = ParseRecord(body, parser_.order())) {
    AddBuildId(*record);
    body.remove_prefix(record->size);
  }
}

void IndexBuilder::AddEventNames(ByteCursor cursor) {
  const uint32_t count = cursor.U32();
  const uint32_t attr_size = cursor.U32();
  for (uint32_t i = 0; i < count; ++i) {
    cursor.Skip(attr_size);
    const uint32_t id_count = cursor.U32();
    const std::string_view name = cursor.PaddedString(cursor.U32());
    const std::string_view ids = cursor.Items(id_count, 8);
    const uint32_t event = ids.empty() ? i : parser_.EventWithId(CursorOver(ids).U64());
    if (event < index_.events.size() && !name.empty()) index_.events[event].name = name;
  }
}

void IndexBuilder::AddBuildId(const Record& record) {
  if (record.in_guest()) return;
  ByteCursor cursor = CursorOver(record.body);
  cursor.Skip(4);
  const std::string_view field = cursor.Bytes(24);
  const std::string path(cursor.PaddedString(cursor.remaining()));
  const size_t size = (record.misc & kBuildIdHasSize) != 0
                          ? static_cast<uint8_t>(field[kMaxBuildIdSize])
                          : kMaxBuildIdSize;
  const std::string_view id = field.substr(0, std::min(size, kMaxBuildIdSize));
  // The kernel's id may be filed under the path of the vmlinux that perf found.
  const bool is_kernel =
      IsKernelImage(path) || (record.in_kernel() && !IsModuleFile(path) && !path.starts_with('['));
  AddDistinctId(is_kernel ? kernel_build_ids_ : build_ids_[path], id);
}

void IndexBuilder::AddChange(ProcessChange change, const Record& record, uint64_t position) {
  change.time = index_.timed ? parser_.TimeOf(record) : position;
  index_.changes.push_back(change);
}

void IndexBuilder::AddMapping(const Record& record, uint64_t position) {
  if ((record.misc & kMappingsIncomplete) != 0) {
    const std::string defect =
        "perf gave up listing a running process's mappings, so samples may be lost; record again "
        "with a higher --proc-map-timeout";
    if (std::ranges::count(index_.defects, defect) == 0) index_.defects.push_back(defect);
  }
  if ((record.misc & kMapsData) != 0 || record.in_guest()) return;
  ByteCursor cursor = CursorOver(record.body);
  ProcessChange change;
  MappedObject object;
  change.pid = cursor.U32();
  cursor.Skip(4);
  change.start = cursor.U64();
  change.length = cursor.U64();
  change.offset = cursor.U64();
  if (record.type == Record::kMmap2) {
    ByteCursor identity = CursorOver(cursor.Bytes(24));
    if ((record.misc & kMappingHasBuildId) != 0) {
      const size_t size = identity.U8();
      identity.Skip(3);
      AddDistinctId(object.build_ids, identity.Bytes(std::min(size, kMaxBuildIdSize)));
    } else {
      identity.Skip(8);
      object.inode = identity.U64();
      object.inode_generation = identity.U64();
    }
    const uint32_t protection = cursor.U32();
    if (protection != 0 && (protection & kProtectionExecute) == 0) return;
    object.huge_pages = (cursor.U32() & kMapHugeTlb) != 0;
  }
  object.path = cursor.PaddedString(cursor.remaining());
  object.in_kernel = record.in_kernel() || change.pid == kKernelPid;
  if (object.in_kernel) change.pid = kKernelPid;
  change.object = index_.Intern(std::move(object));
  AddChange(change, record, position);
}

void IndexBuilder::AddRecord(const Record& record, uint64_t position) {
  ByteCursor cursor = CursorOver(record.body);
  switch (record.type) {
    case Record::kMmap:
    case Record::kMmap2:
      AddMapping(record, position);
      break;
    case Record::kComm:
      if ((record.misc & kCommIsExec) == 0) break;
      AddChange({.kind = ProcessChange::Kind::kExec, .pid = cursor.U32()}, record, position);
      break;
    case Record::kFork: {
      const ProcessChange fork{
          .kind = ProcessChange::Kind::kFork, .pid = cursor.U32(), .parent_pid = cursor.U32()};
      const bool is_thread = fork.pid == fork.parent_pid;
      if (!is_thread && (record.misc & kForkIsMadeUp) == 0) AddChange(fork, record, position);
      break;
    }
    case Record::kLost:
      cursor.Skip(8);
      AddTo(index_.lost_records, cursor.U64());
      break;
    case Record::kLostSamples:
      AddTo(index_.lost_samples, cursor.U64());
      break;
    case Record::kDeferredChain:
      if (chains_ != nullptr) chains_->Add(cursor);
      break;
    default:
      AddToolRecord(record);
  }
}

void IndexBuilder::AddToolRecord(const Record& record) {
  ByteCursor cursor = CursorOver(record.body);
  if (record.type == Record::kBuildId) AddBuildId(record);
  if (record.type == Record::kTraceInfo) trace_kind_ = TraceKindOf(cursor.U32());
  if (record.type == Record::kTraceData) has_trace_data_ = true;
  if (record.type == Record::kFeature) {
    const uint64_t feature = cursor.U64();
    AddFeature(feature, cursor.Bytes(cursor.remaining()));
  }
  if (record.type == Record::kEventUpdate && cursor.U64() == kUpdateName) {
    const uint32_t event = parser_.EventWithId(cursor.U64());
    if (event < index_.events.size())
      index_.events[event].name = cursor.PaddedString(cursor.remaining());
  }
}

void IndexBuilder::Finish() {
  if (chains_ != nullptr) chains_->Freeze();
  if (chains_ != nullptr && chains_->empty() &&
      std::ranges::any_of(index_.events, [](const RecordedEvent& event) {
        return event.defers_call_chains && !event.excludes_user && event.samples > 0;
      })) {
    index_.defects.emplace_back(
        "its call chains were deferred, but none of them came, so user code has no calling "
        "contexts; record without 'defer'");
  }
  std::ranges::stable_sort(index_.changes, {}, &ProcessChange::time);
  for (MappedObject& object : index_.objects) {
    if (!object.build_ids.empty()) continue;
    auto listed = build_ids_.find(object.path);
    if (listed == build_ids_.end())
      listed = build_ids_.find(std::string(WithoutDeletedMark(object.path)));
    if (listed != build_ids_.end()) object.build_ids = listed->second;
    if (IsKernelImage(object.path)) object.build_ids = kernel_build_ids_;
  }
  // perf inject may leave the trace's description behind, but never the trace.
  if (has_trace_data_ || index_.samples == 0) index_.undecoded_trace = trace_kind_;
  if (has_trace_data_ && trace_kind_ == TraceKind::kNone)
    index_.undecoded_trace = TraceKind::kOther;
}

}  // namespace fdo
