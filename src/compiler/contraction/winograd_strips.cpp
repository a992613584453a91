#include "compiler/contraction/winograd_strips.h"

#include <algorithm>

#include "compiler/contraction/winograd_tiling.h"

namespace clcnn {
namespace {

// The columns that share one reading of a strip's points.
constexpr int kPanel = 16;
// A strip adds to the whole gradient, which pays once it has this many products for each weight.
constexpr int kGradientSamples = 32;

// One pass, in the terms of winograd_strips.cl.
struct StripPass {
  Tilings tilings;  // whose outputs are what the pass's tiles cover
  int depth;
  int columns;
  bool fused;
  int tiles;  // of one run of the task
  int strip = 0;
  int tile = 0;
  int panel = 0;
  std::size_t scratch = 0;

  [[nodiscard]] int strips() const { return ceil_div(tiles, strip); }
};

// Each phase of the input gradient is a convolution of the output's gradient with filters turned round.
Tilings reversed(Tilings tilings) {
  for (Tiling& tiling : tilings) tiling.output = ceil_div(tiling.input, tiling.stride);
  return tilings;
}

// Takes the longest strip that fits the cache, if any does.
std::optional<StripPass> plan_pass(const Target& target, const Product& product, const Tilings& tilings,
                                   Pass pass) {
  const bool swapped = pass == Pass::InputGradient;
  const bool weights = pass == Pass::WeightGradient;
  StripPass own{.tilings = swapped ? reversed(tilings) : tilings,
                .depth = swapped ? product.output.channels : product.depth * phases_of(tilings),
                .columns = swapped ? product.depth : product.output.channels,
                .fused = product.fused && !weights};
  own.tiles = own.tilings[0].tiles() * own.tilings[1].tiles() * target.blocks_in(own.fused);
  const int sums = target.vector_registers() / 2;
  const int gradient_panel =
      product.layout.padded_filters % (2 * target.width) == 0 ? 2 * target.width : target.width;
  own.panel = weights ? gradient_panel : kPanel;
  for (int strip = weights ? kGradientSamples / target.lanes : 2; strip >= 1; strip /= 2) {
    if (round_up(own.tiles, strip) > own.tiles * 9 / 8) continue;
    own.strip = strip;
    own.tile = weights ? sums * target.width / own.panel : std::min(sums / strip, target.width);
    own.scratch = static_cast<std::size_t>((own.depth + own.panel) * strip + 2) * points_of(tilings) *
                  target.width * target.real_bytes();
    if (own.scratch <= target.local_memory() / 4 * 3) return own;
  }
  return std::nullopt;
}

// Each leaves a whole gradient.
int gradient_parts(const Target& target, const StripPass& pass) {
  return std::min(pass.strips(), target.device.compute_units);
}

class StripsMethod : public Method {
 public:
  StripsMethod(Builder& builder, const Product& product, const Contraction& contraction, int most_points)
      : builder_(builder),
        product_(product),
        tilings_(tilings_of(product, contraction, most_points)),
        spread_{.padded_filters = points_of(tilings_) * product.layout.padded_filters,
                .padded_channels = product.layout.padded_channels * phases_of(tilings_),
                .filter_block = builder.target().width} {}

  // Batch norm and an activation cost less at each read than a pass of their own.
  ValueId forward(ValueId x, BufferId weights) override {
    x_ = builder_.pin_if_worthwhile(x);
    weights_ = builder_.add_buffer({.count = spread_.size()});
    transform_weights(builder_, tilings_, product_.layout, spread_, true, {weights, 1, 0}, weights_);
    return convolve(Pass::Forward, x_);
  }

  ValueId input_gradient(ValueId gradient) override { return convolve(Pass::InputGradient, gradient); }

  Parts weight_gradient(ValueId gradient, const PartsSink& sink) override {
    const StripPass pass = plan(Pass::WeightGradient);
    const BufferId dy = builder_.stored(gradient);
    const Parts spread =
        builder_.temporary_parts(spread_.size())(gradient_parts(builder_.target(), pass), false);
    Task task = strips_task(Pass::WeightGradient, pass, x_, spread.count);
    task.label = "weights";
    task.instance.reads("DY", dy).writes("GRADIENT", spread.buffer).define("PART_STRIDE", spread.stride);
    builder_.add(std::move(task));
    const Parts parts = sink(1, false);
    transform_weights(builder_, tilings_, product_.layout, spread_, false, spread, parts.buffer);
    return parts;
  }

 private:
  [[nodiscard]] StripPass plan(Pass pass) const {
    return plan_pass(builder_.target(), product_, tilings_, pass).value();
  }

  ValueId convolve(Pass which, ValueId x) {
    const StripPass pass = plan(which);
    const int parts = pass.fused ? 1 : std::min(pass.strips(), 8 * builder_.target().device.compute_units);
    Task task = strips_task(which, pass, x, parts);
    task.sum_parts = parts;
    task.instance.reads("W", weights_);
    return builder_.add_producer(std::move(task), which == Pass::Forward ? product_.output : product_.input,
                                 1);
  }

  [[nodiscard]] Task strips_task(Pass which, const StripPass& pass, ValueId x, int parts) const {
    Task task{.fused = pass.fused, .count = parts, .scratch = pass.scratch, .heavy = true};
    const bool swapped = which == Pass::InputGradient;
    Instance& instance = task.instance;
    instance.files = {"sums.cl", "winograd_strips.cl"};
    instance.loaded = x;
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const std::string name = kAxisNames.at(axis);
      const std::string size = axis == 0 ? "HEIGHT" : "LENGTH";
      const Tiling& tiling = pass.tilings.at(axis);
      WinogradMatrices matrices(tiling.step, tiling.taps());
      if (which == Pass::WeightGradient) matrices.output = transposed(matrices.output);
      // Turning the patches and the tiles round lets the filters' points serve unchanged.
      if (swapped) {
        for (std::vector<double>& row : matrices.input) std::ranges::reverse(row);
        std::ranges::reverse(matrices.output);
      }
      instance.define_text("IN_MATRIX_" + name, listed(matrices.input))
          .define_text("OUT_MATRIX_" + name, listed(matrices.output))
          .define("POINTS_" + name, tiling.points())
          .define("STEP_" + name, tiling.step)
          .define("STRIDE_" + name, tiling.stride)
          .define("DILATION_" + name, tiling.dilation)
          .define("TILES_" + name, tiling.tiles())
          .define("PADDING_" + name, tiling.padding)
          .define("IN_" + size, swapped ? tilings_.at(axis).output : tiling.input)
          .define("OUT_" + size, swapped ? tiling.input : tiling.output);
    }
    instance.define("PADDED_FILTERS", product_.layout.padded_filters)
        .define("PADDED_CHANNELS", spread_.padded_channels);
    instance.define("WEIGHTS", which == Pass::WeightGradient)
        .define("SWAPPED", swapped)
        .define("DEPTH", pass.depth)
        .define("COLUMNS", pass.columns)
        .define("TILES", pass.tiles)
        .define("STRIP", pass.strip)
        .define("TILE", pass.tile)
        .define("PANEL", pass.panel)
        .define("PARTS", parts)
        .define("ROW_THREADS", 1)
        .define("COLUMN_THREADS", 1);
    return task;
  }

  Builder& builder_;
  Product product_;
  Tilings tilings_;
  WeightLayout spread_;
  ValueId x_ = kNone;
  BufferId weights_ = kNone;
};

}  // namespace

std::optional<double> strips_cost(const Target& target, const Product& product,
                                  const Contraction& contraction, int most_points) {
  if (target.lanes == 1 || !tiling_obstacle(target, product, contraction, most_points).empty())
    return std::nullopt;
  const Tilings tilings = tilings_of(product, contraction, most_points);
  const double weights = 1.0 * product.depth * phases_of(tilings) * product.output.channels;  // of each point
  // Transforming a number takes as long as this many multiplications.
  constexpr double kTransform = 12;
  const bool cached =
      2 * weights * points_of(tilings) * target.real_bytes() < static_cast<double>(target.local_memory());
  double total = 0;
  for (const Pass which : {Pass::Forward, Pass::InputGradient, Pass::WeightGradient}) {
    const std::optional<StripPass> pass = plan_pass(target, product, tilings, which);
    if (!pass) return std::nullopt;
    const double tiles =
        1.0 * pass->strips() * pass->strip * (pass->fused ? target.blocks : 1) * target.lanes;
    const double streaming = cached ? 1 : 1 + 0.4 / pass->strip;
    const int copies = which == Pass::WeightGradient ? gradient_parts(target, *pass) : 1;
    const int phases = which == Pass::InputGradient ? phases_of(tilings) : 1;
    total += tiles * (weights * streaming + kTransform * phases * (pass->depth + pass->columns)) +
             1.5 * memory_cost(target) * weights * copies;
  }
  return 1e6 + points_of(tilings) * total / 3;
}

std::unique_ptr<Method> strips_method(Builder& builder, const Product& product,
                                      const Contraction& contraction, int most_points) {
  return std::make_unique<StripsMethod>(builder, product, contraction, most_points);
}

}  // namespace clcnn
