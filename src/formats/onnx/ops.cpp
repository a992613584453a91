#include "formats/onnx/ops.h"

#include <fmt/core.h>

#include <algorithm>

namespace clcnn {
namespace {

constexpr std::size_t kMaxPooledAxes = 3;

// ONNX derives the output's size from the padding at both ends, where an op states the size itself.
int end_padding(const Axis& axis, std::int64_t input, std::int64_t output) {
  const std::int64_t least =
      (output - 1) * axis.stride + std::int64_t{axis.dilation} * (axis.size - 1) + 1 - input - axis.padding;
  // Equal ends, where they give that size, are what runtimes have fast paths for.
  return static_cast<int>(std::clamp<std::int64_t>(axis.padding, least, least + axis.stride - 1));
}

OnnxInts each(const std::vector<Axis>& window, int Axis::* member) {
  OnnxInts values;
  for (const Axis& axis : window) values.push_back(axis.*member);
  return values;
}

// A weight for every filter and input channel: zero where a table or the groups connect none.
std::vector<double> spread_weights(const Contraction& op, const std::vector<double>& weights, int filters,
                                   int channels, std::int64_t taps) {
  std::vector<double> spread(taps * filters * channels);
  auto next = weights.begin();
  const auto connect = [&](std::int64_t filter, int channel) {
    for (std::int64_t tap = 0; tap < taps; ++tap)
      spread[(filter * channels + channel) * taps + tap] += *next++;
  };
  const int group_size = channels / op.groups;
  for (int filter = 0; filter < filters; ++filter) {
    if (op.table.empty()) {
      for (int i = 0; i < group_size; ++i) connect(filter, filter / (filters / op.groups) * group_size + i);
    } else {
      for (const int channel : op.table[filter]) connect(filter, channel);
    }
  }
  return spread;
}

// Visits one op's kind.
class OpWriter {
 public:
  OpWriter(OnnxWriter& writer, const Graph& graph, const Weights& weights, const Op& op,
           const std::vector<OnnxValue>& results)
      : writer_(writer), graph_(graph), weights_(weights), op_(op) {
    for (const TensorId input : op.inputs) inputs_.push_back(results[input]);
  }

  OnnxValue operator()(const Input&) const { writer_.refuse("it is a second input"); }

  OnnxValue operator()(const Contraction& op) const {
    const bool flat = op_.shape.sizes.empty();
    std::vector<OnnxValue> inputs = {flat ? flattened(inputs_[0]) : inputs_[0], filters(op, flat)};
    if (op.bias) inputs.push_back(parameter(*op.bias, {op_.shape.channels}));
    if (flat) return writer_.node("Gemm", inputs, {{"transB", 1}});
    OnnxAttributes attributes = placement(op.window);
    attributes.emplace_back("dilations", each(op.window, &Axis::dilation));
    attributes.emplace_back("group", op.groups);
    return writer_.node("Conv", inputs, attributes);
  }

  OnnxValue operator()(const Window& op) const {
    if (op.regions) {
      writer_.refuse(
          "fractional_max_pool draws random regions in inference too, which ONNX has no operator for; "
          "train with max_pool instead");
    }
    if (op.window.size() > kMaxPooledAxes) {
      writer_.refuse("ONNX Runtime pools over at most 3 axes; use a conv with a stride instead");
    }
    if (op.window.empty()) return inputs_[0];
    OnnxAttributes attributes = placement(op.window);
    if (op.kind == Window::Kind::Max) return writer_.node("MaxPool", inputs_, attributes);
    attributes.emplace_back("count_include_pad", 1);
    return writer_.node("AveragePool", inputs_, attributes);
  }

  OnnxValue operator()(const Activation& op) const { return write_activation(writer_, op, inputs_[0]); }

  OnnxValue operator()(const Affine& op) const {
    const OnnxValue scaled = writer_.node("Mul", {inputs_[0], parameter(op.weight, per_channel(op_.shape))});
    return writer_.node("Add", {scaled, parameter(op.bias, per_channel(op_.shape))});
  }

  OnnxValue operator()(const Dropout&) const { return inputs_[0]; }

  OnnxValue operator()(const Sum&) const {
    OnnxValue sum = inputs_[0];
    for (std::size_t i = 1; i < inputs_.size(); ++i) sum = writer_.node("Add", {sum, inputs_[i]});
    return sum;
  }

  OnnxValue operator()(const Normalize& op) const {
    std::vector<OnnxValue> inputs = inputs_;
    for (const ParameterId id : {op.weight, op.bias, op.running_mean, op.running_var}) {
      inputs.push_back(parameter(id, {op_.shape.channels}));
    }
    return writer_.node("BatchNormalization", inputs, {{"epsilon", op.epsilon}});
  }

  OnnxValue operator()(const Softmax&) const { return writer_.node("Softmax", inputs_, {{"axis", 1}}); }

  OnnxValue operator()(const Join&) const {
    if (inputs_.size() == 1) return writer_.reshape(inputs_[0], op_.shape);
    const auto fits = [this](TensorId input) { return graph_.ops[input].shape.sizes == op_.shape.sizes; };
    if (std::ranges::all_of(op_.inputs, fits)) return writer_.node("Concat", inputs_, {{"axis", 1}});
    std::vector<OnnxValue> rows;
    for (const OnnxValue& input : inputs_) rows.push_back(flattened(input));
    return writer_.reshape(writer_.node("Concat", rows, {{"axis", 1}}), op_.shape);
  }

 private:
  [[nodiscard]] const Shape& input_shape() const { return graph_.ops[op_.inputs[0]].shape; }
  [[nodiscard]] OnnxValue flattened(const OnnxValue& value) const { return writer_.node("Flatten", {value}); }

  [[nodiscard]] std::string name_of(ParameterId id) const {
    return fmt::format("layers.{}.{}", graph_.parameters[id].layer, graph_.parameters[id].name);
  }

  [[nodiscard]] OnnxValue parameter(ParameterId id, const OnnxInts& dims) const {
    return writer_.floats(name_of(id), dims, weights_[id]);
  }

  // Neither Conv nor Gemm has a table, and Gemm has no groups.
  [[nodiscard]] OnnxValue filters(const Contraction& op, bool flat) const {
    const int count = op_.shape.channels;
    const int channels = input_shape().channels;
    const int read = flat ? channels : channels / op.groups;
    std::int64_t taps = 1;
    OnnxInts dims = {count, read};
    for (const Axis& axis : op.window) {
      taps *= axis.size;
      dims.push_back(axis.size);
    }
    if (flat) dims = {count, read * taps};
    if (op.table.empty() && (!flat || op.groups == 1)) return parameter(op.weight, dims);
    writer_.check_room(std::int64_t{count} * channels);  // first, so that the next product fits
    writer_.check_room(taps * count * channels);
    return writer_.floats(name_of(op.weight), dims,
                          spread_weights(op, weights_[op.weight], count, channels, taps));
  }

  [[nodiscard]] OnnxAttributes placement(const std::vector<Axis>& window) const {
    OnnxInts pads = each(window, &Axis::padding);
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
      pads.push_back(end_padding(window[axis], input_shape().sizes[axis], op_.shape.sizes[axis]));
    }
    return {{"kernel_shape", each(window, &Axis::size)},
            {"strides", each(window, &Axis::stride)},
            {"pads", pads}};
  }

  OnnxWriter& writer_;
  const Graph& graph_;
  const Weights& weights_;
  const Op& op_;
  std::vector<OnnxValue> inputs_;
};

}  // namespace

OnnxValue write_ops(OnnxWriter& writer, const Graph& graph, const Weights& weights, const OnnxValue& input) {
  std::vector<OnnxValue> results = {input};
  for (const Op& op : std::span(graph.ops).subspan(1)) {
    writer.enter(op.label);
    results.push_back(std::visit(OpWriter(writer, graph, weights, op, results), op.kind));
  }
  return results.back();
}

}  // namespace clcnn
