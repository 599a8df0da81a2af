// Makes a function's Shape from its statements, whichever compiler's dump they come from.

#ifndef FDO_LAUNCH_SHAPE_BUILDER_H_
#define FDO_LAUNCH_SHAPE_BUILDER_H_

#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/graph_profile.h"

namespace fdo {

struct IrOperation {
  enum class Kind : uint8_t {
    kOther,
    kCall,  // `name` is the callee, or empty.
    kCopy,  // Or a conversion, of its one operand.
    kNot,
    kEqual,  // Comparisons have two operands. Whether a bound itself is included is not kept.
    kUnequal,
    kLess,
    kGreater,
  };

  Kind kind = Kind::kOther;
  std::string_view name = {};
  // Numbers, the results of other operations, and the names of variables and fields.
  std::vector<std::string_view> operands = {};
};

// The views that it is given must outlive it.
class ShapeBuilder {
 public:
  // A test looks through a temporary to the operation that gives it. A variable stands for itself,
  // unless it holds the result of a comparison or a call.
  void Define(std::string_view value, const IrOperation& operation, bool is_variable);

  // These follow all definitions.
  void AddStatement(const IrOperation& operation, ShapeBlock& block) const;
  // Returns whether the test holds when `condition` is true.
  bool SetTest(const IrOperation& condition, ShapeBlock& block) const;

 private:
  struct Definition {
    IrOperation operation;
    bool is_variable = false;
  };

  const IrOperation* LookThrough(std::string_view value) const;
  void Describe(std::string_view value, int depth, ShapeTest& test) const;

  std::unordered_map<std::string_view, Definition> definitions_;
};

}  // namespace fdo

#endif  // FDO_LAUNCH_SHAPE_BUILDER_H_
