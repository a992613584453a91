// What a deep residual network shares: passes over a gradient, and the launches of its maps and weights.

#include <gtest/gtest.h>

#include <algorithm>

#include "engine/harness.h"
#include "train/executable.h"

namespace clcnn {
namespace {

constexpr const char* kResidual = R"({
  "input": [3, 7, 9], "batch_size": 13,
  "optimizer": {"type": "sgd", "learning_rate": 0.05, "momentum": 0.5},
  "layers": [
    {"type": "conv", "filters": 12, "size": 3, "padding": 1, "bias": false},
    {"type": "batchnorm", "activation": "silu", "name": "stem"},
    {"type": "conv", "filters": 20, "size": [3, 2], "padding": "same", "bias": false, "algorithm": "gemm"},
    {"type": "batchnorm", "activation": "tanh"},
    {"type": "conv", "filters": 70, "size": 1, "bias": false},
    {"type": "batchnorm", "name": "main"},
    {"type": "conv", "from": "stem", "filters": 70, "size": 1, "bias": false},
    {"type": "batchnorm", "name": "shortcut"},
    {"type": "add", "from": ["main", "shortcut"], "activation": "silu", "name": "block"},
    {"type": "conv", "filters": 44, "size": 1, "activation": "tanh"},
    {"type": "conv", "filters": 44, "size": 3, "padding": 1, "groups": 44, "activation": "tanh"},
    {"type": "conv", "filters": 70, "size": 3, "padding": 1, "algorithm": "gemm", "name": "branch"},
    {"type": "add", "from": ["branch", "block"], "activation": "tanh"},
    {"type": "avg_pool", "size": "global"},
    {"type": "dense", "units": 5}]})";

CompileOptions gathering() {
  return {.schedule = CompileOptions::Schedule::Tiled, .always_gather = true};
}

Problem residual_problem(Precision precision) {
  return make_problem({.name = "residual", .config = kResidual, .last_batch = 6}, precision);
}

std::ptrdiff_t launches_with(const Plan& plan, const std::string& text) {
  return std::ranges::count_if(plan.launches,
                               [&](const Launch& launch) { return launch.label.contains(text); });
}

TEST(Residual, SharesPassesAndLaunchesOnAGpu) {
  const Problem problem = residual_problem(Precision::Bf16);
  const DeviceTraits gpu{.is_cpu = false,
                         .compute_units = 4,
                         .max_group_size = 1024,
                         .local_memory = 48 << 10,
                         .global_memory = std::size_t{1} << 32,
                         .max_allocation = std::size_t{1} << 30};
  const PlanRequest request{problem.graph, problem.settings, format_of(problem.samples), true};
  const Plan portable = make_plan(request, gpu, {}, gathering());
  EXPECT_EQ(launches_with(portable, "main back sums") + launches_with(portable, "shortcut back sums"), 0);
  EXPECT_EQ(launches_with(portable, "4:conv back map") + launches_with(portable, "6:conv back map"), 1);
  EXPECT_EQ(launches_with(portable, "back weights"), 1);
  const Plan nvidia = make_plan(request, gpu, {.ptx = true}, gathering());
  EXPECT_NE(nvidia.source().find("#define RUNS_MAP"), std::string::npos);
  EXPECT_EQ(portable.source().find("#define RUNS_MAP"), std::string::npos);
}

TEST(Residual, MatchesTheReference) {
  Device device;
  for (const Precision precision : {Precision::Fp32, Precision::Bf16}) {
    const Problem problem = residual_problem(precision);
    const Outcome outcome = run_engine(device, problem, gathering());
    EXPECT_TRUE(agrees(problem, outcome, run_reference(problem)));
    EXPECT_EQ(run_engine(device, problem, gathering()).weights, outcome.weights);
  }
}

TEST(Residual, MatchesTheReferenceWhereTilesComputeTheirOwnInput) {
  Device device;
  const Problem problem = residual_problem(Precision::Fp32);
  const CompileOptions options{.schedule = CompileOptions::Schedule::Tiled, .always_absorb = true};
  const Plan plan = make_plan({problem.graph, problem.settings, format_of(problem.samples), true},
                              device.traits(), {}, options);
  ASSERT_TRUE(plan.source().contains("#define RUNS_MAP"));
  EXPECT_TRUE(agrees(problem, run_engine(device, problem, options), run_reference(problem)));
}

}  // namespace
}  // namespace clcnn
