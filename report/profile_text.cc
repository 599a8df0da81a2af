#include <unordered_map>
#include <utility>

#include "model/labels.h"
#include "model/walk.h"
#include "report/names.h"
#include "report/profile_report.h"
#include "report/table.h"

namespace fdo {
namespace {

class TextReport {
 public:
  TextReport(const ProfileReport& report, size_t top, bool demangle, const ReportSink& sink)
      : report_(report), view_(report.view), top_(top), demangle_(demangle), sink_(sink) {}

  void Write() && {
    constexpr size_t kLabelWidth = 15;
    StrAppend(out_, Printable(view_.path), '\n');
    for (const auto& [label, value] : SummaryRows(report_)) {
      StrAppend(out_, "  ", label, std::string(kLabelWidth - label.size(), ' '), Printable(value),
                '\n');
    }
    if (report_.details) {
      for (const FunctionDetail& detail : *report_.details) WriteDetail(detail);
    } else {
      WriteHottest();
    }
    if (report_.match) WriteStale(*report_.match);
    sink_(out_);
  }

 private:
  using CallerPath = std::pair<const FunctionContext*, const FunctionDetail::Inliner*>;

  const std::string& Name(fdo::Name name) {
    const auto [shown, is_new] = shown_names_.try_emplace(name);
    if (is_new) shown->second = Printable(demangle_ ? Demangle(name) : name.str());
    return shown->second;
  }

  void WriteRest(size_t shown, size_t all) {
    if (shown < all) StrAppend(out_, "  and ", all - shown, " more; --top=0 lists all\n");
  }

  void WriteHottest() {
    std::vector<std::vector<std::string>> rows = {
        {"Total", "Self", "Running", "Counts", "Entries", "Function"}};
    const auto percent = [](double share) { return Fixed(100 * share, 1) + '%'; };
    double running = 0;
    for (const RankedFunction& function : Top(report_.ranking, top_)) {
      running += function.self_share;
      rows.push_back({percent(function.total_share), percent(function.self_share), percent(running),
                      StrCat(function.self),
                      view_.keys == KeyKind::kCounters ? "-" : StrCat(function.entries),
                      Name(function.name)});
    }
    StrAppend(out_, "\nHottest functions\n", FormatTable(rows));
    WriteRest(rows.size() - 1, report_.ranking.size());
  }

  void WriteStale(const BuildMatch& match) {
    if (match.stale.empty()) return;
    std::vector<std::vector<std::string>> rows = {{"Share", "Counts", "Function"}};
    for (const auto& [name, lost, reason] : Top(match.stale, top_)) {
      rows.push_back({Percent(lost, match.counts), StrCat(lost), StrCat(Name(name), ' ', reason)});
    }
    StrAppend(out_, "\nCounts that do not match the build, in ", match.stale.size(), " of ",
              Plural(match.functions, "function"), '\n', FormatTable(rows));
    WriteRest(rows.size() - 1, match.stale.size());
  }

  std::string Label(const CallerFrame& caller) {
    return StrCat(Name(caller.function), ':', LocationLabel(caller.call_site));
  }

  // All but the innermost. Neighbours in the report often have the same.
  const std::string& OuterCallers(const FunctionDetail& detail) {
    const CallerPath path(detail.top, detail.inlined() ? detail.inliner->outer.get() : nullptr);
    if (std::exchange(outer_path_, path) == path) return outer_callers_;
    std::vector<CallerFrame> callers = detail.Callers();
    callers.pop_back();
    outer_callers_.clear();
    for (const CallerFrame& caller : callers) StrAppend(outer_callers_, Label(caller), " @ ");
    return outer_callers_;
  }

  void WriteDetail(const FunctionDetail& detail) {
    const FunctionProfile& function = *detail.function;
    const std::string& name = detail.name;
    StrAppend(out_, '\n', Name(name), "  total ", function.total, " (",
              Percent(function.total, report_.total), ")");
    const bool has_head = !detail.inlined() && view_.keys != KeyKind::kCounters;
    if (has_head) StrAppend(out_, ", entries ", function.head);
    if (function.checksum != 0) StrAppend(out_, ", checksum ", function.checksum);
    if (detail.inlined()) {
      StrAppend(out_, "\n  inlined at ", OuterCallers(detail), Label(detail.inliner->frame));
    } else if (!detail.top->callers.empty()) {
      StrAppend(out_, "\n  called from ", OuterCallers(detail), Label(detail.top->callers.back()));
    }
    out_ += '\n';
    WriteBody(name, function, 2);
  }

  // Counts and inlined calls come in one order, that of their locations.
  void WriteBody(const std::string& name, const FunctionProfile& function, size_t indent) {
    constexpr size_t kBufferSize = 1 << 16;
    if (out_.size() >= kBufferSize) {
      sink_(out_);
      out_.clear();
    }
    auto inlinee = function.inlinees.begin();
    const auto write_inlinees_before = [&](const Location* end) {
      for (; inlinee != function.inlinees.end(); ++inlinee) {
        const auto& [call, callee] = *inlinee;
        if (end != nullptr && call.location >= *end) return;
        StrAppend(out_.append(indent, ' '), view_.Label(call.location), ": inlined ",
                  Name(call.callee), "  total ", callee.total, '\n');
        WriteBody(call.callee, callee, indent + 2);
      }
    };
    for (const auto& [location, counts] : function.body) {
      write_inlinees_before(&location);
      StrAppend(out_.append(indent, ' '), view_.Label(location), ": ", counts.count);
      const auto missed = view_.mispredictions.find({name, location});
      if (missed != view_.mispredictions.end()) StrAppend(out_, "  mispredicted ", missed->second);
      for (const auto* target : HeaviestFirst(counts.call_targets, std::identity())) {
        StrAppend(out_, "  -> ", Name(target->first), ' ', target->second);
      }
      out_ += '\n';
    }
    write_inlinees_before(nullptr);
  }

  const ProfileReport& report_;
  const ProfileView& view_;
  size_t top_;
  bool demangle_;
  const ReportSink& sink_;
  std::unordered_map<fdo::Name, std::string> shown_names_;
  CallerPath outer_path_;
  std::string outer_callers_;
  std::string out_;
};

}  // namespace

void WriteProfileReportText(const ProfileReport& report, size_t top, bool demangle,
                            const ReportSink& sink) {
  TextReport(report, top, demangle, sink).Write();
}

}  // namespace fdo
