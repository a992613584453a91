// The ops that work element by element.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/lowering.h"
#include "network/activations.h"

namespace clcnn {
namespace {

ValueId sum_of(Builder& builder, const std::vector<ValueId>& terms) {
  ValueId total = terms.front();
  for (std::size_t i = 1; i < terms.size(); ++i) total = builder.formula("$0 + $1", {total, terms[i]});
  return total;
}

bool any_wants_gradient(const StepLowering& lowering, const Op& op) {
  return std::ranges::any_of(op.inputs, [&](TensorId input) { return lowering.wants_gradient(input); });
}

// Whether a normalisation's rule gives the tensor.
bool is_normalized(const StepLowering& lowering, TensorId id) {
  const Op& op = lowering.op(id);
  const bool pooled = !op.inputs.empty() && lowering.only_maximum_of(op.inputs.front()) == &op;
  return std::holds_alternative<Normalize>((pooled ? lowering.op(op.inputs.front()) : op).kind);
}

}  // namespace

Lowered lower(StepLowering& lowering, TensorId id, const Activation& activation) {
  Builder& builder = lowering.builder();
  std::string arguments;
  for (const double argument : activation.arguments) arguments += ", " + real_literal(argument);
  const TensorId input = lowering.op(id).inputs.front();
  const ValueId x = lowering.value(input);
  const std::string forward = fmt::format("activate_{}($0{})", activation.name, arguments);
  const ValueId y = builder.formula(forward, {x});

  ValueId basis = activation_info(activation.name).slope_from_output ? y : x;
  // A normalisation's gradient reads its input anyway, and computing from that saves reading the output.
  if (basis == y && is_normalized(lowering, input)) basis = builder.formula(forward, {x});
  return unary(lowering, id, y,
               [&builder, basis, text = fmt::format("backward_{}($0, $1{})", activation.name, arguments)](
                   ValueId gradient) { return builder.formula(text, {gradient, basis}); });
}

Lowered lower(StepLowering& lowering, TensorId id, const Affine& affine) {
  Builder& builder = lowering.builder();
  Parameters& parameters = lowering.parameters();
  const TensorId input = lowering.op(id).inputs.front();
  const ValueId x = lowering.value(input);
  const ValueId weight = builder.channel_value(parameters.place_vector(affine.weight));
  const ValueId bias = builder.channel_value(parameters.place_vector(affine.bias));
  const ValueId y = builder.formula("$0 * $1 + $2", {x, weight, bias});
  if (!lowering.wants_gradient(input) && !lowering.trains(affine.weight) && !lowering.trains(affine.bias))
    return {y, nullptr};
  return {y, [=, &lowering, &builder, &parameters](ValueId gradient) {
            if (lowering.trains(affine.weight) || lowering.trains(affine.bias)) {
              gradient = builder.pin_if_worthwhile(gradient);
              builder.sum_rows({builder.formula("$0 * $1", {gradient, x})},
                               parameters.gradient(affine.weight));
              builder.sum_rows({gradient}, parameters.gradient(affine.bias));
            }
            lowering.add_gradient(input, builder.formula("$0 * $1", {gradient, weight}));
          }};
}

Lowered lower(StepLowering& lowering, TensorId id, const Dropout& dropout) {
  Builder& builder = lowering.builder();
  const Op& op = lowering.op(id);
  const ValueId x = lowering.value(op.inputs.front());
  if (!lowering.request().training) return {x, nullptr};
  Instance instance{.files = {"dropout.cl"}};
  instance.define("POSITIONS", op.shape.positions())
      .define("STREAM", id)
      .define("THRESHOLD", static_cast<std::int64_t>(dropout.rate * (1 << 24)))
      .define_real("SCALE", 1 / (1 - dropout.rate));
  const ValueId factor = builder.gather(op.shape, std::move(instance));
  const auto apply = [&builder, factor](ValueId value) {
    return builder.formula("$0 * $1", {value, factor});
  };
  return unary(lowering, id, apply(x), apply);
}

Lowered lower(StepLowering& lowering, TensorId id, const Sum& /*sum*/) {
  const Op& op = lowering.op(id);
  std::vector<ValueId> terms;
  for (const TensorId input : op.inputs) terms.push_back(lowering.value(input));
  const ValueId total = sum_of(lowering.builder(), terms);
  if (!any_wants_gradient(lowering, op)) return {total, nullptr};
  return {total, [&lowering, &op](ValueId gradient) {
            gradient = lowering.builder().pin_if_worthwhile(gradient);
            for (const TensorId input : op.inputs) lowering.add_gradient(input, gradient);
          }};
}

ValueId rearrange(Builder& builder, ValueId source, const Shape& shape, std::int64_t offset) {
  const Value from = builder.value(source);
  if (from.shape == shape && offset == 0) return source;
  Instance instance{.files = {"rearrange.cl"}};
  instance.limit_rows(from.used_rows)
      .reads("X", builder.stored(source))
      .define("OFFSET", offset)
      .define("CHANNELS", shape.channels)
      .define("POSITIONS", shape.positions())
      .define("X_CHANNELS", from.shape.channels)
      .define("X_POSITIONS", from.shape.positions())
      .define("X_PITCH", from.pitch);
  return builder.gather(shape, std::move(instance));
}

Lowered lower(StepLowering& lowering, TensorId id, const Join& /*join*/) {
  Builder& builder = lowering.builder();
  const Op& op = lowering.op(id);
  std::vector<ValueId> pieces;
  std::vector<Shape> shapes;
  std::vector<std::int64_t> starts{0};
  for (const TensorId input : op.inputs) {
    const ValueId x = lowering.value(input);
    shapes.push_back(builder.value(x).shape);
    pieces.push_back(rearrange(builder, x, lowering.stored_shape(id), -starts.back()));
    starts.push_back(starts.back() + shapes.back().elements());
  }
  const ValueId joined = sum_of(builder, pieces);
  if (!any_wants_gradient(lowering, op)) return {joined, nullptr};
  return {joined, [&lowering, &builder, &op, shapes, starts](ValueId gradient) {
            for (std::size_t i = 0; i < op.inputs.size(); ++i) {
              const TensorId input = op.inputs[i];
              lowering.add_gradient(input, rearrange(builder, gradient, shapes[i], starts[i]));
            }
          }};
}

}  // namespace clcnn
