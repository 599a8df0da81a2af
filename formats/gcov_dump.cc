#include "formats/gcov_dump.h"

#include "base/text.h"
#include "model/labels.h"
#include "model/walk.h"

namespace fdo {
namespace {

void StartRecord(std::string& out, Location location, int depth) {
  AppendLocation(out.append(2 * depth, ' '), location);
  out += ": ";
}

void AppendBody(std::string& out, const FunctionProfile& function, int depth) {
  for (const auto& [location, counts] : function.body) {
    StartRecord(out, location, depth);
    StrAppend(out, counts.count);
    for (const auto* target : HeaviestFirst(counts.call_targets, std::identity())) {
      StrAppend(out, "  ", Printable(target->first), ':', target->second);
    }
    out += '\n';
  }
  for (const auto& [call, callee] : function.inlinees) {
    StartRecord(out, call.location, depth);
    StrAppend(out, Printable(call.callee), " total:", callee.total, '\n');
    AppendBody(out, callee, depth + 1);
  }
}

void AppendModule(std::string& out, const std::string& name, const Module& module) {
  StrAppend(out, Printable(name), module.exported ? " exported" : "", '(', module.memory_kb, "KB)");
  if (!module.auxiliaries.empty()) out += " (";
  for (const std::string& auxiliary : module.auxiliaries) StrAppend(out, Printable(auxiliary), ' ');
  out += module.auxiliaries.empty() ? "\n" : " )\n";
}

}  // namespace

std::string DumpGcovText(const SourceProfile& profile) {
  std::string out;
  const auto total = [](const FunctionProfile& function) { return function.total; };
  for (const auto* entry : HeaviestFirst(profile.functions, total)) {
    const auto& [context, function] = *entry;
    if (function.total == 0) break;
    StrAppend(out, Printable(context.function), " total:", function.total, " head:", function.head,
              '\n');
    AppendBody(out, function, 1);
  }
  for (const auto& [name, module] : profile.modules) AppendModule(out, name, module);
  return out;
}

}  // namespace fdo
