#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "engine/problem.h"
#include "train/engine.h"

namespace clcnn {
namespace {

constexpr int kRoundedBatch = 32;

// Samples whose label is the place of their largest value among the first three.
Problem learnable_problem(Precision precision, double scale) {
  Problem problem = make_problem({.name = "bf16",
                                  .config = R"({
      "input": [8], "batch_size": 32, "optimizer": {"type": "sgd", "learning_rate": 0.2},
      "layers": [{"type": "dense", "units": 3}]})",
                                  .last_batch = 6 * kRoundedBatch,
                                  .real_values = true},
                                 precision);
  auto& values = std::get<std::vector<double>>(problem.samples.values);
  for (double& value : values) value *= scale;
  auto first = values.begin();
  for (std::int32_t& label : problem.samples.labels) {
    label = static_cast<std::int32_t>(std::max_element(first, first + 3) - first);
    first += 8;
  }
  return problem;
}

// Of the last epoch, or 0 if the run diverged.
double trained_accuracy(Device& device, const Problem& problem) {
  // This schedule rounds on every device.
  TrainingEngine engine(device, problem.graph, problem.settings, problem.weights, problem.samples, 1,
                        {.schedule = CompileOptions::Schedule::Tiled});
  std::vector<std::uint32_t> order(problem.samples.count);
  std::ranges::iota(order, 0);
  engine.set_order(order);
  TrainingTotals totals;
  for (int epoch = 0, step = 0; epoch < 30; ++epoch) {
    for (std::size_t first = 0; first < order.size(); first += kRoundedBatch)
      engine.step(step++, first, kRoundedBatch, 1 - epoch / 30.0);
    totals = engine.request_totals()();
    if (totals.diverged_at) return 0;
  }
  return static_cast<double>(totals.correct) / totals.samples;
}

TEST(Bf16, LearnsAsWellAsFp32AlsoFromLargeInputs) {
  Device device;
  for (const double scale : {1, 100}) {
    const double exact = trained_accuracy(device, learnable_problem(Precision::Fp32, scale));
    EXPECT_GT(exact, 0.9) << scale;
    EXPECT_NEAR(trained_accuracy(device, learnable_problem(Precision::Bf16, scale)), exact, 0.03) << scale;
  }
}

}  // namespace
}  // namespace clcnn
