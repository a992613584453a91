#include "network/initialize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <span>

#include "layers/layer.h"
#include "network/activations.h"

namespace clcnn {
namespace {

// Weights have a deviation of gain / sqrt(fan).
struct Scheme {
  std::string_view name;
  double gain = 1;
  bool normal = false;
  bool both_fans = false;  // the fan is the mean of the inputs and the outputs, not the inputs
};

constexpr std::size_t kFixedSchemes = 2;
constexpr std::array<Scheme, 10> kSchemes{{
    {.name = "auto"},
    {.name = "zeros", .gain = 0},
    {.name = "he_uniform", .gain = std::numbers::sqrt2},
    {.name = "he_normal", .gain = std::numbers::sqrt2, .normal = true},
    {.name = "lecun_uniform"},
    {.name = "lecun_normal", .normal = true},
    {.name = "glorot_uniform", .both_fans = true},
    {.name = "glorot_normal", .normal = true, .both_fans = true},
    {.name = "identity", .gain = std::numbers::inv_sqrt3},
    {.name = "whiten", .gain = 0},  // until the data is known
}};

// The last layer starts small, so that no output begins saturated or confidently wrong.
constexpr double kOutputGain = 0.5;

// Numbers of mean 0 and variance 1. The standard fixes the engine's bits but not its distributions', nor
// the last place of a logarithm, so a normal number is the sum of twelve uniform ones.
class Noise {
 public:
  explicit Noise(std::seed_seq&& seeds) : engine_(seeds) {}

  double next(bool normal) {
    if (!normal) return static_cast<double>(odd()) * (std::numbers::sqrt3 * 0x1p-32);
    std::int64_t sum = 0;
    for (int i = 0; i < 12; ++i) sum += odd();
    return static_cast<double>(sum) * 0x1p-33;
  }

 private:
  // Uniform between -2^32 and 2^32.
  std::int64_t odd() { return 2 * static_cast<std::int64_t>(engine_()) + 1 - (std::int64_t{1} << 32); }

  std::mt19937 engine_;
};

// Adding zero turns -0 into 0.
double single(double value) {
  return static_cast<float>(value) + 0.0F;
}

template <typename... Kinds>
bool is_any(const Op& op) {
  return (std::holds_alternative<Kinds>(op.kind) || ...);
}

// The gain of the first activation that a tensor reaches before any other weights.
double gain_after(const Graph& graph, TensorId tensor) {
  for (TensorId next = tensor + 1; next < std::ssize(graph.ops); ++next) {
    const Op& op = graph.ops[next];
    if (!std::ranges::contains(op.inputs, tensor)) continue;
    if (const auto* activation = std::get_if<Activation>(&op.kind))
      return activation_info(activation->name).gain;
    if (is_any<Contraction, Affine, Softmax>(op)) break;
    tensor = next;
  }
  return 1;
}

// What an op's inputs lie around: a half after a sigmoid.
double center_before(const Graph& graph, TensorId tensor) {
  const Op* op = &graph.ops[graph.ops[tensor].inputs.front()];
  while (is_any<Window, Dropout, Join>(*op)) op = &graph.ops[op->inputs.front()];
  const auto* activation = std::get_if<Activation>(&op->kind);
  return activation == nullptr ? 0 : activation_info(activation->name).center;
}

class Initializer {
 public:
  Initializer(const Network& network, std::uint32_t seed)
      : network_(network), graph_(network.graph), seed_(seed) {
    for (const Parameter& parameter : graph_.parameters) weights_.emplace_back(parameter.elements());
  }

  Weights run() && {
    for (TensorId tensor = 0; tensor < std::ssize(graph_.ops); ++tensor) {
      std::visit([&](const auto& op) { fill(op, tensor); }, graph_.ops[tensor].kind);
    }
    return std::move(weights_);
  }

 private:
  // The scheme of a weight's layer, with the gains multiplied in.
  [[nodiscard]] Scheme scheme_of(ParameterId weight, double auto_gain) const {
    const Init& init = network_.layers[graph_.parameters[weight].layer]->init;
    Scheme scheme =
        *std::ranges::find_if(kSchemes, [&](const Scheme& each) { return each.name == init.scheme; });
    scheme.gain *= init.gain * (scheme.name == "auto" ? auto_gain : 1);
    return scheme;
  }

  void fill(const Contraction& op, TensorId tensor) {
    const bool last = std::none_of(graph_.ops.begin() + tensor + 1, graph_.ops.end(), is_any<Contraction>);
    const Scheme scheme = scheme_of(op.weight, last ? kOutputGain : gain_after(graph_, tensor));
    const double center = scheme.name == "auto" ? center_before(graph_, tensor) : 0;
    const Shape& input = graph_.ops[graph_.ops[tensor].inputs.front()].shape;
    const Shape& output = graph_.ops[tensor].shape;
    std::vector<double>& values = weights_[op.weight];
    std::int64_t taps = 1;
    for (const Axis& axis : op.window) taps *= axis.size;
    const std::int64_t fan_out = output.sizes.empty() ? output.channels : std::ssize(values) / input.channels;

    // A stream per layer, so that changing one layer leaves the others' weights alone.
    Noise noise(std::seed_seq{seed_, static_cast<std::uint32_t>(graph_.parameters[op.weight].layer)});
    auto row = values.begin();
    for (int filter = 0; filter < output.channels; ++filter) {
      const std::int64_t fan_in =
          taps * (op.table.empty() ? input.channels / op.groups : std::ssize(op.table[filter]));
      if (fan_in == 0) continue;
      const double fan = static_cast<double>(fan_in + (scheme.both_fans ? fan_out : fan_in)) / 2;
      const double deviation = scheme.gain / std::sqrt(fan);
      std::generate_n(row, fan_in, [&] { return single(deviation * noise.next(scheme.normal)); });
      if (scheme.name == "identity") pass_input_through(op, output, filter, std::span(row, fan_in));
      if (op.bias) weights_[*op.bias][filter] = single(-center * std::accumulate(row, row + fan_in, 0.0));
      row += fan_in;
    }
  }

  // Makes the filter copy the input of its own number, if it has one.
  void pass_input_through(const Contraction& op, const Shape& output, int filter,
                          std::span<double> row) const {
    std::int64_t at = filter % (output.channels / op.groups);
    if (!op.table.empty()) at = std::ranges::find(op.table[filter], filter) - op.table[filter].begin();
    if (!output.sizes.empty()) {
      for (const Axis& axis : op.window) at = at * axis.size + (axis.size - 1) / 2;
    }
    if (at >= std::ssize(row)) return;
    std::ranges::fill(row, 0);
    row[at] = single(network_.layers[graph_.parameters[op.weight].layer]->init.gain);
  }

  void fill(const Affine& op, TensorId tensor) {
    const double scale = scheme_of(op.weight, gain_after(graph_, tensor)).gain;
    set_all(op.weight, scale);
    set_all(op.bias, -center_before(graph_, tensor) * scale);
  }

  void fill(const Normalize& op, TensorId /*tensor*/) {
    set_all(op.weight, scheme_of(op.weight, 1).gain);
    set_all(op.running_var, 1);
  }

  template <typename Kind>
  void fill(const Kind& /*without_parameters*/, TensorId /*tensor*/) {}

  void set_all(ParameterId parameter, double value) {
    std::fill(weights_[parameter].begin(), weights_[parameter].end(), single(value));
  }

  const Network& network_;
  const Graph& graph_;
  std::uint32_t seed_;
  Weights weights_;
};

}  // namespace

std::vector<std::string_view> init_scheme_names(bool with_random) {
  std::vector<std::string_view> names(with_random ? kSchemes.size() : kFixedSchemes);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = kSchemes[i].name;
  return names;
}

Weights initial_weights(const Network& network, std::uint32_t seed) {
  return Initializer(network, seed).run();
}

}  // namespace clcnn
