#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/problem.h"
#include "network/activations.h"
#include "network/network.h"
#include "reference/batch.h"
#include "reference/network.h"
#include "reference/updater.h"

namespace clcnn::reference {
namespace {

constexpr std::array<std::uint32_t, 3> kChosen{2, 0, 1};

BatchResult run(const Problem& problem, const Weights& weights) {
  return run_batch(problem.graph, problem.settings, weights, problem.samples, kChosen,
                   {.seed = 7, .step = 3});
}

// The slope of the mean loss along a direction in one parameter, by central differences.
double measured_slope(const Problem& problem, std::size_t parameter, const Row& direction) {
  constexpr double kStep = 1e-7;
  const auto loss_at = [&](double distance) {
    Weights weights = problem.weights;
    for (std::size_t i = 0; i < direction.size(); ++i) weights[parameter][i] += distance * direction[i];
    return run(problem, weights).loss / kChosen.size();
  };
  return (loss_at(kStep) - loss_at(-kStep)) / (2 * kStep);
}

// A random direction checks all of a parameter's elements at once.
TEST(Reference, GradientsMatchFiniteDifferences) {
  Dice dice(5);
  for (Trial trial : written_trials()) {
    trial.coarse = false;  // a maximum has no slope at a tie
    const Problem problem = make_problem(trial, Precision::Fp64);
    const Weights gradients = run(problem, problem.weights).gradients;
    for (std::size_t p = 0; p < gradients.size(); ++p) {
      Row direction;
      double slope = 0;
      for (const double gradient : gradients[p]) slope += gradient * direction.emplace_back(dice.real(-1, 1));
      const Parameter& parameter = problem.graph.parameters[p];
      EXPECT_NEAR(measured_slope(problem, p, direction), slope, 1e-7 + 1e-6 * std::abs(slope))
          << trial.name << ": layers." << parameter.layer << "." << parameter.name;
    }
  }
}

TEST(Reference, TheWrittenNetworksUseEveryOpActivationAndLoss) {
  std::set<std::size_t> kinds;
  std::set<std::string> activations;
  std::set<Loss::Kind> losses;
  for (const Trial& trial : written_trials()) {
    const Problem problem = make_problem(trial, Precision::Fp64);
    losses.insert(problem.settings.loss.kind);
    for (const Op& op : problem.graph.ops) {
      kinds.insert(op.kind.index());
      if (const auto* activation = std::get_if<Activation>(&op.kind)) activations.insert(activation->name);
    }
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<decltype(Op::kind)>);
  EXPECT_EQ(activations.size(), element_activations().size());
  EXPECT_EQ(losses.size(), 2);
}

Samples one_sample(const Row& values) {
  return {.shape = {1, {static_cast<int>(values.size())}}, .count = 1, .values = values, .labels = {0}};
}

Row outputs_of(const std::string& layer, const Weights& weights) {
  const Graph graph = network_from_json(R"({"input": [1, 5], "layers": [)" + layer + "]}").graph;
  return infer(graph, {}, weights, one_sample({-1, -2, 3, 4, 5}));
}

TEST(Reference, WindowsMatchSumsWorkedByHand) {
  EXPECT_EQ(
      outputs_of(R"({"type": "conv", "filters": 1, "size": 2, "stride": 2, "padding": 1, "dilation": 2})",
                 {{1, 10}, {0.5}}),
      (Row{-19.5, 38.5, 4.5}));
  EXPECT_EQ(outputs_of(R"({"type": "max_pool", "size": 2, "padding": 1})", {}), (Row{-1, 3, 5}));
  EXPECT_EQ(outputs_of(R"({"type": "avg_pool", "size": 2, "padding": 1})", {}), (Row{-0.5, 0.5, 4.5}));
  EXPECT_EQ(outputs_of(R"({"type": "subsample", "size": 2})", {{2}, {1}}), (Row{-2, 8, 6}));
}

TEST(Reference, RunningVarianceIsUnbiasedAndFinite) {
  const auto variance_after = [](const Row& values) {
    const Samples samples = one_sample(values);
    const std::string input = std::to_string(values.size());
    const Graph graph =
        network_from_json(R"({"layers": [{"type": "batchnorm", "momentum": 0.5}], "input": [1, )" + input +
                          "]}")
            .graph;
    return run_batch(graph, {}, {{1}, {0}, {0}, {1}}, samples, std::array{0U}, {}).weights[3][0];
  };
  EXPECT_EQ(variance_after({1, 5}), 4.5);
  EXPECT_EQ(variance_after({3}), 0.5);
}

TEST(Reference, CentresAndDelaysOverTheBackground) {
  const StepSettings settings{.preprocessing = {.scale = {2}, .offset = {1}, .background = 10, .delay = 1}};
  EXPECT_EQ(gather_inputs(one_sample({1, 2, 3}), std::array{0U}, {1, {6}}, settings, std::nullopt),
            (Tensor{{21, 21, 3, 5, 21, 21}}));
}

TEST(Reference, AugmentationGivesEveryFlipAndShift) {
  const StepSettings settings{.augmentation = {.flip = true, .shift = 1}};
  const Tensor rows = gather_inputs(one_sample({1, 2}), std::vector(100, 0U), {1, {2}}, settings, Draws{});
  EXPECT_EQ(std::set(rows.begin(), rows.end()),
            (std::set<Row>{{1, 2}, {0, 1}, {2, 0}, {2, 1}, {1, 0}, {0, 2}}));
}

// A weight of 1 after two updates with a gradient of 2.
double after_two_updates(const Optimizer& optimizer, std::optional<double> rate = std::nullopt) {
  Updater updater({.optimizer = optimizer}, {{.dims = {1}, .learning_rate = rate}});
  Weights weights{{1}};
  for (int step = 0; step < 2; ++step) updater.update(weights, {{2}}, {step, 0.5});
  return weights[0][0];
}

TEST(Reference, UpdatesMatchSumsWorkedByHand) {
  using Kind = Optimizer::Kind;
  EXPECT_NEAR(after_two_updates({.learning_rate = 0.2, .momentum = 0.5}), 0.5, 1e-12);
  EXPECT_NEAR(after_two_updates({.learning_rate = 0.2, .momentum = 0.5, .nesterov = true}), 0.35, 1e-12);
  EXPECT_NEAR(after_two_updates({.weight_decay = 1}, 0.2), 0.43, 1e-12);
  EXPECT_NEAR(after_two_updates({.kind = Kind::Adam, .learning_rate = 0.2}), 0.8, 1e-8);
  EXPECT_NEAR(after_two_updates({.kind = Kind::AdamW, .learning_rate = 0.2, .weight_decay = 1}), 0.62, 1e-8);
  EXPECT_EQ(after_two_updates({.kind = Kind::AdamW, .weight_decay = 1}, 0), 1);
}

// Encog's mean squared error on XOR after 20 iterations of a 2-3-1 network. Encog adds 0.1 to the slope of
// a hidden sigmoid, so the gradient is worked out here.
double encogs_error(const Optimizer& optimizer) {
  Updater updater({.optimizer = optimizer}, {{.dims = {13}}});
  Weights weights(1);
  Row& w = weights[0];
  for (int k = 0; k < 13; ++k) w.push_back(std::sin(k + 1));
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  for (int step = 0;; ++step) {
    Row gradient(13);
    double error = 0;
    for (const Row& x : Tensor{{0, 0, 1}, {1, 0, 1}, {0, 1, 1}, {1, 1, 1}}) {
      Row hidden(4, 1);
      for (int j = 0; j < 3; ++j)
        hidden[j] = sigmoid(std::inner_product(x.begin(), x.end(), &w[4 + 3 * j], 0.0));
      const double y = sigmoid(std::inner_product(hidden.begin(), hidden.end(), w.begin(), 0.0));
      const double miss = y - (x[0] != x[1] ? 1 : 0);
      const double delta = miss * y * (1 - y) / 4;
      error += miss * miss / 4;
      for (int j = 0; j < 4; ++j) gradient[j] += delta * hidden[j];
      for (int k = 0; k < 9; ++k)
        gradient[4 + k] += delta * w[k / 3] * (hidden[k / 3] * (1 - hidden[k / 3]) + 0.1) * x[k % 3];
    }
    if (step == 20) return error;
    updater.update(weights, {gradient}, {.number = step, .samples = 4, .loss = error});
  }
}

TEST(Reference, TrainersGiveEncogsOwnFigures) {
  using Kind = Optimizer::Kind;
  EXPECT_NEAR(encogs_error({.learning_rate = 4 * 0.7, .momentum = 0.3}), 0.2491980673, 1e-9);
  EXPECT_NEAR(encogs_error({.kind = Kind::Rprop, .learning_rate = 0.1}), 0.2213534566, 1e-9);
  EXPECT_NEAR(encogs_error({.kind = Kind::Rprop, .learning_rate = 0.1, .always_undo = true}), 0.2349676359,
              1e-9);
  EXPECT_NEAR(encogs_error({.kind = Kind::Manhattan, .learning_rate = 0.01}), 0.2486683879, 1e-9);
  EXPECT_NEAR(encogs_error({.kind = Kind::QuickProp, .learning_rate = 0.35, .weight_decay = 1e-4}),
              0.2213024188, 1e-9);
}

}  // namespace
}  // namespace clcnn::reference
