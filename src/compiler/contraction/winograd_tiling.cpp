#include "compiler/contraction/winograd_tiling.h"

namespace clcnn {

Tilings tilings_of(const Product& product, const Contraction& contraction) {
  Tilings tilings;
  for (std::size_t axis = 0; axis < contraction.window.size(); ++axis) {
    Tiling& best = tilings.at(axis + 2 - contraction.window.size());
    best = {product.input.sizes[axis], product.output.sizes[axis], contraction.window[axis].size,
            contraction.window[axis].padding};
    for (Tiling other = best; other.points() <= WinogradMatrices::kMostPoints && other.step <= 4;
         ++other.step) {
      if (other.points() * other.tiles() < best.points() * best.tiles()) best = other;
    }
  }
  return tilings;
}

int points_of(const Tilings& tilings) {
  return tilings[0].points() * tilings[1].points();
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
    const WinogradMatrices matrices(tilings.at(axis).step, tilings.at(axis).taps);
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
  task.count = layout.size() / layout.taps / builder.target().width;
  // In a shared launch it would run at the step's start, and its result take up memory from then on.
  task.heavy = spreads && outgrows_cache(builder.target(), spread);
  task.instance.files.insert(task.instance.files.begin(), "weights.cl");
  define_layout(task.instance, layout);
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
