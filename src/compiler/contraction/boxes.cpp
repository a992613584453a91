#include "compiler/contraction/boxes.h"

#include <limits>

#include "compiler/arithmetic.h"

namespace clcnn {
namespace {

// The engine's limits, and the taps over which the kernel unrolls its search.
constexpr int kLongestBox = 256;
constexpr int kLongestStep = 8;
constexpr int kMostTaps = 64;
constexpr int kMapBytes = 128;
// wgmma reads 64 rows at a time, and starts only at every eighth.
constexpr int kProductRows = 64;
constexpr int kRowAlignment = 8;

}  // namespace

bool boxes_apply(const Target& target, const Product& product) {
  const Geometry& geometry = product.geometry;
  return !geometry.rule_book() && target.abilities.boxes && target.precision == Precision::Bf16 &&
         product.groups == 1 && geometry.axes() <= 2 && geometry.taps() <= kMostTaps &&
         geometry.side(0).step <= kLongestStep && geometry.side(1).step <= kLongestStep;
}

std::optional<Boxes> choose_boxes(const Geometry& geometry, int samples, const BoxWishes& wishes) {
  const Geometry::Side across = geometry.side(0);
  const Geometry::Side down = geometry.side(1);
  const int shared_taps = wishes.shares_taps ? geometry.line_reach() : 1;
  if (wishes.shares_taps && (shared_taps == 1 || across.step > 1 || geometry.phases() > 1))
    return std::nullopt;
  const int halo = (shared_taps - 1) * across.dilation;
  const int shortest = wishes.pools ? 2 : 1;
  std::optional<Boxes> best;
  double least = std::numeric_limits<double>::max();
  // Longer lines first: at equal work, their rows lie closer in memory.
  for (int length = wishes.rows; length >= shortest; length /= 2) {
    for (int height = geometry.axes() < 2 ? 1 : wishes.rows / length; height >= shortest; height /= 2) {
      Boxes boxes{length, height, wishes.rows / length / height, shared_taps, halo};
      if ((length + halo) * across.step > kLongestBox || height * down.step > kLongestBox) continue;
      if (wishes.shares_taps &&
          (boxes.samples < kRowAlignment || boxes.samples * length < kProductRows || halo > length))
        continue;
      boxes.count = std::int64_t{ceil_div(across.grid, length)} * ceil_div(down.grid, height) *
                    ceil_div(samples, boxes.samples);
      boxes.taps = (wishes.shares_taps ? shared_taps : geometry.useful_taps(0, length)) *
                   geometry.useful_taps(1, height);
      const double work = static_cast<double>(boxes.count) * (wishes.skips_padding ? boxes.taps : 1) *
                          (1 + 0.3 * halo / length);
      if (work < least * 0.98) {
        least = work;
        best = boxes;
      }
    }
  }
  return best;
}

TensorMap row_map(BufferId tensor, int pitch, const Geometry& geometry, int samples, const Boxes& boxes,
                  int channels) {
  const Geometry::Side across = geometry.side(0);
  const Geometry::Side down = geometry.side(1);
  return {tensor,
          {pitch, samples, across.from, down.from},
          {1, pitch * across.from * down.from, pitch, pitch * across.from},
          {channels, boxes.samples, (boxes.across + boxes.halo) * across.step, boxes.down * down.step},
          {1, 1, across.step, down.step}};
}

BufferId add_tensor_map(Builder& builder, const TensorMap& map) {
  const BufferId buffer =
      builder.add_buffer({.format = Format::Byte, .count = kMapBytes, .persistent = true});
  Task task{.label = "maps", .count = 1, .threads = builder.target().group_size, .scratch = kMapBytes};
  task.any_stage = true;
  task.instance.files = {"tensor_map.cl"};
  task.instance.bindings.push_back({.name = "X", .buffer = map.tensor, .address_only = true});
  task.instance.writes("MAP", buffer)
      .define_axes("EXTENT", map.extents)
      .define_axes("PITCH", map.pitches)
      .define_axes("BOX", map.box)
      .define_axes("STEP", map.steps);
  builder.add(std::move(task));
  return buffer;
}

}  // namespace clcnn
