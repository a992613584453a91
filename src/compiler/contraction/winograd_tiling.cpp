#include "compiler/contraction/winograd_tiling.h"

#include <ranges>

namespace clcnn {

std::string tiling_obstacle(const Target& target, const Product& product, const Contraction& contraction,
                            int most_points) {
  for (const auto& [axis, outputs] : std::views::zip(contraction.window, product.output.sizes)) {
    if (axis.dilation > outputs) return "its dilation would leave tiles empty";
    if (axis.dilation > 1 && axis.stride > 1) return "it takes a stride or a dilation, but not both";
    if (axis.stride > axis.size) return "it needs windows without gaps between them";
    if (ceil_div(axis.size, axis.stride) >= most_points)
      return "it takes sizes of up to " + std::to_string(most_points - 1);
  }
  if (contraction.window.size() > 2) return "it takes at most two axes";
  if (product.groups > 1) return "it takes no groups";
  if (product.geometry.taps() == 1) return "it needs a window of several taps that slides";
  if (target.precision == Precision::Bf16) return "its transforms would magnify the rounding of bf16";
  return product.x_pitch % target.vec_channels() == 0 ? "" : "the input's channels do not fill whole vectors";
}

Tilings tilings_of(const Product& product, const Contraction& contraction, int most_points) {
  Tilings tilings;
  for (std::size_t axis = 0; axis < contraction.window.size(); ++axis) {
    Tiling& best = tilings.at(axis + 2 - contraction.window.size());
    const Axis& own = contraction.window[axis];
    best = {product.input.sizes[axis],
            product.output.sizes[axis],
            own.size,
            own.stride,
            own.dilation,
            own.padding};
    for (Tiling other = best; other.points() <= most_points && other.step <= 4; ++other.step) {
      if (other.points() * other.tiles() < best.points() * best.tiles()) best = other;
    }
  }
  return tilings;
}

int points_of(const Tilings& tilings) {
  return tilings[0].points() * tilings[1].points();
}

int phases_of(const Tilings& tilings) {
  return tilings[0].stride * tilings[1].stride;
}

std::string listed(const Matrix& matrix) {
  std::string text;
  for (const std::vector<double>& row : matrix) {
    for (const double entry : row) text += real_literal(entry) + ", ";
  }
  return text;
}

Task transform_task(const Tilings& tilings, std::string label, Matrix WinogradMatrices::* which,
                    bool transpose) {
  Task task{.label = std::move(label)};
  task.instance.files = {"winograd.cl"};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::string name = kAxisNames.at(axis);
    const WinogradMatrices matrices(tilings.at(axis).step, tilings.at(axis).taps());
    const Matrix matrix = transpose ? transposed(matrices.*which) : matrices.*which;
    task.instance.define_text(name, listed(matrix))
        .define("IN_" + name, std::ssize(matrix.front()))
        .define("PATCH_" + name, std::ssize(matrix))
        .define("STEP_" + name, tilings.at(axis).step);
  }
  return task;
}

bool outgrows_cache(const Target& target, const WeightLayout& spread) {
  return target.on_cpu() && spread.size() > std::int64_t{1} << 21;
}

void transform_weights(Builder& builder, const Tilings& tilings, const WeightLayout& layout,
                       const WeightLayout& spread, bool spreads, const Parts& from, BufferId to) {
  Task task = transform_task(tilings, spreads ? "filters to points" : "filters from points",
                             &WinogradMatrices::filter, !spreads);
  task.count = layout.size() / layout.taps / builder.target().width * phases_of(tilings);
  // In a shared launch it would run at the step's start, and its result take up memory from then on.
  task.heavy = spreads && outgrows_cache(builder.target(), spread);
  task.instance.files.insert(task.instance.files.begin(), "weights.cl");
  define_layout(task.instance, layout);
  for (const auto& [name, tiling] : std::views::zip(kAxisNames, tilings)) {
    task.instance.define(std::string("SIZE_") + name, tiling.size)
        .define(std::string("STRIDE_") + name, tiling.stride);
  }
  task.instance.reads("X", from.buffer)
      .writes("Y", to)
      .define("TO_SPECTRUM", 0)
      .define("FROM_SPECTRUM", 0)
      .define("SPREADS", spreads)
      .define("TAPS", layout.taps)
      .define("SPREAD_BLOCK", spread.filter_block)
      .define("SPREAD_CHANNELS", spread.padded_channels)
      .define("PARTS", from.count)
      .define("PART_STRIDE", from.stride);
  builder.add(std::move(task));
}

}  // namespace clcnn
