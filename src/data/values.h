#pragma once

// Reads and writes the values of samples, whether they are in memory or on disk.

#include <algorithm>
#include <numeric>
#include <span>

#include "data/samples.h"

namespace clcnn {

// `all` has the same number of entries, perhaps none, for each of `count` samples.
template <class T>
std::vector<T> pick(const std::vector<T>& all, std::size_t count, std::span<const std::size_t> indices) {
  const std::size_t width = count == 0 ? 0 : all.size() / count;
  std::vector<T> picked;
  picked.reserve(indices.size() * width);
  for (const std::size_t index : indices) {
    picked.insert(picked.end(), all.begin() + index * width, all.begin() + (index + 1) * width);
  }
  return picked;
}

// Those samples' values, one after another. They must not be point lists.
Values gather_values(const Samples& samples, std::span<const std::size_t> indices);

// How many samples are worth reading or writing at a time.
std::size_t block_length(const Shape& sample);

// Calls `use` with spans of whole samples that together are all the values, in order.
template <class Use>
void for_each_block(const Samples& samples, const Use& use) {
  const auto use_span = [&](const auto& values) { use(std::span(values)); };
  if (!samples.on_disk) return std::visit(use_span, samples.values);
  std::vector<std::size_t> indices;
  for (std::size_t first = 0; first < samples.count; first += indices.size()) {
    indices.resize(std::min(block_length(samples.shape), samples.count - first));
    std::ranges::iota(indices, first);
    std::visit(use_span, gather_values(samples, indices));
  }
}

// Collects the values of samples: in memory while they take at most `memory` bytes, and else in a temporary
// file. They are kept as bytes until the first that is not given as one.
class ValueWriter {
 public:
  // `expected` is their number, where it is known.
  explicit ValueWriter(std::size_t memory, std::size_t expected = 0) : memory_(memory), expected_(expected) {}

  void append(std::span<const std::uint8_t> values);
  void append(std::span<const double> values);
  [[nodiscard]] bool holds_bytes() const { return std::holds_alternative<std::vector<std::uint8_t>>(kept_); }
  // Hands them all to samples that have their shape and count.
  void finish(Samples& samples);

 private:
  template <class T>
  void store(std::span<const T> values);
  void flush();
  void widen();

  std::size_t memory_;
  std::size_t expected_;
  std::size_t count_ = 0;
  Values kept_;  // those that are not in the file
  std::shared_ptr<DataFile> file_;
};

// Adds `count` samples that lie `stride` bytes apart in a file.
void add_on_disk(Samples& samples, std::shared_ptr<const DataFile> file, std::uint64_t offset,
                 std::uint64_t stride, std::size_t count);

}  // namespace clcnn
