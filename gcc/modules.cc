#include "gcc/modules.h"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "base/byte_cursor.h"
#include "base/output_file.h"
#include "base/text.h"

namespace fdo {
namespace {

// In the order of Module::options.
constexpr std::array<std::string_view, 6> kOptionSections = {
    "quote_paths", "bracket_paths", "system_paths", "cpp_defines", "cpp_includes", "cl_args"};

// Calls `read(module name, cursor, next string)` for each record of a section.
template <class Read>
void ForEachRecord(const Binary& binary, std::string_view kind, Read read) {
  const std::string section = StrCat(".gnu.switches.text.", kind);
  const std::string source = StrCat(binary.path(), ": section ", section);
  const std::string_view bytes = binary.SectionBytes(section);
  ByteCursor in(bytes, source);
  const auto string = [&] {
    const size_t size = std::min(bytes.substr(in.offset()).find('\0'), in.remaining());
    return std::string(in.PaddedString(size + 1));
  };
  while (!in.at_end()) read(string(), in, string);
}

// The high bits say whether the module has inline assembly.
uint32_t LanguageOf(const Module& module) { return module.language & 0xffff; }

// Calls between functions, in which the hottest can be replaced by the callee's own calls, as
// inlining it would.
class CallGraph {
 public:
  struct Edge {
    Count count;
    std::string_view caller;
    std::string_view callee;

    friend auto operator<=>(const Edge&, const Edge&) = default;
  };

  void Add(const Edge& edge) {
    Set(edge.caller, edge.callee, SaturatingAdd(calls_[edge.caller][edge.callee], edge.count));
  }
  void Remove(const Edge& edge) { Set(edge.caller, edge.callee, 0); }
  bool empty() const { return by_count_.empty(); }
  Edge Hottest() const { return *by_count_.rbegin(); }

  void Inline(const Edge& edge) {
    const Count entries = std::max(entries_[edge.callee], edge.count);
    Remove(edge);
    for (const auto& [next, count] : calls_[edge.callee]) {
      const auto moved = static_cast<Count>(static_cast<__uint128_t>(count) * edge.count / entries);
      if (moved == 0) continue;
      if (next != edge.caller) Add({moved, edge.caller, next});
      Set(edge.callee, next, count - moved);
    }
  }

 private:
  void Set(std::string_view caller, std::string_view callee, Count count) {
    Count& current = calls_[caller][callee];
    by_count_.erase({current, caller, callee});
    entries_[callee] += count - current;
    current = count;
    if (count > 0) by_count_.insert({count, caller, callee});
  }

  std::map<std::string_view, std::map<std::string_view, Count>> calls_;
  std::map<std::string_view, Count> entries_;
  std::set<Edge> by_count_;
};

class ModuleGrouper {
 public:
  ModuleGrouper(Modules modules, const SourceProfile& profile,
                const std::map<std::string, std::string>& files, const ModuleGroupOptions& options)
      : modules_(std::move(modules)), profile_(profile), options_(options) {
    for (const auto& [function, file] : files) {
      if (Entry* module = ModuleOfFile(file)) module_of_[function] = module;
    }
  }

  Modules Group() && {
    for (const auto& [context, function] : profile_.functions) Survey(context.function, function);
    const auto wanted =
        static_cast<Count>(static_cast<__uint128_t>(all_calls_) * options_.cutoff_percent / 100);
    for (Count followed = 0; !graph_.empty();) {
      const CallGraph::Edge edge = graph_.Hottest();
      AddTo(followed, edge.count);
      if (followed >= wanted) break;
      if (TryToJoin(ModuleOf(edge.caller), ModuleOf(edge.callee))) {
        graph_.Inline(edge);
      } else {
        graph_.Remove(edge);
      }
    }
    std::erase_if(modules_, [](const Entry& entry) {
      return !entry.second.exported && entry.second.auxiliaries.empty();
    });
    return std::move(modules_);
  }

 private:
  using Entry = Modules::value_type;

  // A module is named as the compiler was given it, which is some tail of the file's full path.
  Entry* ModuleOfFile(std::string_view file) {
    while (true) {
      for (const char* prefix : {"", "./"}) {
        const auto found = modules_.find(StrCat(prefix, file));
        if (found != modules_.end()) return &*found;
      }
      const size_t slash = file.find('/');
      if (slash == std::string_view::npos) return nullptr;
      file.remove_prefix(slash + 1);
    }
  }

  // Null for a function in a header, which every module can inline.
  Entry* ModuleOf(std::string_view function) const {
    const auto found = module_of_.find(function);
    return found == module_of_.end() ? nullptr : found->second;
  }

  // Collects the calls of an instance in `owner`, and keeps the groups that its build had.
  void Survey(const std::string& owner, const FunctionProfile& function) {
    for (const auto& [location, counts] : function.body) {
      for (const auto& [callee, calls] : counts.call_targets) {
        if (callee == owner || !profile_.functions.contains({callee})) continue;
        graph_.Add({calls, owner, callee});
        AddTo(all_calls_, calls);
      }
    }
    for (const auto& [call, callee] : function.inlinees) {
      if (callee.total == 0) continue;
      Entry* primary = ModuleOf(owner);
      Entry* auxiliary = ModuleOf(call.callee);
      if (primary != nullptr && auxiliary != nullptr) Import(*primary, auxiliary->first);
      Survey(owner, callee);
    }
  }

  void Import(Entry& primary, const std::string& auxiliary) {
    if (primary.first == auxiliary) return;
    primary.second.auxiliaries.insert(auxiliary);
    modules_.at(auxiliary).exported = true;
    importers_[auxiliary].insert(primary.first);
  }

  bool FitsInMemory(const std::string& primary, std::set<std::string> group) const {
    group.insert(primary);
    group.merge(std::set(modules_.at(primary).auxiliaries));
    uint64_t memory_kb = 0;
    for (const std::string& name : group) memory_kb += modules_.at(name).memory_kb;
    return memory_kb <= options_.max_memory_kb;
  }

  // The callee's group joins the caller's module and every module that imports that one.
  bool TryToJoin(const Entry* caller, const Entry* callee) {
    if (callee == nullptr || caller == callee) return true;
    if (caller == nullptr || LanguageOf(caller->second) != LanguageOf(callee->second)) return false;
    std::set<std::string> imports = callee->second.auxiliaries;
    imports.insert(callee->first);
    std::set<std::string> primaries = importers_[caller->first];
    primaries.insert(caller->first);
    const auto fits = [&](const std::string& primary) { return FitsInMemory(primary, imports); };
    if (!std::ranges::all_of(primaries, fits)) return false;
    for (const std::string& primary : primaries) {
      for (const std::string& name : imports) Import(*modules_.find(primary), name);
    }
    return true;
  }

  Modules modules_;
  const SourceProfile& profile_;
  ModuleGroupOptions options_;
  std::map<std::string_view, Entry*> module_of_;
  std::map<std::string, std::set<std::string>> importers_;
  CallGraph graph_;
  Count all_calls_ = 0;
};

}  // namespace

Modules ReadRecordedModules(const Binary& binary) {
  Modules modules;
  std::set<std::string> inconsistent;
  for (size_t kind = 0; kind < kOptionSections.size(); ++kind) {
    ForEachRecord(binary, kOptionSections[kind],
                  [&](const std::string& name, ByteCursor& in, const auto& string) {
                    std::vector<std::string> options;
                    for (uint64_t n = in.Uleb128(); n > 0; --n) options.push_back(string());
                    std::vector<std::string>& known = modules[name].options[kind];
                    if (!known.empty() && known != options) inconsistent.insert(name);
                    known = std::move(options);
                  });
  }
  ForEachRecord(binary, "lipo_info", [&](const std::string& name, ByteCursor& in, const auto&) {
    modules[name].language = in.Uleb128();
    modules[name].memory_kb = in.Uleb128();
  });
  for (const std::string& name : inconsistent) modules.erase(name);
  return modules;
}

Modules GroupModules(Modules modules, const SourceProfile& profile,
                     const std::map<std::string, std::string>& files,
                     const ModuleGroupOptions& options) {
  return ModuleGrouper(std::move(modules), profile, files, options).Group();
}

void WriteImportsBeside(const std::string& profile_path, const Modules& modules) {
  if (IsWrittenInPlace(profile_path)) return;
  std::string out;
  for (const auto& [name, module] : modules) {
    if (!module.auxiliaries.empty()) StrAppend(out, name, ':');
    for (const std::string& auxiliary : module.auxiliaries) StrAppend(out, ' ', auxiliary);
    out += '\n';
  }
  WriteOutput(profile_path + ".imports", out);
}

}  // namespace fdo
