// The model's containers, against the standard library's.

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/parallel.h"
#include "base/sorted_map.h"
#include "base/text.h"
#include "model/name.h"

namespace fdo {
namespace {

using Sums = SortedMap<unsigned, unsigned>;
using SumTree = std::map<unsigned, unsigned>;

void ExpectSameSums(const Sums& sums, const SumTree& expected) {
  ASSERT_EQ(sums.size(), expected.size());
  const auto* entry = sums.begin();
  for (const auto& [key, value] : expected) {
    EXPECT_EQ(entry->first, key);
    EXPECT_EQ((entry++)->second, value);
  }
}

TEST(SortedMap, MergesAsATreeWould) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Sums sums;
    SumTree expected;
    for (int part = 0; part < 4; ++part) {
      Sums other;
      for (unsigned left = random() % 20; left > 0; --left) {
        const unsigned key = random() % 30;
        other[key] += left;
        expected[key] += left;
      }
      sums.Merge(other, [](unsigned& sum, unsigned value) { sum += value; });
    }
    ExpectSameSums(sums, expected);
  }
}

TEST(SortedMap, IsFilledInAnyOrder) {
  std::mt19937 random(2);
  Sums sums;
  SumTree expected;
  for (unsigned file = 0; file < 3; ++file) {
    SortedMapFiller filler(sums);
    for (unsigned i = 1; i < 2000; ++i) {
      const unsigned key = file == 0 ? 3 * (2000 - i) : random() % 7000;
      filler[key] += i;
      expected[key] += i;
    }
    filler.Finish();
    ExpectSameSums(sums, expected);
  }
}

TEST(Name, IsOneObjectForOneSpellingOnEveryThread) {
  std::vector<Name> names(20000);
  ParallelFor(4, names.size(), [&](size_t i, int) { names[i] = StrCat("f", i / 2); });
  for (size_t i = 0; i < names.size(); i += 2) {
    EXPECT_EQ(&names[i].str(), &names[i + 1].str());
    EXPECT_EQ(names[i].str(), StrCat("f", i / 2));
  }
  EXPECT_EQ(Name(""), Name());
}

TEST(Name, OrdersAsItsText) {
  const Name late("zz");
  const Name early("aa");
  EXPECT_LT(early, late);
  EXPECT_LT(Name(), early);
}

}  // namespace
}  // namespace fdo
