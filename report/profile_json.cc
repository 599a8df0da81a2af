#include "model/walk.h"
#include "report/json_text.h"
#include "report/profile_report.h"
#include "report/table.h"

namespace fdo {
namespace {

// LLVM's streams cannot pass an exception on, so this one keeps it for Finish.
class SinkStream : public llvm::raw_ostream {
 public:
  explicit SinkStream(const ReportSink& sink) : sink_(sink) { SetBufferSize(1 << 16); }
  ~SinkStream() override { flush(); }

  void Finish() {
    flush();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void write_impl(const char* text, size_t size) override {
    position_ += size;
    try {
      if (!failure_) sink_({text, size});
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  uint64_t current_pos() const override { return position_; }

  const ReportSink& sink_;
  uint64_t position_ = 0;
  std::exception_ptr failure_;
};

class JsonReport {
 public:
  JsonReport(const ProfileReport& report, size_t top, llvm::json::OStream& json)
      : report_(report), view_(report.view), top_(top), json_(json) {}

  void Write() {
    json_.attribute("path", JsonText(view_.path));
    json_.attribute("format", view_.format);
    json_.attribute("keyed_by", JsonText(Describe(view_.keys)));
    json_.attribute("flags", llvm::json::Array(FlagNames(view_.profile.traits)));
    const std::vector<Stored> stored = StoredFunctions();
    json_.attributeObject("summary", [&] { WriteSummary(stored.size()); });
    WriteObjects(json_, "ranking", Top(report_.ranking, top_), [&](const RankedFunction& function) {
      WriteName(json_, function.name);
      json_.attribute("self_share", function.self_share);
      json_.attribute("total_share", function.total_share);
    });
    WriteObjects(json_, "functions", Top(stored, top_), [&](const Stored& function) {
      WriteName(json_, function.name);
      json_.attribute("total", function.total);
      json_.attribute("head", function.head);
      json_.attribute("share", static_cast<double>(function.total) /
                                   static_cast<double>(std::max<Count>(report_.total, 1)));
    });
    if (report_.details) {
      WriteObjects(json_, "details", *report_.details,
                   [&](const auto& detail) { WriteDetail(detail); });
    }
    if (report_.match) json_.attributeObject("build", [&] { WriteMatch(*report_.match); });
  }

 private:
  // A top-level profile as the compiler will find it, with all its contexts added.
  struct Stored {
    Name name;
    Count total = 0;
    Count head = 0;
  };

  std::vector<Stored> StoredFunctions() const {
    std::vector<Stored> stored;
    // A function's contexts are neighbours in the map.
    for (const auto& [context, function] : view_.profile.functions) {
      if (stored.empty() || stored.back().name != context.function)
        stored.push_back({context.function});
      AddTo(stored.back().total, function.total);
      AddTo(stored.back().head, function.head);
    }
    std::ranges::stable_sort(stored, std::greater(), &Stored::total);
    return stored;
  }

  void WriteLocation(Location location) {
    json_.attribute("offset", location.offset);
    if (view_.keys == KeyKind::kLines || view_.keys == KeyKind::kProbes) {
      json_.attribute("discriminator", location.discriminator);
    } else if ((view_.keys == KeyKind::kBranches || view_.keys == KeyKind::kBlocks) &&
               location.discriminator != kLeavesFunction) {
      json_.attribute("target_offset", location.discriminator);
    }
  }

  void WriteSummary(size_t functions) {
    const ProfileSummary& summary = report_.summary;
    json_.attribute("functions", functions);
    json_.attribute("contexts", view_.profile.functions.size());
    json_.attribute("inlined_calls", report_.inlined_calls);
    json_.attribute("total", report_.total);
    json_.attribute("locations", summary.locations);
    json_.attribute("sum_of_counts", summary.total);
    json_.attribute("max_count", summary.max_count);
    json_.attribute("hot_threshold", summary.hot_threshold());
    json_.attribute("cold_threshold", summary.cold_threshold());
    json_.attribute("symbol_list", view_.profile.symbol_list.size());
    json_.attribute("modules", view_.profile.modules.size());
  }

  void WriteDetail(const FunctionDetail& detail) {
    json_.attribute("inlined", detail.inlined());
    WriteObjects(json_, "callers", detail.Callers(), [&](const CallerFrame& caller) {
      WriteName(json_, caller.function);
      WriteLocation(caller.call_site);
    });
    json_.attribute("head", detail.function->head);
    WriteFunction(detail.name, *detail.function);
  }

  void WriteFunction(const std::string& name, const FunctionProfile& function) {
    WriteName(json_, name);
    json_.attribute("total", function.total);
    // As text, because most readers of JSON would round it.
    if (function.checksum != 0) json_.attribute("checksum", StrCat(function.checksum));
    WriteObjects(json_, "body", function.body, [&](const auto& entry) {
      WriteLocation(entry.first);
      json_.attribute("count", entry.second.count);
      const auto missed = view_.mispredictions.find({name, entry.first});
      if (missed != view_.mispredictions.end()) json_.attribute("mispredicted", missed->second);
      WriteObjects(json_, "calls", HeaviestFirst(entry.second.call_targets, std::identity()),
                   [&](const auto* target) {
                     WriteName(json_, target->first);
                     json_.attribute("count", target->second);
                   });
    });
    WriteObjects(json_, "inlinees", function.inlinees, [&](const auto& entry) {
      WriteLocation(entry.first.location);
      WriteFunction(entry.first.callee, entry.second);
    });
  }

  void WriteMatch(const BuildMatch& match) {
    json_.attribute("binary", JsonText(match.binary));
    json_.attribute("verdict", JsonText(match.verdict()));
    json_.attribute("matching_share", match.share());
    json_.attribute("matching_counts", match.matching);
    json_.attribute("counts", match.counts);
    json_.attribute("unreadable_by", llvm::json::Array(match.unreadable_by));
    WriteObjects(json_, "stale_functions", Top(match.stale, top_),
                 [&](const StaleFunction& function) {
                   WriteName(json_, function.name);
                   json_.attribute("counts", function.lost);
                   json_.attribute("reason", JsonText(function.reason));
                 });
  }

  const ProfileReport& report_;
  const ProfileView& view_;
  size_t top_;
  llvm::json::OStream& json_;
};

}  // namespace

void WriteProfileReportJson(const ProfileReport& report, size_t top, const ReportSink& sink) {
  SinkStream stream(sink);
  llvm::json::OStream json(stream, 2);
  json.object([&] { JsonReport(report, top, json).Write(); });
  stream << '\n';
  stream.Finish();
}

}  // namespace fdo
