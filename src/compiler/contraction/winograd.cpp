#include "compiler/contraction/winograd.h"

#include <algorithm>

#include "compiler/arithmetic.h"
#include "compiler/contraction/winograd_tiling.h"
#include "compiler/map.h"

namespace clcnn {
namespace {

// Along each axis. A transform holds a whole tile in registers.
constexpr int kMostPoints = 6;
// With this many tiles in a batch, transforming the filters takes about 2% of a layer's time.
constexpr std::int64_t kTilesThatHideFilters = 256;
// A batch's spectra come from memory, which is no nearer for narrow vectors than for wide ones. This is its
// least cost for a number, in the time of so many multiplications.
constexpr double kLeastSpectrumCost = 48;

class WinogradMethod : public Method {
 public:
  WinogradMethod(Builder& builder, const Product& product, const Contraction& contraction)
      : builder_(builder),
        product_(product),
        tilings_(tilings_of(product, contraction, kMostPoints)),
        spread_(describe_product(builder.target(), spectrum_shape(product.x_pitch),
                                 points_of(tilings_) * product.x_pitch,
                                 spectrum_shape(product.layout.padded_filters),
                                 {.window = {{}, {}}, .groups = points_of(tilings_)})),
        multiply_(plain_method(builder, spread_)) {}

  ValueId forward(ValueId x, BufferId weights) override {
    weights_ = weights;
    const BufferId spread = spread_weights();
    return from_spectrum(multiply_->forward(to_spectrum(builder_.pin(x), Side::Input), spread), Side::Output);
  }

  ValueId input_gradient(ValueId gradient) override {
    const ValueId spectrum = gradient_spectrum(gradient);
    if (!spreads_weights_twice()) return from_spectrum(multiply_->input_gradient(spectrum), Side::Input);
    const BufferId spread = spread_weights();
    return from_spectrum(
        direct_product(builder_, spread_, Pass::InputGradient, builder_.stored(spectrum), spread),
        Side::Input);
  }

  Parts weight_gradient(ValueId gradient, const PartsSink& sink) override {
    const Parts spread = multiply_->weight_gradient(gradient_spectrum(gradient),
                                                    builder_.temporary_parts(spread_.layout.size()));
    const Parts parts = sink(1, false);
    transform_weights(builder_, tilings_, product_.layout, spread_.layout, false, spread, parts.buffer);
    return parts;
  }

 private:
  enum class Side { Input, Output };

  [[nodiscard]] Shape spectrum_shape(int pitch) const {
    return {points_of(tilings_) * pitch, {tilings_[0].tiles(), tilings_[1].tiles()}};
  }

  BufferId spread_weights() {
    const BufferId spread = builder_.add_buffer({.count = spread_.layout.size()});
    transform_weights(builder_, tilings_, product_.layout, spread_.layout, true, {weights_, 1, 0}, spread);
    return spread;
  }

  // Rather than keep several times the weights' size from the forward pass.
  [[nodiscard]] bool spreads_weights_twice() const {
    const Target& target = builder_.target();
    return outgrows_cache(target, spread_.layout) &&
           builder_.rows(spread_.output, false) * target.lanes >= kTilesThatHideFilters;
  }

  ValueId gradient_spectrum(ValueId gradient) {
    if (gradient != gradient_) gradient_spectrum_ = to_spectrum(gradient, Side::Output);
    gradient_ = gradient;
    return gradient_spectrum_;
  }

  [[nodiscard]] Task tensor_transform(Side side, bool to_spectrum) const {
    const Target& target = builder_.target();
    const bool input = side == Side::Input;
    const Shape& shape = input ? product_.input : product_.output;
    const Shape& spectrum = input ? spread_.input : spread_.output;
    const int pitch = spectrum.channels / points_of(tilings_);
    const int columns = ceil_div(to_spectrum ? pitch : shape.channels, target.vec_channels());
    Task task =
        transform_task(tilings_, to_spectrum ? "to points" : "from points",
                       input ? &WinogradMatrices::input : &WinogradMatrices::output, input != to_spectrum);
    task.fused = spread_.fused;
    task.heavy = is_heavy_pass(target, spectrum);
    task.count = std::int64_t{columns} * target.blocks_in(task.fused);
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const std::string name = kAxisNames.at(axis);
      const Tiling& tiling = tilings_.at(axis);
      const int grid =
          input && !to_spectrum ? ceil_div(tiling.input + tiling.padding, tiling.step) : tiling.tiles();
      task.count *= grid;
      task.instance.define("GRID_" + name, grid)
          .define("TILES_" + name, tiling.tiles())
          .define("PADDING_" + name, input ? tiling.padding : 0)
          .define(axis == 0 ? "HEIGHT" : "LENGTH", input ? tiling.input : tiling.output);
    }
    task.instance.define("TO_SPECTRUM", to_spectrum)
        .define("FROM_SPECTRUM", !to_spectrum)
        .define("POINTS", points_of(tilings_))
        .define("SPECTRUM_PITCH", pitch)
        .define("CHANNELS", shape.channels)
        .define("COLUMNS", columns);
    return task;
  }

  ValueId to_spectrum(ValueId tensor, Side side) {
    const Shape& shape = side == Side::Input ? spread_.input : spread_.output;
    const BufferId spectrum = builder_.tensor_buffer(shape, shape.channels, Format::Real);
    Task task = tensor_transform(side, true);
    task.instance.loaded = tensor;
    task.instance.writes("SPECTRUM", spectrum);
    builder_.add(std::move(task));
    return builder_.stored_value(shape, shape.channels, spectrum);
  }

  ValueId from_spectrum(ValueId spectrum, Side side) {
    Task task = tensor_transform(side, false);
    task.instance.reads("SPECTRUM", builder_.stored(spectrum));
    return builder_.add_producer(std::move(task), side == Side::Input ? product_.input : product_.output, 1);
  }

  Builder& builder_;
  Product product_;
  Tilings tilings_;
  Product spread_;
  std::unique_ptr<Method> multiply_;
  BufferId weights_ = kNone;
  ValueId gradient_ = kNone;
  ValueId gradient_spectrum_ = kNone;
};

}  // namespace

std::string winograd_obstacle(const Target& target, const Product& product, const Contraction& contraction) {
  const bool spaced = std::ranges::any_of(
      contraction.window, [](const Axis& axis) { return axis.stride > 1 || axis.dilation > 1; });
  return spaced ? "it needs a stride and a dilation of 1"
                : tiling_obstacle(target, product, contraction, kMostPoints);
}

double winograd_cost(const Target& target, const Product& product, const Contraction& contraction) {
  const double per_number = memory_cost(target);
  const double per_point = target.lanes > 1 ? std::max(per_number, kLeastSpectrumCost) : per_number;
  // On a GPU, the extra launches.
  const double fixed = target.on_cpu() ? 1e6 : 2e6 * target.device.compute_units;
  const Tilings tilings = tilings_of(product, contraction, kMostPoints);
  const double tiles = 1.0 * tilings[0].tiles() * tilings[1].tiles() * target.blocks * target.lanes;
  const double channels = product.x_pitch;
  const double filters = product.layout.padded_filters;
  return fixed + points_of(tilings) * (tiles * (channels * filters + per_point * (channels + filters)) +
                                       1.5 * per_number * channels * filters);
}

std::unique_ptr<Method> winograd_method(Builder& builder, const Product& product,
                                        const Contraction& contraction) {
  return std::make_unique<WinogradMethod>(builder, product, contraction);
}

}  // namespace clcnn
