#pragma once

// Hands a network's outputs to the cores as doubles, a cache's worth at a time.

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "support/parallel.h"

namespace clcnn {

// Takes consecutive rows, from `first` on. Several threads call it at once.
using RowReader = std::function<void(std::size_t first, std::span<const double> rows)>;

// `await`, if given, returns once the numbers up to the one with that index are there.
template <typename Real>
void read_in_ranges(std::span<const Real> numbers, std::size_t width, const RowReader& read,
                    const std::function<void(std::size_t last)>& await = nullptr) {
  constexpr std::size_t kNumbersPerRange = 1 << 15;
  constexpr std::size_t kNumbersAtOnce = 1 << 11;
  const std::size_t step = std::max<std::size_t>(1, kNumbersAtOnce / width);
  for_each_range(numbers.size() / width, step * (kNumbersPerRange / kNumbersAtOnce),
                 [&](std::size_t first, std::size_t end) {
                   if (await) await(end * width - 1);
                   std::vector<double> rows;
                   for (; first < end; first += step) {
                     const std::span own =
                         numbers.subspan(first * width, std::min(step, end - first) * width);
                     rows.assign(own.begin(), own.end());
                     read(first, rows);
                   }
                 });
}

}  // namespace clcnn
