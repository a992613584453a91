// The settings of optimizers, class weights and initial weights, and the plan that Muon makes.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "compiler/plan.h"
#include "network/initialize.h"
#include "support/expect_error.h"
#include "train/class_weights.h"
#include "train/whitening.h"

namespace clcnn {
namespace {

using Values = std::vector<double>;

constexpr const char* kLayers =
    R"({"type": "conv", "filters": 3, "size": 3, "bias_learning_rate": 5, "bias_until": 0.5},
    {"type": "batchnorm", "scale": false}, {"type": "dense", "units": 3})";

Model model_of(const std::string& keys, const std::string& layers = kLayers) {
  const Config config = parse_config(fmt::format(R"({{{} "layers": [{}]}})", keys, layers));
  Model model{.network = build_network(config.layers, {2, {5, 6}}), .step = config.step};
  model.weights = initial_weights(model.network, 1);
  return model;
}

TEST(Optimizers, RolesInheritWithinATypeAndSurviveSaving) {
  const Model model = parse_model(model_text(model_of(R"("class_weights": [1, 2, 3], "optimizer": {
      "type": "muon", "momentum": 0.5, "rounds": 2, "clip_norm": 3, "dense_weights": {"rescale": true},
      "norm_biases": {"type": "adam"}},)")));
  const std::vector<Parameter>& parameters = model.network.graph.parameters;
  const auto of = [&](int id) { return optimizer_of(parameters[id], model.step); };
  Optimizer muon{
      .kind = Optimizer::Kind::Muon, .learning_rate = 0.02, .momentum = 0.5, .nesterov = true, .rounds = 2};
  EXPECT_EQ(of(0), muon);
  muon.rescale = true;
  EXPECT_EQ(of(6), muon);
  EXPECT_EQ(of(1).kind, Optimizer::Kind::Sgd);
  EXPECT_EQ(of(1).learning_rate, 5);
  EXPECT_EQ(parameters[1].until, 0.5);
  EXPECT_FALSE(parameters[2].trained);
  EXPECT_EQ(of(3), (Optimizer{.kind = Optimizer::Kind::Adam, .learning_rate = 0.001}));
  EXPECT_EQ(model.step.clip_norm, 3);
  EXPECT_EQ(model.step.loss.class_weights.values, (Values{1, 2, 3}));
  EXPECT_EQ(training_config(model).step.role_optimizers, model.step.role_optimizers);
}

TEST(Optimizers, WholeSetKindsSurviveSavingAndRefuseBatches) {
  for (const char* type :
       {R"("rprop", "variant": "rprop+")", R"("manhattan")", R"("quickprop", "growth": 1.5)"}) {
    const std::string keys = fmt::format(R"("optimizer": {{"type": {}}},)", type);
    const Model model = model_of(keys);
    EXPECT_EQ(parse_model(model_text(model)).step.optimizer, model.step.optimizer);
    EXPECT_EQ(model.step.batch_size, kWholeSet);
    EXPECT_ERROR(model_of(keys + R"("batch_size": 8,)"), InputError, "set it to \"all\"");
  }
  EXPECT_ERROR(model_of(R"("optimizer": {"biases": {"rounds": 1}},)"), InputError, "optimizer.biases.rounds");
}

TEST(Optimizers, MuonsLayersShareTheirLaunchesOnTensorCores) {
  const Config config = load_config(CLCNN_SOURCE_DIR "/configs/cifar10-94.json");
  const Graph graph = build_network(config.layers, {3, {32, 32}}).graph;
  const DeviceTraits hopper{
      .is_cpu = false, .compute_units = 132, .max_group_size = 1024, .local_memory = 48 << 10};
  const Plan plan = make_plan({graph, config.step, {graph.input(), 50000}, true}, hopper,
                              {.ptx = true, .wgmma = true, .local_memory = 200 << 10}, {});
  std::string labels;
  for (const Launch& launch : plan.launches) {
    if (launch.label.contains("muon")) labels += launch.label + '\n';
  }
  // Three for the momentum and its norm, and four for each of three rounds.
  EXPECT_LE(std::ranges::count(labels, '\n'), 15) << labels;
}

Values resolved(const std::string& weights) {
  Model model = model_of(fmt::format(R"("class_weights": {},)", weights));
  model.class_names = {"cat", "dog.1", "eel"};
  resolve_class_weights(model, {.labels = {0, 1, 1, 1, 1}}, "net.json");
  return model.step.loss.class_weights.values;
}

TEST(ClassWeights, BecomeAValuePerOutput) {
  EXPECT_EQ(resolved(R"("balanced")"), (Values{2.5, 0.625, 1}));
  EXPECT_EQ(resolved(R"({"eel": 3, "dog.1": 0})"), (Values{1, 0, 3}));
  EXPECT_ERROR(resolved(R"({"cow": 2})"), InputError, "no class \"cow\"");
  EXPECT_ERROR(resolved("[1, 2]"), InputError, "3 outputs");
  EXPECT_ERROR(resolved("[1, -2, 1]"), InputError, "at least 0");
}

TEST(InitialWeights, IdentityCopiesEachChannel) {
  const Values weights =
      model_of("", R"({"type": "conv", "filters": 3, "size": 3, "init": "identity"})").weights[0];
  Values expected(36);
  expected[4] = expected[18 + 9 + 4] = 1;
  EXPECT_EQ(Values(weights.begin(), weights.begin() + 36), expected);
  EXPECT_EQ(std::ranges::count(weights, 0), 34);
}

TEST(InitialWeights, WhiteningDecorrelatesThePatches) {
  constexpr int kCount = 40;
  std::mt19937 random(1);
  std::vector<std::uint8_t> bytes(kCount * 60);
  std::uint8_t last = 0;
  for (std::uint8_t& value : bytes) value = last = last / 2 + random() % 128;
  const auto whitened = [&](const auto& values, int filters = 16) {
    Model model = model_of(
        "", fmt::format(R"({{"type": "conv", "filters": {}, "size": 2, "init": "whiten"}})", filters));
    model.step.preprocessing = {.scale = {0.1, 0.2}, .offset = {-9, -20}};
    whiten_input(model, {.shape = {2, {5, 6}}, .count = kCount, .values = values});
    return model.weights[0];
  };
  const Values weights = whitened(bytes);
  EXPECT_EQ(whitened(Values(bytes.begin(), bytes.end())), weights);
  EXPECT_ERROR(whitened(bytes, 17), InputError, "at most 16 filters");

  const auto output = [&](int filter, int patch) {
    const int start = patch / 20 * 60 + patch % 20 / 5 * 6 + patch % 5;
    double sum = 0;
    for (int v = 0; v < 8; ++v) {
      const double stored = bytes[start + v / 4 * 30 + v % 4 / 2 * 6 + v % 2];
      sum += weights[filter * 8 + v] * (v < 4 ? 0.1 * stored - 9 : 0.2 * stored - 20);
    }
    return sum;
  };
  for (int first = 0; first < 8; ++first) {
    for (int second = 0; second < 16; ++second) {
      double mean = 0;
      for (int patch = 0; patch < kCount * 20; ++patch) mean += output(first, patch) * output(second, patch);
      EXPECT_NEAR(mean / (kCount * 20), (second == first) - (second == first + 8), 1e-3);
    }
  }
}

}  // namespace
}  // namespace clcnn
