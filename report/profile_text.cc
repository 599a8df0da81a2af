#include "model/labels.h"
#include "report/names.h"
#include "report/profile_report.h"
#include "report/table.h"

namespace fdo {
namespace {

class TextReport {
 public:
  TextReport(const ProfileReport& report, size_t top, bool demangle)
      : report_(report), view_(report.view), top_(top), demangle_(demangle) {}

  std::string Write() && {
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
    return std::move(out_);
  }

 private:
  std::string Name(const std::string& name) const {
    return Printable(demangle_ ? Demangle(name) : name);
  }

  void WriteRest(size_t shown, size_t all) {
    if (shown < all) StrAppend(out_, "  and ", all - shown, " more; --top=0 lists all\n");
  }

  void WriteHottest() {
    std::vector<std::vector<std::string>> rows = {
        {"Share", "Running", "Total", "Entries", "Function"}};
    Count running = 0;
    for (const auto& [name, total, head] : Top(report_.functions, top_)) {
      AddTo(running, total);
      rows.push_back({Percent(total, report_.total), Percent(running, report_.total), StrCat(total),
                      view_.keys == KeyKind::kCounters ? "-" : StrCat(head), Name(name)});
    }
    StrAppend(out_, "\nHottest functions\n", FormatTable(rows));
    WriteRest(rows.size() - 1, report_.functions.size());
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

  void WriteDetail(const FunctionDetail& detail) {
    const FunctionProfile& function = *detail.function;
    const std::string& name = detail.context.function;
    StrAppend(out_, '\n', Name(name), "  total ", function.total, " (",
              Percent(function.total, report_.total), ")");
    const bool has_head = !detail.inlined && view_.keys != KeyKind::kCounters;
    if (has_head) StrAppend(out_, ", entries ", function.head);
    if (function.checksum != 0) StrAppend(out_, ", checksum ", function.checksum);
    std::vector<std::string> callers;
    callers.reserve(detail.context.callers.size());
    for (const CallerFrame& caller : detail.context.callers) {
      callers.push_back(StrCat(Name(caller.function), ':', LocationLabel(caller.call_site)));
    }
    if (!callers.empty()) {
      StrAppend(out_, detail.inlined ? "\n  inlined at " : "\n  called from ",
                Join(callers, " @ "));
    }
    out_ += '\n';
    WriteBody(name, function, 2);
  }

  // Counts and inlined calls come in one order, that of their locations.
  void WriteBody(const std::string& name, const FunctionProfile& function, size_t indent) {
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
      for (const auto& [target, calls] : SortedTargets(counts)) {
        StrAppend(out_, "  -> ", Name(target), ' ', calls);
      }
      out_ += '\n';
    }
    write_inlinees_before(nullptr);
  }

  const ProfileReport& report_;
  const ProfileView& view_;
  size_t top_;
  bool demangle_;
  std::string out_;
};

}  // namespace

std::string ProfileReportText(const ProfileReport& report, size_t top, bool demangle) {
  return TextReport(report, top, demangle).Write();
}

}  // namespace fdo
