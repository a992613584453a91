#include "reference/network.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "reference/batch.h"
#include "reference/ops.h"

namespace clcnn::reference {
namespace {

std::vector<Tensor> run_forward(const Graph& graph, const Weights& weights, const Tensor& input,
                                const std::optional<Draws>& training, std::uint32_t pass = 0) {
  std::vector<Tensor> values{input};
  for (TensorId id = 1; id < std::ssize(graph.ops); ++id) {
    values.push_back(forward({graph, weights, values, training, id, pass}));
  }
  return values;
}

// A loss of one sample, and its derivative by each output.
struct SampleLoss {
  double value = 0;
  Row slope;
};

SampleLoss squared_error(const Row& outputs, const Row& targets) {
  SampleLoss loss;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const double error = outputs[i] - targets[i];
    loss.value += 0.5 * error * error;
    loss.slope.push_back(error);
  }
  return loss;
}

SampleLoss cross_entropy(const Row& logits, Row targets, double smoothing) {
  for (double& target : targets)
    target = (1 - smoothing) * target + smoothing / static_cast<double>(targets.size());
  const double total = std::ranges::fold_left(targets, 0.0, std::plus());
  const double largest = *std::ranges::max_element(logits);
  double sum = 0;
  for (const double logit : logits) sum += std::exp(logit - largest);

  SampleLoss loss;
  for (std::size_t i = 0; i < logits.size(); ++i) {
    const double log_probability = logits[i] - largest - std::log(sum);
    loss.value -= targets[i] * log_probability;
    loss.slope.push_back(total * std::exp(log_probability) - targets[i]);
  }
  return loss;
}

TensorId loss_input(const Graph& graph, const Loss& loss) {
  const Op& last = graph.ops.back();
  const bool applies_softmax =
      loss.kind == Loss::Kind::CrossEntropy && std::holds_alternative<Softmax>(last.kind);
  return applies_softmax ? last.inputs.front() : static_cast<TensorId>(graph.ops.size() - 1);
}

auto first_largest(const Row& row) {
  return std::ranges::max_element(row) - row.begin();
}

Gradients zero_gradients(const std::vector<Tensor>& values, const Weights& weights) {
  Gradients gradients;
  for (const Tensor& value : values) gradients.values.emplace_back(value.size(), Row(value.front().size()));
  for (const Row& weight : weights) gradients.weights.emplace_back(weight.size());
  return gradients;
}

}  // namespace

BatchResult run_batch(const Graph& graph, const StepSettings& settings, const Weights& weights,
                      const Samples& samples, std::span<const std::uint32_t> chosen, const Draws& draws) {
  const std::optional<Draws> training = draws;
  const Tensor input = gather_inputs(samples, chosen, graph.input(), settings, training);
  const Tensor targets = gather_targets(samples, chosen, graph.output().elements());
  const std::vector<Tensor> values = run_forward(graph, weights, input, training);

  BatchResult result{.weights = weights};
  Gradients gradients = zero_gradients(values, weights);
  const TensorId top = loss_input(graph, settings.loss);
  for (std::size_t n = 0; n < chosen.size(); ++n) {
    const Row& outputs = values[top][n];
    SampleLoss loss = settings.loss.kind == Loss::Kind::CrossEntropy
                          ? cross_entropy(outputs, targets[n], settings.loss.label_smoothing)
                          : squared_error(outputs, targets[n]);
    const Row& class_weights = settings.loss.class_weights.values;
    const double weight = class_weights.empty() ? 1 : class_weights.at(first_largest(targets[n]));
    result.loss += weight * loss.value;
    const bool lone_value = outputs.size() == 1 && samples.labels.empty();
    const bool right = lone_value ? std::abs(outputs[0] - targets[n][0]) < 0.5
                                  : first_largest(outputs) == first_largest(targets[n]);
    result.correct += right ? 1 : 0;
    for (double& slope : loss.slope) slope *= weight / static_cast<double>(chosen.size());
    gradients.values[top][n] = loss.slope;
  }

  for (TensorId id = top; id > 0; --id) {
    const Site site{graph, weights, values, training, id};
    backward(site, gradients);
    if (const auto* normalize = std::get_if<Normalize>(&site.op().kind)) {
      update_statistics(*normalize, site, result.weights);
    }
  }
  result.gradients = gradients.weights;
  return result;
}

std::vector<double> infer(const Graph& graph, const StepSettings& settings, const Weights& weights,
                          const Samples& samples, std::uint32_t pass) {
  std::vector<std::uint32_t> all(samples.count);
  std::ranges::iota(all, 0);
  const std::vector<View> views = views_of(settings.views);
  const Tensor input =
      gather_inputs(samples, all, graph.input(), settings, std::nullopt, views[pass % views.size()]);
  const std::vector<Tensor> values = run_forward(graph, weights, input, std::nullopt, pass);
  std::vector<double> outputs;
  for (const Row& row : values.back()) outputs.append_range(row);
  return outputs;
}

}  // namespace clcnn::reference
