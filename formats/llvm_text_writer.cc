// LLVM's text sample format, in the order that LLVM writes it.

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/parallel.h"
#include "formats/llvm_sample_writer.h"
#include "model/labels.h"
#include "model/walk.h"

namespace fdo {
namespace {

template <class Map, class Less>
auto Sorted(const Map& map, Less less) {
  auto entries = ListEntries(map);
  std::ranges::sort(entries, [&](const auto* a, const auto* b) { return less(*a, *b); });
  return entries;
}

class TextWriter {
 public:
  explicit TextWriter(const SourceProfile& profile) : profile_(profile), traits_(profile.traits) {}

  std::string Write(int jobs) const {
    const auto hottest_first = [&](const auto& a, const auto& b) {
      if (a.second.total != b.second.total) return a.second.total > b.second.total;
      return ContextBefore(a.first, b.first);
    };
    const auto functions = Sorted(profile_.functions, hottest_first);
    std::vector<std::string> texts(functions.size());
    ParallelFor(jobs, functions.size(), [&](size_t i, int) {
      const auto& [context, function] = *functions[i];
      TextWriter own(profile_);
      own.WriteContext(context);
      StrAppend(own.out_, ':', function.total, ':', function.head, '\n');
      own.WriteBody(function, 1);
      texts[i] = std::move(own.out_);
    });
    return Join(texts, "");
  }

 private:
  // MD5 names sort as numbers.
  std::pair<size_t, std::string_view> NameKey(std::string_view name) const {
    return {traits_.md5_names ? name.size() : 0, name};
  }

  // Frame by frame from the outermost. The function itself is a last frame at location 0.
  bool ContextBefore(const FunctionContext& a, const FunctionContext& b) const {
    const auto frame = [&](const FunctionContext& context, size_t i) {
      if (i == context.callers.size()) return std::pair(NameKey(context.function), Location());
      return std::pair(NameKey(context.callers[i].function), context.callers[i].call_site);
    };
    for (size_t i = 0; i <= std::min(a.callers.size(), b.callers.size()); ++i) {
      if (const auto order = frame(a, i) <=> frame(b, i); order != 0) return order < 0;
    }
    return a.callers.size() < b.callers.size();
  }

  // `misleads` says whether the name would be read as something else where it is to stand.
  static std::string_view Checked(std::string_view name, bool misleads) {
    if (misleads || name.empty() || name[0] == ' ' || name[0] == '\t' ||
        name.find('\n') != std::string_view::npos) {
      Fail("the text format cannot hold the function name ", Quote(name),
           "; use --format=extbinary");
    }
    return name;
  }

  static std::string_view CheckedTarget(std::string_view name) {
    bool has_count = false;
    for (size_t at = 0; (at = name.find(':', at + 1)) != std::string_view::npos;) {
      const size_t end = name.find_first_not_of("0123456789", at + 1);
      has_count |=
          end != std::string_view::npos && end > at + 1 && (name[end] == ' ' || name[end] == '\t');
    }
    return Checked(name, has_count);
  }

  static std::string_view CheckedInlinee(std::string_view name) {
    const bool starts_with_digit = name.find_first_of("0123456789") == 0;
    return Checked(name,
                   name.starts_with("vtables ") ||
                       (starts_with_digit && name.find_first_of(" \t:") != std::string_view::npos));
  }

  static void CheckFrame(std::string_view name) {
    const size_t colon = name.rfind(':');
    Checked(name, name.find(" @ ") != std::string_view::npos || name.ends_with(':') ||
                      (colon != std::string_view::npos && colon > 0 && name[colon - 1] != ':'));
  }

  void WriteContext(const FunctionContext& context) {
    if (!traits_.context_sensitive) {
      const std::string_view name = context.function;
      out_ += Checked(name, name.starts_with('[') || Trim(name).starts_with('#') ||
                                WithoutByteOrderMark(name) != name);
      return;
    }
    for (const CallerFrame& caller : context.callers) CheckFrame(caller.function);
    CheckFrame(context.function);
    StrAppend(out_, '[', ContextLabel(context), ']');
  }

  void WriteTargets(const LocationCounts& counts) {
    const auto hottest_first = [&](const auto& a, const auto& b) {
      return std::pair(b.second, NameKey(a.first)) < std::pair(a.second, NameKey(b.first));
    };
    for (const auto* target : Sorted(counts.call_targets, hottest_first)) {
      StrAppend(out_, ' ', CheckedTarget(target->first), ':', target->second);
    }
  }

  void StartRecord(size_t depth, Location location) {
    AppendLocation(out_.append(depth, ' '), location);
    out_ += ": ";
  }

  void WriteBody(const FunctionProfile& function, size_t depth) {
    for (const auto& [location, counts] : function.body) {
      StartRecord(depth, location);
      StrAppend(out_, counts.count);
      if (!counts.call_targets.empty()) WriteTargets(counts);
      out_ += '\n';
    }
    const auto by_location = [&](const auto& a, const auto& b) {
      return std::pair(a.first.location, NameKey(a.first.callee)) <
             std::pair(b.first.location, NameKey(b.first.callee));
    };
    const auto write_inlinee = [&](const auto& entry) {
      StartRecord(depth, entry.first.location);
      StrAppend(out_, CheckedInlinee(entry.first.callee), ':', entry.second.total, '\n');
      WriteBody(entry.second, depth + 1);
    };
    if (traits_.md5_names) {
      for (const auto* entry : Sorted(function.inlinees, by_location)) write_inlinee(*entry);
    } else {
      std::ranges::for_each(function.inlinees, write_inlinee);
    }
    if (traits_.probe_based) {
      StrAppend(out_.append(depth, ' '), "!CFGChecksum: ", function.checksum, '\n');
    }
    if (function.attributes != 0) {
      StrAppend(out_.append(depth, ' '), "!Attributes: ", function.attributes, '\n');
    }
  }

  const SourceProfile& profile_;
  const ProfileTraits& traits_;
  std::string out_;
};

}  // namespace

std::string SerializeLlvmText(const SourceProfile& profile, int jobs) {
  return TextWriter(profile).Write(jobs);
}

}  // namespace fdo
