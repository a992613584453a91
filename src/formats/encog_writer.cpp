#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "compiler/rewrite.h"
#include "formats/encog.h"
#include "network/activations.h"
#include "support/error.h"

namespace clcnn {
namespace {

// Encog puts a list of this many numbers or more into a block, with this many on a line.
constexpr std::size_t kLongList = 2048;

struct DenseLayer {
  int inputs = 0;
  int units = 0;
  std::vector<double> weights;
  std::vector<double> biases;  // may be empty
  std::string activation;      // its line; empty for none
};

// Exact, and without an exponent, as Encog's own numbers are.
std::string number_list(std::span<const double> values) {
  std::string text;
  std::array<char, 400> digits{};
  for (const double value : values) {
    if (!text.empty()) text += ',';
    text.append(
        digits.data(),
        std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::fixed).ptr);
  }
  return text;
}

std::string activation_line(std::string_view name, std::span<const double> arguments = {}) {
  return fmt::format(R"("{}Activation{}"{}{})", kEncogPackage, name, arguments.empty() ? "" : ",",
                     number_list(arguments));
}

// Reads a graph as a chain of dense layers.
class Chain {
 public:
  Chain(const Model& model, const std::string& source)
      : source_(source),
        graph_(fold_normalization(model.network.graph)),
        weights_(folding_changes(model.network.graph, model.weights).applied_to(model.weights)) {}

  std::vector<DenseLayer> layers() && {
    for (TensorId id = 1; id < std::ssize(graph_.ops); ++id) {
      const Op& op = graph_.ops[id];
      if (op.inputs != std::vector{id - 1}) refuse(op, "branches");
      std::visit([&](const auto& kind) { add(op, kind); }, op.kind);
    }
    if (layers_.empty()) refuse(graph_.ops.back(), "a network without a dense layer");
    return std::move(layers_);
  }

 private:
  [[noreturn]] void refuse(const Op& op, std::string_view what) const {
    throw InputError(fmt::format("{}: layer {}: an .eg file cannot express {}; export to another format",
                                 source_, op.label, what));
  }

  void add(const Op& op, const Contraction& contraction) {
    if (!op.shape.sizes.empty() || contraction.groups != 1 || !contraction.table.empty())
      refuse(op, "a convolution");
    layers_.push_back({.inputs = static_cast<int>(graph_.ops[op.inputs.front()].shape.elements()),
                       .units = op.shape.channels,
                       .weights = weights_[contraction.weight],
                       .biases = contraction.bias ? weights_[*contraction.bias] : std::vector<double>{}});
  }

  void add(const Op& op, const Activation& activation) {
    const bool plain_relu = activation.name == "relu";
    const std::string_view name = activation_info(plain_relu ? "threshold_relu" : activation.name).encog_name;
    if (name.empty()) refuse(op, "the activation " + activation.name);
    std::vector<double> arguments = activation.arguments;
    // Encog's ReLU has a second parameter, which it does not use.
    if (name == "ReLU") arguments.resize(2);
    activate(op, activation_line(name, arguments));
  }

  void add(const Op& op, const Softmax& /*softmax*/) {
    if (op.shape.positions() > 1) refuse(op, "a softmax at each position");
    activate(op, activation_line("SoftMax"));
  }

  // Neither changes a value in inference.
  static void add(const Op& /*op*/, const Dropout& /*dropout*/) {}
  static void add(const Op& /*op*/, const Join& /*reshape*/) {}

  template <typename Kind>
  void add(const Op& op, const Kind& /*other*/) {
    refuse(op, "this layer, only dense ones, dropout, and batch norm directly after a dense layer's sums");
  }

  void activate(const Op& op, std::string line) {
    if (layers_.empty() || !layers_.back().activation.empty())
      refuse(op, "an activation without a dense layer of its own");
    layers_.back().activation = std::move(line);
  }

  const std::string& source_;
  Graph graph_;
  Weights weights_;
  std::vector<DenseLayer> layers_;
};

void absorb(const Preprocessing& preprocessing, const Shape& input, DenseLayer& first) {
  if (std::ranges::any_of(preprocessing.offset, [](double offset) { return offset != 0; }))
    first.biases.resize(first.units);
  for (std::size_t i = 0; i < first.weights.size(); ++i) {
    const std::size_t channel = i % first.inputs / input.positions();
    if (!preprocessing.offset.empty() && !first.biases.empty())
      first.biases[i / first.inputs] += first.weights[i] * preprocessing.offset[channel];
    if (!preprocessing.scale.empty()) first.weights[i] *= preprocessing.scale[channel];
  }
}

// Encog's lists, which run from the output layer to the input.
struct FlatNetwork {
  std::vector<int> real_neurons;
  std::vector<int> all_neurons;
  std::vector<std::size_t> first_neuron;
  std::vector<std::size_t> first_weight;
  std::vector<double> values;
  std::vector<double> bias_values;
  std::vector<double> weights;

  void add_neurons(int count, bool bias) {
    real_neurons.push_back(count);
    all_neurons.push_back(count + (bias ? 1 : 0));
    first_neuron.push_back(values.size());
    first_weight.push_back(weights.size());
    values.resize(values.size() + count);
    if (bias) values.push_back(1);
    bias_values.push_back(bias ? 1 : 0);
  }

  void add_layer(const DenseLayer& layer) {
    for (std::ptrdiff_t unit = 0; unit < layer.units; ++unit) {
      std::copy_n(layer.weights.begin() + unit * layer.inputs, layer.inputs, std::back_inserter(weights));
      if (!layer.biases.empty()) weights.push_back(layer.biases[unit]);
    }
    add_neurons(layer.inputs, !layer.biases.empty());
  }
};

std::string network_section(const FlatNetwork& flat) {
  std::string text;
  int blocks = 0;
  const auto counts = [&](std::string_view key, const auto& list) {
    text += fmt::format("{}={}\n", key, fmt::join(list, ","));
  };
  const auto reals = [&](std::string_view key, std::span<const double> list) {
    if (list.size() < kLongList) {
      text += fmt::format("{}={}\n", key, number_list(list));
      return;
    }
    text += fmt::format("{}=##{}\n##double#{}\n", key, blocks++, list.size());
    for (std::size_t at = 0; at < list.size(); at += kLongList)
      text += fmt::format("   {}\n", number_list(list.subspan(at, std::min(kLongList, list.size() - at))));
    text += "##end\n";
  };
  const std::vector<int> zeroes(flat.real_neurons.size());
  text += fmt::format(
      "beginTraining=0\nconnectionLimit=0\nendTraining={}\nhasContext=f\ninputCount={}\noutputCount={}\n",
      zeroes.size() - 1, flat.real_neurons.back(), flat.real_neurons.front());
  for (const char* key : {"contextTargetOffset", "contextTargetSize", "layerContextCount"})
    counts(key, zeroes);
  counts("layerCounts", flat.all_neurons);
  counts("layerFeedCounts", flat.real_neurons);
  counts("layerIndex", flat.first_neuron);
  counts("weightIndex", flat.first_weight);
  reals("output", flat.values);
  reals("weights", flat.weights);
  reals("biasActivation", flat.bias_values);
  return text;
}

}  // namespace

std::string encog_text(const Model& model, const std::string& source) {
  std::vector<DenseLayer> layers = Chain(model, source).layers();
  if (model.step.preprocessing.delay != 0) {
    throw InputError(source +
                     ": an .eg file cannot express the shift of the clneural preprocessing; train with "
                     "another data.normalize");
  }
  if (model.step.views != Views::Single) {
    throw InputError(source + ": an .eg file cannot express test_views; train without that key");
  }
  absorb(model.step.preprocessing, model.network.graph.input(), layers.front());
  std::ranges::reverse(layers);

  FlatNetwork flat;
  std::string activations;
  flat.add_neurons(layers.front().units, false);
  for (const DenseLayer& layer : layers) {
    flat.add_layer(layer);
    activations += (layer.activation.empty() ? activation_line("Linear") : layer.activation) + '\n';
  }
  if (!std::ranges::all_of(flat.weights, [](double weight) { return std::isfinite(weight); }))
    throw InputError(source +
                     ": a weight is not finite once normalisation is folded in; train the model again");
  // The time is left at 0, so that a model always gives the same file.
  return fmt::format(
      "encog,BasicNetwork,java,3.4.1,1,0\n[BASIC]\n[BASIC:PARAMS]\n[BASIC:NETWORK]\n{}[BASIC:ACTIVATION]\n{}{"
      "}\n",
      network_section(flat), activations, activation_line("Linear"));
}

}  // namespace clcnn
