#include <gtest/gtest.h>

#include "base/text.h"
#include "formats/gimple_dump.h"
#include "gcc/counters/notes_index.h"

namespace fdo {
namespace {

// With a search through all copies, these queries would take many minutes.
TEST(NotesIndexTest, FindsEachObjectsCopyAmongVeryMany) {
  constexpr uint32_t kObjects = 20000;
  std::vector<ObjectGraphs> objects(kObjects);
  for (uint32_t i = 0; i < kObjects; ++i) {
    objects[i].notes.directory = StrCat("/build/", i);
    objects[i].notes.functions = {{.id = 1, .name = "shared", .file = "../common.h"},
                                  {.id = 2 + i, .name = "private", .file = "../common.h"},
                                  {.id = 2 + i, .name = "init", .file = "unit.c"}};
  }
  const NotesIndex index(std::move(objects));
  for (uint32_t i = 0; i < kObjects; ++i) {
    const NotesChoice home{{i}, true};
    const Declaration header{.file = "/build/common.h"};
    const NotesChoice shared = index.Choose(index.Find("shared", header), home).value_or(home);
    ASSERT_EQ(index.CopiesOf(shared).size(), kObjects);
    const NotesChoice own = index.Choose(index.Find("private.isra.0", header), home).value_or(home);
    ASSERT_EQ(own.id, (NotesFunctionId{i, 1}));
    ASSERT_EQ(index.CopiesOf(own).size(), 1);
    ASSERT_EQ(index.CopiesOf({own.id, false}).size(), kObjects);
    // As after -fdebug-prefix-map.
    const auto mapped = index.Find("init", {.file = StrCat("top/", i, "/unit.c")});
    ASSERT_EQ(mapped.size(), 1);
    ASSERT_EQ(mapped[0], (NotesFunctionId{i, 2}));
  }
}

TEST(GimpleDumpTest, KeepsTextWithoutLocationsAndTheWaysOfABranch) {
  const std::vector<GimpleBlock> blocks = ReadGimpleBlocks(R"(
{
;;   basic block 2, loop depth 0
  [a.c:3:9 discrim 1] _1 = [a.c:3:7] table[i_2].next[[a.c:3:8] j];
  [a.c:3:4] if (_1 != 0)
;;    succ:       EXIT [33.0% (guessed)]  (FALSE_VALUE,EXECUTABLE)
;;                2 [67.0% (guessed)]  (TRUE_VALUE,EXECUTABLE)
}
)");
  ASSERT_EQ(blocks.size(), 3);
  EXPECT_EQ(blocks[2].statements[0].text, "_1 = table[i_2].next[j];");
  EXPECT_EQ(blocks[2].statements[1].text, "if (_1 != 0)");
  EXPECT_EQ(blocks[2].successors[0].way, GimpleEdge::Way::kFalse);
  EXPECT_EQ(blocks[2].successors[1].way, GimpleEdge::Way::kTrue);
}

}  // namespace
}  // namespace fdo
