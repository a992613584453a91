#include "support/parallel.h"

#include <gtest/gtest.h>

#include <vector>

#include "support/error.h"

namespace clcnn {
namespace {

TEST(Parallel, RangesCoverEachIndexOnce) {
  std::vector<std::size_t> range_starts(7);
  for_each_range(range_starts.size(), 3, [&](std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) range_starts.at(index) += first + 1;
  });
  EXPECT_EQ(range_starts, (std::vector<std::size_t>{1, 1, 1, 4, 4, 4, 7}));
  for_each_range(0, 3, [](std::size_t, std::size_t) { FAIL(); });
}

TEST(Parallel, AFailureReachesTheCaller) {
  const auto work = [](std::size_t index) {
    if (index == 50) throw InputError("bad");
  };
  EXPECT_THROW(for_each_index(100, work), InputError);
}

}  // namespace
}  // namespace clcnn
