#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace clcnn {

// How a parameter lies on the device, as kernels/weights.cl reads it. On the host it is
// [filter][channel][tap]; a plain vector has one channel and one tap. Padding holds zeroes.
struct WeightLayout {
  // A walk takes this many filters at a time, which keeps both sides in cache.
  static constexpr int kRun = 16;

  int filters = 0;
  int channels = 1;
  int taps = 1;
  int padded_filters = 0;
  int padded_channels = 1;
  int filter_block = 0;

  [[nodiscard]] std::int64_t size() const { return std::int64_t{padded_filters} * padded_channels * taps; }
  [[nodiscard]] std::int64_t host_size() const { return std::int64_t{filters} * channels * taps; }

  // Calls visit(host index, device index) for every weight.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for_each_of(0, filters, [&](int /*filter*/, std::int64_t host, std::int64_t at) { visit(host, at); });
  }

  // Calls visit(filter, host index, device index) for the weights of the filters before `end`.
  template <typename Visit>
  void for_each_of(int first, int end, const Visit& visit) const {
    const std::int64_t tap_stride = std::int64_t{padded_channels} * filter_block;
    for (int count = 0; first < end; first += count) {
      count = std::min(kRun, end - first);
      std::array<std::int64_t, kRun> starts{};
      for (int i = 0; i < count; ++i)
        starts[i] = (first + i) / filter_block * tap_stride * taps + (first + i) % filter_block;
      for (std::int64_t channel = 0; channel < channels; ++channel) {
        for (int i = 0; i < count; ++i) {
          const std::int64_t host = (std::int64_t{first + i} * channels + channel) * taps;
          const std::int64_t at = starts[i] + channel * filter_block;
          for (std::int64_t tap = 0; tap < taps; ++tap) visit(first + i, host + tap, at + tap * tap_stride);
        }
      }
    }
  }
};

}  // namespace clcnn
