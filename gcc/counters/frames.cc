#include "gcc/counters/frames.h"

#include <algorithm>
#include <map>

namespace fdo {
namespace {

using Kind = GimpleStatement::Kind;

class FrameFinder {
 public:
  FrameFinder(const NotesIndex& index, const SourceMap& source) : index_(index), source_(source) {}

  Frames Run(std::vector<NotesFunctionId> functions) {
    result_.of_scope.push_back(Add({std::move(functions)}));
    for (const Scope& scope : std::span(source_.scopes).subspan(1)) {
      const FrameId parent = result_.of_scope[scope.parent];
      result_.of_scope.push_back(parent == kNoFrame ? kNoFrame : FrameOf(scope, parent));
    }
    return std::move(result_);
  }

 private:
  using ByLine = std::multimap<uint32_t, const GimpleStatement*>;

  FrameId Add(Frame frame) {
    frame.blocks = &index_.BlocksOf(frame.functions[0]);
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
  std::vector<NotesFunctionId> CalleeOf(const GimpleStatement& call, const Scope& scope,
                                        FrameId parent) {
    const Declaration& callee = *scope.declaration;
    std::vector<NotesFunctionId> found;
    if (!call.is_indirect_call()) {
      // The debug info has no linkage name for a static C++ function, and the dump does.
      found = index_.Find(call.callee, callee);
      std::erase_if(found, [&](NotesFunctionId id) {
        return index_[id].line != callee.line && index_[id].name != callee.name;
      });
    } else if (!CallsAndMarkersOf(parent).contains(callee.line)) {
      found = index_.Find(callee.name, callee);
    }
    return ChooseCopies(index_, std::move(found), result_.frames[parent].functions[0].file);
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
      std::vector<NotesFunctionId> callee = CalleeOf(call, scope, parent);
      if (frame.functions.empty()) frame.functions = callee;
      if (!callee.empty() && callee[0] == frame.functions[0]) frame.calls.push_back(&call);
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

std::vector<NotesFunctionId> ChooseCopies(const NotesIndex& index,
                                          std::vector<NotesFunctionId> candidates, uint32_t home) {
  if (candidates.empty()) return {};
  const auto at_home = std::ranges::find(candidates, home, &NotesFunctionId::file);
  const bool is_at_home = at_home != candidates.end();
  if (is_at_home) std::iter_swap(candidates.begin(), at_home);
  const NotesFunction& chosen = index[candidates[0]];
  std::erase_if(candidates, [&](NotesFunctionId id) {
    const NotesFunction& other = index[id];
    return other.graph_checksum != chosen.graph_checksum || other.arcs != chosen.arcs ||
           (is_at_home && other.id != chosen.id);
  });
  return candidates;
}

Frames FindFrames(const NotesIndex& index, std::vector<NotesFunctionId> functions,
                  const SourceMap& source) {
  return FrameFinder(index, source).Run(std::move(functions));
}

}  // namespace fdo
