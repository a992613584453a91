#include "compiler/contraction/product.h"

#include <algorithm>

#include "compiler/arithmetic.h"

namespace clcnn {
namespace {

using Schedule = CompileOptions::Schedule;

// In a fused kernel every block reads all the weights for itself. That pays if it uses each of them many
// times, or if they are few.
constexpr int kFewUsesOfAWeight = 16;
constexpr int kManyUsesOfAWeight = 128;
constexpr std::int64_t kFewWeights = std::int64_t{64} * 1024;
constexpr std::int64_t kCachedWeights = std::int64_t{1024} * 1024;
// Among tiled layers, one of this many multiplications per compute unit is not worth its own launches.
constexpr double kTinyProduct = 16 * 1024;
constexpr int kSmallestTiledGroup = 128;

bool is_dense(const Shape& input, const Shape& output, const Contraction& contraction) {
  const auto covers = [](const Axis& axis, int size) {
    return axis.size == size && axis.padding == 0 && (axis.dilation == 1 || size == 1);
  };
  return contraction.groups == 1 && output.positions() == 1 &&
         std::ranges::equal(contraction.window, input.sizes, covers);
}

bool can_tile(const Target& target, const Product& product) {
  const bool aligned_groups =
      product.depth % target.width == 0 && product.group_filters() % target.width == 0;
  return !target.on_cpu() && target.device.max_group_size >= kSmallestTiledGroup &&
         (product.groups == 1 || aligned_groups);
}

bool suits_fusing(const Target& target, const Product& product) {
  if (target.schedule == Schedule::Tiled) {
    return product.work() * std::max(1.0, 1.0 * target.blocks / target.device.compute_units) <= kTinyProduct;
  }
  const std::int64_t uses = product.output.positions() * target.lanes;
  const std::int64_t weights = product.layout.size();
  const std::int64_t few = target.on_cpu() && uses < kFewUsesOfAWeight ? kFewWeights / 4 : kFewWeights;
  if (weights <= few || uses >= kManyUsesOfAWeight) return true;
  // A CPU's register tile needs several rows.
  return uses >= kFewUsesOfAWeight && product.output.positions() > 1 && weights <= kCachedWeights;
}

void choose_schedule(const Target& target, Product& product, Contraction::Algorithm algorithm) {
  const bool sparse = product.geometry.rule_book().has_value();
  product.fused =
      !sparse && target.fuses(product.input) && target.fuses(product.output) && suits_fusing(target, product);
  // Without matrix units, channels that only pad a vec cost as much as real ones.
  const bool mostly_padding = !sparse && target.precision != Precision::Bf16 &&
                              product.input.channels * 2 <= target.width && product.geometry.taps() > 1;
  product.tiled = can_tile(target, product) && algorithm != Contraction::Algorithm::Direct &&
                  (algorithm == Contraction::Algorithm::Gemm || (!product.fused && !mostly_padding));
  product.fused &= !product.tiled;
}

}  // namespace

int filter_block(const Target& target, int padded_filters) {
  if (!target.on_cpu() || padded_filters <= 4 * target.width) return padded_filters;
  // As wide as the widest register tile that will read it.
  int block = target.lanes > 1 ? 16 : 4 * target.width;
  while (padded_filters % block != 0) block /= 2;
  return block;
}

double Product::work() const {
  return static_cast<double>(output.elements()) * depth * geometry.taps();
}

Product describe_product(const Target& target, const Shape& input, int input_pitch, const Shape& output,
                         const Contraction& contraction, const std::optional<Geometry>& sparse) {
  const bool dense = !sparse && is_dense(input, output, contraction);
  Product product{.input = input,
                  .output = output,
                  .geometry = sparse  ? *sparse
                              : dense ? Geometry({}, {}, {})
                                      : Geometry(contraction.window, input.sizes, output.sizes),
                  .groups = contraction.groups,
                  .folded_positions = dense ? static_cast<int>(input.positions()) : 1};
  product.x_pitch = input_pitch * product.folded_positions;
  product.depth = product.folded_positions > 1 ? product.x_pitch : input.channels / product.groups;
  const int padded_filters = round_up(output.channels, target.width);
  product.layout = {.filters = output.channels,
                    .channels = product.depth,
                    .taps = product.geometry.taps(),
                    .padded_filters = padded_filters,
                    .padded_channels = product.groups == 1 ? product.x_pitch : product.depth,
                    .filter_block = filter_block(target, padded_filters)};
  choose_schedule(target, product, contraction.algorithm);
  // Many blocks of samples stream past a large dense layer's weights, and should fetch few that they do not
  // use.
  if (dense && target.lanes > 1 && !product.fused) product.layout.filter_block = target.width;
  return product;
}

bool reads_unpadded(const Target& target, const Shape& input, const Op& op) {
  const auto* contraction = std::get_if<Contraction>(&op.kind);
  if (contraction == nullptr || contraction->groups > 1) return false;
  if (contraction->algorithm == Contraction::Algorithm::Winograd) return false;
  const Product product = describe_product(target, input, input.channels, op.shape, *contraction);
  return !product.tiled || product.x_pitch % target.width == 0;
}

bool is_heavy(const Target& target, const Product& product) {
  const double per_unit = product.work() * target.blocks * target.lanes / target.device.compute_units;
  return per_unit > (target.on_cpu() ? 5e7 : target.precision == Precision::Bf16 ? 4e7 : 2e6);
}

bool fuses_weight_gradient(const Target& target, const Product& product) {
  // Each block leaves a whole gradient, which must be small next to the work of computing it.
  const std::int64_t uses = product.output.positions() * target.lanes;
  return product.fused && uses >= (target.on_cpu() ? 256 : 32);
}

Parts add_weight_gradient(Builder& builder, const Product& product, Task task, int parts, bool in_vecs,
                          const PartsSink& sink) {
  task.label = "weights";
  if (product.merge_update && parts == 1 && in_vecs && !task.fused) {
    product.merge_update(std::move(task));
    return {};
  }
  const Parts room = sink(parts, task.fused);
  task.instance.files.insert(task.instance.files.begin(), "gradient.cl");
  task.instance.writes("GRADIENT", room.buffer).define("PART_STRIDE", room.stride);
  builder.add(std::move(task));
  return room;
}

Instance product_instance(const Product& product, Pass pass) {
  Instance instance;
  (pass == Pass::InputGradient ? product.geometry.transposed() : product.geometry).define(instance);
  instance.files.emplace_back("weights.cl");
  define_layout(instance, product.layout);
  instance.define("GROUPS", product.groups);
  return instance;
}

void define_layout(Instance& instance, const WeightLayout& layout) {
  instance.define("PADDED_FILTERS", layout.padded_filters)
      .define("PADDED_CHANNELS", layout.padded_channels)
      .define("FILTER_BLOCK", layout.filter_block);
}

}  // namespace clcnn
