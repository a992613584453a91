// The products that skip zeroes, at sizes for which the cost rule would not take them.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "engine/harness.h"
#include "train/executable.h"

namespace clcnn {
namespace {

// Zeroes in the input, the gradient and both; several runs and tiles, none of them whole. One block of
// samples keeps the layers from being fused.
constexpr const char* kOneBlock = R"({
  "input": [3, 21, 13], "batch_size": 3,
  "optimizer": {"type": "adamw", "learning_rate": 0.01, "weight_decay": 0.1, "eps": 1e-3},
  "layers": [
    {"type": "conv", "filters": 11, "size": [3, 5], "stride": [2, 1], "padding": [1, 3], "dilation": [1, 2]},
    {"type": "max_pool", "size": 2},
    {"type": "conv", "filters": 131, "size": 1, "activation": "relu"},
    {"type": "conv", "filters": 7, "size": 1},
    {"type": "dropout", "rate": 0.6},
    {"type": "dense", "units": 139, "activation": "relu"},
    {"type": "dropout", "rate": 0.2},
    {"type": "dense", "units": 5}]})";

constexpr const char* kManyBlocks = R"({
  "input": [19], "batch_size": 61,
  "optimizer": {"type": "sgd", "learning_rate": 0.05, "momentum": 0.9},
  "layers": [{"type": "dense", "units": 37, "activation": "relu"}, {"type": "dense", "units": 3}]})";

CompileOptions preferring(const std::string& text) {
  return {.schedule = CompileOptions::Schedule::BatchLanes, .preferred = text};
}

Plan training_plan(const Device& device, const Problem& problem, const CompileOptions& options) {
  return make_plan({problem.graph, problem.settings, format_of(problem.samples), true}, device.traits(), {},
                   options);
}

std::ptrdiff_t skipping_passes(const Plan& plan) {
  return std::ranges::count_if(plan.decisions, [](const Decision& decision) {
    return decision.candidates[decision.chosen].starts_with("skipping");
  });
}

bool merges_update(const Plan& plan) {
  return std::ranges::any_of(plan.launches,
                             [](const Launch& launch) { return launch.label.contains("update by"); });
}

TEST(Skipping, MatchesTheReferenceInEveryPass) {
  Device device;
  if (device.traits().compute_units == 1) GTEST_SKIP() << "one core fuses every small layer";
  const Problem problem = make_problem({.name = "one block", .config = kOneBlock, .last_batch = 2},
                                       device.traits().has_fp64 ? Precision::Fp64 : Precision::Fp32);
  EXPECT_EQ(skipping_passes(training_plan(device, problem, preferring("skipping"))), 11);
  EXPECT_TRUE(agrees(problem, run_engine(device, problem, preferring("skipping")), run_reference(problem)));
}

TEST(Skipping, UpdatesAsItGoesUnlessTheGradientIsClipped) {
  Device device;
  Problem problem =
      make_problem({.name = "blocks", .config = kManyBlocks, .last_batch = 17}, Precision::Fp32);
  const CompileOptions options = preferring("skipping");
  for (const double clip_norm : {0.0, 0.1}) {
    problem.settings.clip_norm = clip_norm;
    EXPECT_EQ(merges_update(training_plan(device, problem, options)), clip_norm == 0);
    EXPECT_TRUE(agrees(problem, run_engine(device, problem, options), run_reference(problem)));
  }
}

// Tuning times a decision by the label of its launch.
TEST(Skipping, LeavesEveryPassALaunchOfItsOwnNameWhenSeparate) {
  const Device device;
  const Problem problem = make_problem({.name = "blocks", .config = kManyBlocks}, Precision::Fp32);
  CompileOptions options = preferring("skipping");
  options.separate = true;
  const Plan plan = training_plan(device, problem, options);
  ASSERT_GT(skipping_passes(plan), 0);
  for (const Decision& decision : plan.decisions) {
    const std::string pass = decision.name.substr(0, decision.name.find(" zeroes"));
    EXPECT_EQ(std::ranges::count(plan.launches, pass, &Launch::label), 1) << decision.name;
  }
}

TEST(Skipping, KeepsTheOptimizersStateAsOtherPlansDo) {
  Device device;
  const Problem problem =
      make_problem({.name = "blocks", .config = kManyBlocks, .last_batch = 17}, Precision::Fp32);
  const auto state_after_a_step = [&](const CompileOptions& options) {
    TrainingEngine engine(device, problem.graph, problem.settings, problem.weights, problem.samples, 1,
                          options);
    std::vector<std::uint32_t> order(problem.samples.count);
    std::ranges::iota(order, 0);
    engine.set_order(order);
    engine.step(0, 0, problem.settings.batch_size, 1);
    return engine.request_snapshot()().optimizer;
  };
  const NamedArrays plain = state_after_a_step(preferring("every product"));
  const NamedArrays merged = state_after_a_step(preferring("skipping"));
  ASSERT_EQ(merged.size(), 4);
  for (const auto& [name, values] : merged) {
    ASSERT_EQ(values.size(), plain.at(name).size());
    for (std::size_t i = 0; i < values.size(); ++i) ASSERT_NEAR(values[i], plain.at(name)[i], 1e-5) << name;
  }
}

}  // namespace
}  // namespace clcnn
