#include "compiler/contraction/unfolding.h"

#include <algorithm>

#include "compiler/arithmetic.h"
#include "compiler/parameters.h"

namespace clcnn {
namespace {

// The room of a group's filters in the result.
int filter_pitch(const Target& target, const Product& product) {
  return product.groups == 1 ? product.group_filters()
                             : round_up(product.group_filters(), target.vec_channels());
}

// A window, split into the axes that are copied and those that the product still walks.
struct Split {
  Split(const Target& target, const Product& product, const Contraction& contraction, Unfolded unfolded)
      : copied(contraction.window), walked(contraction.window), sizes(product.output.sizes) {
    for (std::size_t a = 0; a < sizes.size(); ++a) {
      const bool copies = unfolded == Unfolded::Windows || a + 1 == sizes.size();
      (copies ? walked : copied)[a] = {};
      if (!copies) sizes[a] = product.input.sizes[a];
      taps *= copied[a].size;
    }
    group_pitch = round_up(std::int64_t{product.depth} * taps, target.vec_channels());
    numbers = static_cast<double>(Shape{1, sizes}.positions()) * target.blocks * target.lanes *
              product.groups *
              static_cast<double>(std::max<std::int64_t>(
                  group_pitch,
                  product.groups == 1 && unfolded == Unfolded::Lines ? 0 : filter_pitch(target, product)));
  }

  std::vector<Axis> copied;
  std::vector<Axis> walked;
  std::vector<int> sizes;  // of the copy
  int taps = 1;            // in one of its rows
  std::int64_t group_pitch = 0;
  double numbers = 0;  // of the largest tensor that the method adds
};

Product flat_product(const Target& target, const Product& product, const Split& split) {
  const auto channels = static_cast<int>(split.group_pitch * product.groups);
  Product flat = describe_product(
      target, {channels, split.sizes}, channels,
      {filter_pitch(target, product) * product.groups, product.output.sizes},
      {.window = split.walked, .groups = product.groups, .algorithm = Contraction::Algorithm::Gemm});
  if (flat.output == product.output) flat.pool_winners = product.pool_winners;
  return flat;
}

class UnfoldingMethod : public Method {
 public:
  UnfoldingMethod(Builder& builder, const Product& product, const Split& split)
      : builder_(builder),
        product_(product),
        copying_(split.copied, product.input.sizes, split.sizes),
        flat_(flat_product(builder.target(), product, split)),
        multiply_(plain_method(builder, flat_)) {}

  [[nodiscard]] Format weight_format() const override {
    return shares_weights() ? multiply_->weight_format() : Format::Real;
  }

  ValueId forward(ValueId x, BufferId weights) override {
    if (!shares_weights()) {
      const BufferId flat =
          builder_.add_buffer({.format = multiply_->weight_format(), .count = flat_.layout.size()});
      copy_weights({weights, 1, 0}, flat, false);
      weights = flat;
    }
    const ValueId rows = unfold(x, copying_, flat_.input);
    return regroup(multiply_->forward(rows, weights), product_.output);
  }

  ValueId input_gradient(ValueId gradient) override {
    const ValueId rows = multiply_->input_gradient(flat_gradient(gradient));
    return unfold(rows, copying_.transposed(), product_.input);
  }

  Parts weight_gradient(ValueId gradient, const PartsSink& sink) override {
    if (shares_weights()) return multiply_->weight_gradient(gradient, sink);
    const PartsSink room = builder_.temporary_parts(flat_.layout.size());
    Parts flat = multiply_->weight_gradient(flat_gradient(gradient), room);
    if (!builder_.target().on_cpu() && flat.count > 2 * kMostUpdateParts)
      flat = fold_parts(builder_, flat, flat.stride, ceil_div(flat.count, kMostUpdateParts), false, room);
    const Parts parts = sink(1, false);
    copy_weights(flat, parts.buffer, true);
    return parts;
  }

 private:
  // Without padding between the taps or the groups, the two layouts are one.
  [[nodiscard]] bool shares_weights() const {
    const WeightLayout& layout = product_.layout;
    return flat_.output == product_.output && layout.padded_channels == product_.depth &&
           flat_.layout.size() == layout.size() && flat_.layout.filter_block == layout.filter_block;
  }

  ValueId flat_gradient(ValueId gradient) {
    if (gradient != gradient_) flat_gradient_ = regroup(gradient, flat_.output);
    gradient_ = gradient;
    return flat_gradient_;
  }

  ValueId gather_from(ValueId from, const Shape& shape, Instance instance) {
    from = builder_.pin(from);
    instance.reads("X", builder_.stored(from))
        .define("X_PITCH", builder_.value(from).pitch)
        .define("GROUPS", product_.groups);
    return builder_.pin(builder_.gather(shape, std::move(instance)));
  }

  ValueId unfold(ValueId from, const Geometry& geometry, const Shape& shape) {
    Instance instance;
    geometry.define(instance);
    instance.files.emplace_back("unfold.cl");
    instance.define("DEPTH", product_.depth).define("GROUP_PITCH", flat_.depth);
    return gather_from(from, shape, std::move(instance));
  }

  ValueId regroup(ValueId from, const Shape& shape) {
    if (flat_.output == product_.output) return from;
    Instance instance{.files = {"regroup.cl"}};
    instance.define("GROUP_CHANNELS", product_.group_filters())
        .define("GROUP_PITCH", shape.channels / product_.groups)
        .define("X_GROUP_PITCH", builder_.value(from).shape.channels / product_.groups);
    return gather_from(from, shape, std::move(instance));
  }

  void copy_weights(const Parts& from, BufferId to, bool backward) {
    Task task{.label = "filters", .count = (backward ? product_ : flat_).layout.size()};
    task.instance.files = {"weights.cl", "unfold_weights.cl"};
    define_layout(task.instance, product_.layout);
    task.instance.reads("X", from.buffer)
        .writes("Y", to)
        .define("BACKWARD", backward)
        .define("TAPS", product_.layout.taps)
        .define("COPIED_TAPS", copying_.taps())
        .define("DEPTH", product_.depth)
        .define("GROUPS", product_.groups)
        .define("GROUP_FILTERS", product_.group_filters())
        .define("FILTER_PITCH", flat_.group_filters())
        .define("FLAT_FILTERS", flat_.layout.padded_filters)
        .define("FLAT_CHANNELS", flat_.layout.padded_channels)
        .define("FLAT_BLOCK", flat_.layout.filter_block)
        .define("PARTS", from.count)
        .define("PART_STRIDE", from.stride);
    builder_.add(std::move(task));
  }

  Builder& builder_;
  Product product_;
  Geometry copying_;
  Product flat_;
  std::unique_ptr<Method> multiply_;
  ValueId gradient_ = kNone;
  ValueId flat_gradient_ = kNone;
};

}  // namespace

bool unfolding_differs(const Target& target, const Product& product, const Contraction& contraction) {
  if (product.folded_positions > 1 || product.output.sizes.empty()) return false;
  const bool pointwise =
      std::ranges::all_of(contraction.window, [](const Axis& axis) { return axis == Axis{}; });
  const bool aligned =
      product.depth % target.vec_channels() == 0 && filter_pitch(target, product) == product.group_filters();
  return !pointwise || (product.groups > 1 && !aligned);
}

std::string unfolding_obstacle(const Target& target, const Product& product, const Contraction& contraction,
                               Unfolded unfolded) {
  return size_obstacle(target, "its unfolded input", Split(target, product, contraction, unfolded).numbers);
}

double unfolding_cost(const Target& target, const Product& product, const Contraction& contraction,
                      Unfolded unfolded) {
  const Split split(target, product, contraction, unfolded);
  const double copying = memory_cost(target) * split.numbers;
  if (!product.tiled) return copying;
  // A tiled product multiplies the channels that pad each tap, and the copy has fewer of them.
  const double padding_saved =
      1.0 * split.taps * product.layout.padded_channels - static_cast<double>(split.group_pitch);
  constexpr double kExtraKernels = 1.5e6;  // for each compute unit
  return copying + kExtraKernels * target.device.compute_units -
         product.work() * target.blocks * padding_saved / split.taps / product.depth;
}

std::unique_ptr<Method> unfolding_method(Builder& builder, const Product& product,
                                         const Contraction& contraction, Unfolded unfolded) {
  return std::make_unique<UnfoldingMethod>(builder, product,
                                           Split(builder.target(), product, contraction, unfolded));
}

}  // namespace clcnn
