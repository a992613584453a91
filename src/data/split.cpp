#include "data/split.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "data/values.h"

namespace clcnn {
namespace {

std::uint64_t content_hash(std::span<const double> values) {
  if (std::ranges::all_of(values, is_byte)) {
    return clcnn::content_hash(std::vector<std::uint8_t>(values.begin(), values.end()));
  }
  return XXH3_64bits(values.data(), values.size_bytes());
}

// By coordinates, as positions would change with the size of the volume.
template <class T>
std::uint64_t points_hash(std::span<const T> values, const Shape& shape, const Points& points,
                          std::size_t sample) {
  std::vector<double> content;
  for (std::size_t point = points.starts[sample]; point < points.starts[sample + 1]; ++point) {
    std::uint32_t position = points.positions[point];
    for (auto size = shape.sizes.rbegin(); size != shape.sizes.rend(); position /= *size++)
      content.push_back(position % *size);
    content.append_range(values.subspan(point * shape.channels, shape.channels));
  }
  return content_hash(content);
}

void pick_points(const Samples& samples, const Points& all, std::span<const std::size_t> indices,
                 Samples& part) {
  Points& picked = part.points.emplace();
  std::vector<std::size_t> points;
  for (const std::size_t index : indices) {
    for (std::size_t point = all.starts[index]; point < all.starts[index + 1]; ++point)
      points.push_back(point);
    picked.starts.push_back(points.size());
  }
  picked.positions = pick(all.positions, all.positions.size(), points);
  std::visit([&](const auto& values) { part.values = pick(values, all.positions.size(), points); },
             samples.values);
}

}  // namespace

std::uint64_t content_hash(std::span<const std::uint8_t> values) {
  return XXH3_64bits(values.data(), values.size());
}

SampleHashes sample_hashes(const Samples& samples) {
  if (samples.hashes.size() == samples.count) return samples.hashes;
  const auto width = static_cast<std::size_t>(samples.shape.elements());
  SampleHashes hashes;
  for_each_block(samples, [&](auto values) {
    for (std::size_t sample = 0; sample < (samples.points ? samples.count : values.size() / width);
         ++sample) {
      hashes.push_back(samples.points ? points_hash(values, samples.shape, *samples.points, sample)
                                      : content_hash(values.subspan(sample * width, width)));
    }
  });
  return hashes;
}

Samples subset(const Samples& samples, std::span<const std::size_t> indices) {
  Samples part{.shape = samples.shape,
               .count = indices.size(),
               .labels = pick(samples.labels, samples.count, indices),
               .targets = pick(samples.targets, samples.count, indices),
               .hashes = pick(samples.hashes, samples.count, indices)};
  if (samples.points) {
    pick_points(samples, *samples.points, indices, part);
  } else if (samples.on_disk) {
    part.values = samples.values;
    part.on_disk = {samples.on_disk->files, pick(samples.on_disk->places, samples.count, indices)};
  } else {
    part.values = gather_values(samples, indices);
  }
  return part;
}

Split split_samples(Samples samples, double test_fraction, double validation_fraction) {
  if (test_fraction == 0 && validation_fraction == 0) return {std::move(samples)};
  samples.hashes = sample_hashes(samples);
  std::vector<std::size_t> train;
  std::vector<std::size_t> validation;
  std::vector<std::size_t> test;
  for (std::size_t sample = 0; sample < samples.count; ++sample) {
    // The two held-out sets grow from opposite ends, so that changing one leaves the other as it was.
    const double place = std::ldexp(static_cast<double>(samples.hashes[sample] >> 11), -53);
    (place < test_fraction ? test : place >= 1 - validation_fraction ? validation : train).push_back(sample);
  }
  return {subset(samples, train), subset(samples, validation), subset(samples, test)};
}

Samples without(const Samples& samples, const SampleHashes& sorted) {
  const SampleHashes hashes = sample_hashes(samples);
  std::vector<std::size_t> kept;
  for (std::size_t sample = 0; sample < samples.count; ++sample) {
    if (!std::ranges::binary_search(sorted, hashes[sample])) kept.push_back(sample);
  }
  return subset(samples, kept);
}

}  // namespace clcnn
