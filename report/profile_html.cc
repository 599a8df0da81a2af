#include "report/profile_html.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "model/merge.h"
#include "model/walk.h"
#include "report/json_text.h"
#include "report/names.h"

namespace fdo {
namespace {

// report/page.html, which the build turns into a string. Its script says what the data holds.
constexpr std::string_view kPage =
#include "report/page.inc"
    ;
constexpr std::string_view kDataMark = "@DATA@";

// Deeper calling contexts lose their outermost frames.
constexpr size_t kMostCallers = 200;

struct FlameNode {
  Count total = 0;
  std::map<InlinedCall, FlameNode> children;

  void Add(const FunctionProfile& function) {
    AddTo(total, function.total);
    for (const auto& [call, callee] : function.inlinees) children[call].Add(callee);
  }
};

FlameNode BuildFlame(const SourceProfile& profile) {
  FlameNode root;
  for (const auto& [context, function] : profile.functions) {
    FlameNode* node = &root;
    Location site;
    const std::span callers(context.callers);
    for (const CallerFrame& caller : callers.last(std::min(callers.size(), kMostCallers))) {
      AddTo(node->total, function.total);
      node = &node->children[{site, caller.function}];
      site = caller.call_site;
    }
    AddTo(node->total, function.total);
    node->children[{site, context.function}].Add(function);
  }
  return root;
}

class PageData {
 public:
  PageData(const ProfileReport& report, SourceExcerpts& sources, llvm::json::OStream& json)
      : report_(report),
        sources_(sources),
        json_(json),
        flat_(BySourceFunction(report.view.profile)) {
    for (const HotFunction& function : report.functions) hot_[function.name] = &function;
    if (report.match) {
      for (const StaleFunction& function : report.match->stale) stale_[function.name] = &function;
    }
    // Lines that only hold an inlined call belong in the excerpt too.
    ForEachInstance(report.view.profile, [&](const std::string& name, const auto& function) {
      for (const auto& [call, callee] : function.inlinees) {
        AddTo(inlined_[name][call], callee.total);
        flat_.functions[{name}].body[call.location];
      }
    });
  }

  void Write() {
    json_.attribute("path", JsonText(report_.view.path));
    json_.attribute("keys", JsonText(Describe(report_.view.keys)));
    json_.attribute("total", report_.total);
    json_.attribute("hasBuild", report_.match.has_value());
    json_.attributeArray("summary", [&] {
      for (const auto& [label, value] : SummaryRows(report_)) Row({label, JsonText(value)});
    });
    json_.attributeArray("functions", [&] {
      for (const auto& entry : flat_.functions) {
        json_.object([&] { WriteFunction(entry.first.function, entry.second); });
      }
    });
    json_.attributeArray("flame", [&] { WriteFlame(BuildFlame(report_.view.profile), 0); });
    json_.attributeArray("names", [&] {
      for (const std::string* name : names_) {
        const std::string demangled = Demangle(*name);
        Row({JsonText(*name), JsonText(demangled == *name ? "" : demangled)});
      }
    });
  }

 private:
  void Row(std::initializer_list<llvm::json::Value> cells) {
    json_.value(llvm::json::Array(cells));
  }

  size_t Name(const std::string& name) {
    const auto [entry, added] = name_ids_.try_emplace(name, names_.size());
    if (added) names_.push_back(&entry->first);
    return entry->second;
  }

  void WriteFunction(const std::string& name, const FunctionProfile& function) {
    json_.attribute("name", Name(name));
    json_.attribute("self", function.total);
    if (const auto hot = hot_.find(name); hot != hot_.end()) {
      json_.attribute("total", hot->second->total);
      json_.attribute("head", hot->second->head);
    }
    if (const auto stale = stale_.find(name); stale != stale_.end()) {
      json_.attribute("stale", JsonText(stale->second->reason));
    }
    json_.attributeArray("body", [&] {
      for (const auto& [location, counts] : function.body) {
        Row({report_.view.Label(location), location.offset, counts.count,
             CallsAt(name, location, counts)});
      }
    });
    if (!report_.match || !report_.match->sources.contains(name)) return;
    const SourcePosition& position = report_.match->sources.at(name);
    json_.attribute("file", JsonText(position.file));
    json_.attribute("line", position.line);
    json_.attributeArray("source", [&] {
      for (const auto& [line, text] : sources_.Of(position, function)) Row({line, JsonText(text)});
    });
  }

  llvm::json::Array CallsAt(const std::string& name, Location location,
                            const LocationCounts& counts) {
    llvm::json::Array calls;
    for (const auto& [target, count] : SortedTargets(counts)) {
      calls.push_back(llvm::json::Array{Name(target), count, 0});
    }
    const std::map<InlinedCall, Count>& inlined = inlined_[name];
    for (auto call = inlined.lower_bound({location, ""});
         call != inlined.end() && call->first.location == location; ++call) {
      calls.push_back(llvm::json::Array{Name(call->first.callee), call->second, 1});
    }
    return calls;
  }

  void WriteFlame(const FlameNode& node, size_t depth) {
    for (const auto& [call, child] : node.children) {
      if (child.total == 0) continue;
      Row({depth, Name(call.callee), child.total, report_.view.Label(call.location)});
      WriteFlame(child, depth + 1);
    }
  }

  const ProfileReport& report_;
  SourceExcerpts& sources_;
  llvm::json::OStream& json_;
  SourceProfile flat_;
  std::map<std::string, const HotFunction*> hot_;
  std::map<std::string, const StaleFunction*> stale_;
  std::map<std::string, std::map<InlinedCall, Count>> inlined_;  // By caller.
  std::map<std::string, size_t> name_ids_;
  std::vector<const std::string*> names_;
};

}  // namespace

std::string ProfileReportHtml(const ProfileReport& report, SourceExcerpts& sources) {
  const std::string data = WriteJson(0, [&](llvm::json::OStream& json) {
    json.object([&] { PageData(report, sources, json).Write(); });
  });
  const size_t mark = kPage.find(kDataMark);
  std::string page(kPage.substr(0, mark));
  // These occur only inside strings, and without them nothing can end the element or open another.
  for (const char c : data) {
    if (c == '<' || c == '>' || c == '&') {
      StrAppend(page, "\\u00", Hex(c));
    } else {
      page += c;
    }
  }
  return page += kPage.substr(mark + kDataMark.size());
}

}  // namespace fdo
