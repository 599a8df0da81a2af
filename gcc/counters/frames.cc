#include "gcc/counters/frames.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace fdo {
namespace {

using Kind = GimpleStatement::Kind;

class FrameFinder {
 public:
  FrameFinder(const NotesIndex& index, const SourceMap& source) : index_(index), source_(source) {}

  Frames Run(NotesChoice function) {
    result_.of_scope.push_back(Add({function}));
    for (const Scope& scope : std::span(source_.scopes).subspan(1)) {
      const FrameId parent = result_.of_scope[scope.parent];
      result_.of_scope.push_back(parent == kNoFrame ? kNoFrame : FrameOf(scope, parent));
    }
    return std::move(result_);
  }

 private:
  using ByLine = std::multimap<uint32_t, const GimpleStatement*>;

  FrameId Add(Frame frame) {
    frame.blocks = &index_.BlocksOf(frame.function.id);
    frame.notes = &index_[frame.function.id];
    result_.frames.push_back(std::move(frame));
    return result_.frames.size() - 1;
  }

  const ByLine& CallsAndMarkersOf(FrameId frame) {
    const auto [found, is_new] = statements_.try_emplace(result_.frames[frame].blocks);
    if (!is_new) return found->second;
    for (const GimpleBlock& block : *found->first) {
      for (const GimpleStatement& statement : block.statements) {
        if (statement.kind == Kind::kCall || statement.kind == Kind::kMarker) {
          found->second.emplace(statement.line, &statement);
        }
      }
    }
    return found->second;
  }

  // The notes of the function that `scope` is a copy of, if `call` can be a call of it.
  std::optional<NotesChoice> CalleeOf(const GimpleStatement& call, const Scope& scope,
                                      FrameId parent) {
    const Declaration& callee = *scope.declaration;
    const NotesChoice home = result_.frames[parent].function;
    if (call.is_indirect_call()) {
      if (CallsAndMarkersOf(parent).contains(callee.line)) return std::nullopt;
      return index_.Choose(index_.Find(callee.name, callee), home);
    }
    // The debug info has no linkage name for a static C++ function, and the dump does.
    const auto found = index_.Choose(index_.Find(call.callee, callee), home);
    const bool fits =
        found && (index_[found->id].line == callee.line || index_[found->id].name == callee.name ||
                  call.callee.find(StrCat(callee.name.size(), callee.name)) != std::string::npos);
    return fits ? found : std::nullopt;
  }

  FrameId FrameOf(const Scope& scope, FrameId parent) {
    const ByLine& statements = CallsAndMarkersOf(parent);
    const auto [first, last] = statements.equal_range(scope.call_line);
    const bool has_column = std::any_of(first, last, [&](const auto& entry) {
      return entry.second->kind == Kind::kCall && entry.second->column == scope.call_column;
    });
    // A column differs if the binary was preprocessed in another way than the notes were.
    const bool seems_early = statements.contains(scope.declaration->line);
    Frame frame{.parent = parent};
    for (auto it = first; it != last; ++it) {
      const GimpleStatement& call = *it->second;
      if (call.kind != Kind::kCall) continue;
      if (call.column != scope.call_column && (has_column || seems_early)) continue;
      const std::optional<NotesChoice> callee = CalleeOf(call, scope, parent);
      if (!callee) continue;
      if (frame.calls.empty()) frame.function = *callee;
      if (callee == frame.function) frame.calls.push_back(&call);
    }
    if (!frame.calls.empty()) return Add(std::move(frame));
    // A call that is still there was inlined late, so its callee must be one that has no notes.
    return has_column && !seems_early && scope.declaration != &source_.declaration() ? kNoFrame
                                                                                     : parent;
  }

  const NotesIndex& index_;
  const SourceMap& source_;
  Frames result_;
  std::map<const std::vector<GimpleBlock>*, ByLine> statements_;
};

}  // namespace

Frames FindFrames(const NotesIndex& index, NotesChoice function, const SourceMap& source) {
  return FrameFinder(index, source).Run(function);
}

}  // namespace fdo
