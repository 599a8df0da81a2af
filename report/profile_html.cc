#include "report/profile_html.h"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "base/text.h"
#include "model/merge.h"
#include "model/walk.h"
#include "report/json_text.h"
#include "report/names.h"

namespace fdo {
namespace {

// The files of report/page/, which the build joins into a string. profile.js describes the data.
constexpr std::string_view kPage =
#include "report/page.inc"
    ;
constexpr std::string_view kDataMark = "@DATA@";

// Deeper calling contexts lose their outermost frames.
constexpr size_t kMostCallers = 200;

using Rows = std::vector<std::pair<std::string, std::string>>;

// The tree of calling contexts and inlined calls.
struct FlameNode {
  Count total = 0;
  bool inlined = false;
  std::map<InlinedCall, FlameNode> children;

  // Returns what it added to the total.
  Count Add(std::span<const CallerFrame> callers, Location site, Name name,
            const FunctionProfile& function) {
    FlameNode& child = children[{site, callers.empty() ? name : callers[0].function}];
    const Count added = callers.empty()
                            ? child.Add(function)
                            : child.Add(callers.subspan(1), callers[0].call_site, name, function);
    AddTo(total, added);
    return added;
  }

  Count Add(const FunctionProfile& function) {
    Count added = OwnTotal(function);
    for (const auto& [call, callee] : function.inlinees) {
      FlameNode& child = children[call];
      child.inlined = true;
      AddTo(added, child.Add(callee));
    }
    AddTo(total, added);
    return added;
  }
};

FlameNode BuildFlame(const SourceProfile& profile) {
  FlameNode root;
  for (const auto& [context, function] : profile.functions) {
    const std::span callers(context.callers);
    root.Add(callers.last(std::min(callers.size(), kMostCallers)), {}, context.function, function);
  }
  return root;
}

// Each function of the source with its own counts, and with the lines that only hold an inlined
// call, since those belong in the excerpt too.
SourceProfile FunctionsWithCallSites(const SourceProfile& profile) {
  SourceProfile flat = BySourceFunction(profile);
  ForEachInstance(profile, [&](Name name, const FunctionProfile& function) {
    if (function.inlinees.empty()) return;
    auto& body = flat.functions[{name}].body;
    for (const auto& [call, callee] : function.inlinees) body[call.location];
  });
  return flat;
}

bool HasCalls(const SourceProfile& profile) {
  bool found = profile.traits.context_sensitive;
  ForEachInstance(profile, [&](Name, const FunctionProfile& function) {
    for (const auto& [location, counts] : function.body) found |= !counts.call_targets.empty();
  });
  return found;
}

class PageData {
 public:
  // `comparison` is null on the page of one profile.
  PageData(const std::optional<BuildMatch>& match, const Comparison* comparison,
           SourceExcerpts& sources, llvm::json::OStream& json)
      : match_(match), comparison_(comparison), sources_(sources), json_(json) {
    if (!match) return;
    for (const StaleFunction& function : match->stale) stale_[function.name] = &function;
  }

  void WriteHeading(std::string_view title, std::string_view headline, const Rows& summary) {
    Text("title", title);
    Text("headline", headline);
    json_.attributeArray("summary", [&] {
      for (const auto& [label, value] : summary) Row({label, JsonText(value)});
    });
  }

  // The table lists the functions of `ranking`, in that order.
  void WriteProfiles(const ProfileView& view, const auto& ranking) {
    for (const auto& function : ranking) Index(function.name);
    json_.attribute("ranked", ranking.size());
    Text("keys", Describe(view.keys));
    json_.attribute("contexts", view.profile.traits.context_sensitive);
    WriteLacks(view);
    WriteCounts(view, true);
    if (comparison_ != nullptr) {
      json_.attributeObject("before", [&] { WriteCounts(comparison_->first, false); });
    }
    json_.attributeArray("names", [&] {
      for (const Name name : names_) {
        const std::string demangled = Demangle(name);
        Row({JsonText(name), JsonText(name == demangled ? "" : demangled)});
      }
    });
  }

 private:
  void Row(std::initializer_list<llvm::json::Value> cells) {
    json_.value(llvm::json::Array(cells));
  }

  void Text(llvm::StringRef key, std::string_view text) { json_.attribute(key, JsonText(text)); }

  size_t Index(Name aligned) {
    const Name name = Readable(aligned);
    const auto [entry, added] = name_indexes_.try_emplace(name, names_.size());
    if (added) names_.push_back(name);
    return entry->second;
  }

  Name Readable(Name name) const {
    if (comparison_ == nullptr) return name;
    const auto found = comparison_->unhashed.find(name);
    return found == comparison_->unhashed.end() ? name : Name(found->second);
  }

  // What the page cannot show for any function, each with its cause and cure.
  void WriteLacks(const ProfileView& view) {
    if (comparison_ != nullptr && !comparison_->location_overlap) {
      Text("noPlaces", "The profiles are keyed differently, so only whole functions compare.");
    }
    if (view.keys != KeyKind::kLines) {
      Text("noSource", StrCat("No source: this profile counts ", Describe(view.keys),
                              ", and only a profile of lines can be shown beside the source."));
    } else if (!match_) {
      Text("noSource",
           "No source: a profile has only the lines' distances from the declaration. Write the "
           "page again with --binary=PROGRAM.");
    }
    if (!HasCalls(view.profile)) {
      Text("noCalls", "The profile has no calls. Record with branch stacks to get them.");
    }
  }

  void WriteCounts(const ProfileView& view, bool with_source) {
    const SourceProfile flat = FunctionsWithCallSites(view.profile);
    double whole = 0;
    WriteObjects(
        json_, "functions", RankFunctions(view.profile), [&](const RankedFunction& function) {
          whole += static_cast<double>(function.self);
          json_.attribute("name", Index(function.name));
          json_.attribute("self", function.self_share);
          json_.attribute("total", function.total_share);
          json_.attribute("entries", view.keys == KeyKind::kCounters ? 0 : function.entries);
          const auto own = flat.functions.find({function.name});
          if (own == flat.functions.end()) return;
          json_.attributeArray("body", [&] { WriteBody(view, own->second); });
          if (comparison_ != nullptr && comparison_->mismatched.contains(Readable(function.name))) {
            Text("noPlaces", "Its checksums differ, so its locations do not compare.");
          }
          if (with_source && match_) WriteSource(view, function.name, own->second);
        });
    json_.attribute("whole", whole);
    json_.attributeArray("flame", [&] { WriteFlame(view, BuildFlame(view.profile), 0); });
  }

  void WriteBody(const ProfileView& view, const FunctionProfile& function) {
    for (const auto& [location, counts] : function.body) {
      llvm::json::Array calls;
      for (const auto* target : HeaviestFirst(counts.call_targets, std::identity())) {
        if (target->second == 0) break;
        calls.push_back(llvm::json::Array{Index(target->first), target->second});
      }
      Row({view.Label(location), location.offset, counts.count, std::move(calls)});
    }
  }

  void WriteSource(const ProfileView& view, Name aligned, const FunctionProfile& function) {
    // The build was matched before the comparison hashed any name.
    const Name name = view.profile.traits.md5_names ? aligned : Readable(aligned);
    if (const auto stale = stale_.find(name); stale != stale_.end()) {
      Text("stale", stale->second->reason);
    }
    if (view.keys != KeyKind::kLines) return;
    const auto found = match_->sources.find(name);
    if (found == match_->sources.end() || found->second.file.empty() || found->second.line == 0) {
      return Text("noSource",
                  "No source: the build's debug info has no function of this name, or several. "
                  "Give --binary the build that was recorded, compiled with -g.");
    }
    const SourcePosition& position = found->second;
    Text("file", position.file);
    json_.attribute("line", position.line);
    const auto excerpt = sources_.Of(position, function);
    json_.attributeArray("source", [&] {
      for (const auto& [line, text] : excerpt) Row({line, JsonText(text)});
    });
    if (!excerpt.empty()) return;
    Text("noSource", sources_.Found(position.file)
                         ? "No source: the file ends before this function, so it is another "
                           "version. Name the build's sources with --source_dir=DIR."
                         : "No source: the file was not found. Write the page again with "
                           "--source_dir=DIR.");
  }

  void WriteFlame(const ProfileView& view, const FlameNode& node, size_t depth) {
    for (const auto& [call, child] : node.children) {
      if (child.total == 0) continue;
      Row({depth, Index(call.callee), child.total, view.Label(call.location), call.location.offset,
           static_cast<int>(child.inlined)});
      WriteFlame(view, child, depth + 1);
    }
  }

  const std::optional<BuildMatch>& match_;
  const Comparison* comparison_;
  SourceExcerpts& sources_;
  llvm::json::OStream& json_;
  std::map<std::string, const StaleFunction*> stale_;
  std::unordered_map<Name, size_t> name_indexes_;
  std::vector<Name> names_;
};

// `write(json)` writes the attributes of the page's data.
template <class Write>
std::string PageWith(const Write& write) {
  const size_t mark = kPage.find(kDataMark);
  std::string page(kPage.substr(0, mark));
  // These occur only inside strings, and without them nothing can end the element or open another.
  for (const char c : WriteJson(0, write)) {
    if (c == '<' || c == '>' || c == '&') {
      StrAppend(page, "\\u00", Hex(c));
    } else {
      page += c;
    }
  }
  return page += kPage.substr(mark + kDataMark.size());
}

std::string MatchPhrase(const std::optional<BuildMatch>& match) {
  if (!match) return "";
  return StrCat("; ", match->verdict(), ", as ", Fixed(100 * match->share(), 1), "% matches ",
                match->binary);
}

}  // namespace

std::string ProfileReportHtml(const ProfileReport& report, SourceExcerpts& sources) {
  const std::string headline =
      StrCat(report.view.format, ", ", Plural(report.ranking.size(), "function"),
             MatchPhrase(report.match));
  return PageWith([&](llvm::json::OStream& json) {
    PageData data(report.match, nullptr, sources, json);
    data.WriteHeading(report.view.path, headline, SummaryRows(report));
    data.WriteProfiles(report.view, report.ranking);
  });
}

std::string ComparisonHtml(const Comparison& comparison, const std::optional<BuildMatch>& match,
                           SourceExcerpts& sources) {
  std::string headline =
      StrCat("Functions overlap by ", Fixed(100 * comparison.function_overlap, 1), '%');
  if (comparison.location_overlap) {
    StrAppend(headline, " and locations by ", Fixed(100 * *comparison.location_overlap, 1), '%');
  }
  const auto describe = [](const ProfileView& view) {
    return StrCat(view.path, ": ", view.format, ", keyed by ", Describe(view.keys));
  };
  return PageWith([&](llvm::json::OStream& json) {
    PageData data(match, &comparison, sources, json);
    data.WriteHeading(
        StrCat(comparison.first.path, " \u2192 ", comparison.second.path),
        headline + MatchPhrase(match),
        {{"Before", describe(comparison.first)}, {"After", describe(comparison.second)}});
    data.WriteProfiles(comparison.second, RankChanges(comparison));
  });
}

}  // namespace fdo
