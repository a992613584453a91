#include "engine/problem.h"

#include <cmath>

#include "network/config.h"
#include "network/network.h"

namespace clcnn {
namespace {

// Unlike real initial weights, these have no zeros or ones to hide a missing term, and some scales are
// negative.
double random_value(const Parameter& parameter, Dice& dice) {
  if (parameter.name == "running_var") return dice.real(0.5, 1.5);
  if (parameter.name != "weight") return dice.real(-0.3, 0.3);
  if (parameter.dims.size() == 1) return dice.one_in(3) ? dice.real(-1.5, -0.5) : dice.real(0.5, 1.5);
  const double limit = std::sqrt(3.0 * parameter.dims.front() / static_cast<double>(parameter.elements()));
  return dice.real(-limit, limit);
}

Weights random_weights(const Graph& graph, Dice& dice) {
  Weights weights;
  for (const Parameter& parameter : graph.parameters) {
    for (double& value : weights.emplace_back(parameter.elements())) value = random_value(parameter, dice);
  }
  return weights;
}

Samples random_samples(const Trial& trial, const Graph& graph, std::size_t count, Dice& dice) {
  Samples samples{.shape = graph.input(), .count = count};
  if (!trial.sample_sizes.empty()) samples.shape.sizes = trial.sample_sizes;
  const std::size_t values = count * samples.shape.elements();
  if (trial.real_values) {
    for (double& value : samples.values.emplace<std::vector<double>>(values)) value = dice.real(-1, 1);
  } else {
    for (auto& value : samples.values.emplace<std::vector<std::uint8_t>>(values))
      value = dice.between(0, 255);
  }
  const auto outputs = static_cast<int>(graph.output().elements());
  samples.targets.resize(trial.real_targets ? count * outputs : 0);
  samples.labels.resize(trial.real_targets ? 0 : count);
  for (double& target : samples.targets) target = dice.real(-1, 1);
  for (std::int32_t& label : samples.labels) label = dice.between(0, outputs - 1);
  return samples;
}

// Real values go in as they are.
Preprocessing random_preprocessing(const Trial& trial, int channels, Dice& dice) {
  Preprocessing preprocessing{.background = trial.real_values ? 0.25 : 40, .delay = trial.delay};
  if (trial.real_values) return preprocessing;
  for (int channel = 0; channel < channels; ++channel) {
    preprocessing.scale.push_back(dice.real(0.006, 0.01));
    preprocessing.offset.push_back(dice.real(-1.2, -0.8));
  }
  return preprocessing;
}

}  // namespace

Problem make_problem(const Trial& trial, Precision precision) {
  const Config config = parse_config(trial.config, {}, trial.name);
  Problem problem{.description = trial.config,
                  .graph = build_network(config.layers, config.input.value()).graph,
                  .settings = config.step};
  Dice dice(1);
  problem.settings.precision = precision;
  problem.settings.repeats = 2;  // only fractional pooling makes a second pass
  problem.settings.steps = 4;
  // The engine leaves it to the loop to give such optimizers the same samples at every step.
  if (config.step.batch_size == kWholeSet) problem.settings.batch_size = 7;
  problem.settings.preprocessing = random_preprocessing(trial, problem.graph.input().channels, dice);
  problem.weights = random_weights(problem.graph, dice);
  problem.samples = random_samples(trial, problem.graph,
                                   trial.full_batches * problem.settings.batch_size + trial.last_batch, dice);
  if (trial.coarse) {
    for (double& weight : problem.weights.front()) weight = std::round(weight * 16) / 16;
    for (double& value : std::get<std::vector<double>>(problem.samples.values)) value = std::round(value);
  }
  return problem;
}

}  // namespace clcnn
