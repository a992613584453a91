// Both forms of Winograd's algorithm with samples in the lanes, whichever the cost rule prefers.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "engine/harness.h"
#include "train/executable.h"

namespace clcnn {
namespace {

// Tiles and panels that do not come out even, padding from none to more than the window, and work in the
// hooks.
constexpr const char* kOddLayers = R"({
  "input": [3, 9, 14], "layers": [
    {"type": "batchnorm", "activation": "tanh"},
    {"type": "conv", "filters": 19, "size": 3, "padding": 1, "algorithm": "winograd", "bias": false},
    {"type": "batchnorm", "activation": "gelu"},
    {"type": "conv", "filters": 32, "size": [5, 2], "padding": [0, 2], "algorithm": "winograd"},
    {"type": "conv", "filters": 5, "size": [1, 4], "algorithm": "winograd", "activation": "silu"},
    {"type": "avg_pool", "size": "global"}]})";

// Filters that the stride does and does not divide, inputs that no window reaches, and unequal strides.
constexpr const char* kStridedLayers = R"({
  "input": [3, 45, 38], "layers": [
    {"type": "batchnorm", "activation": "tanh"},
    {"type": "conv", "filters": 19, "size": [7, 4], "stride": [3, 2], "padding": [2, 1], "bias": false},
    {"type": "batchnorm", "activation": "gelu"},
    {"type": "conv", "filters": 10, "size": [3, 5], "stride": [1, 2], "padding": [0, 5], "activation": "silu"},
    {"type": "conv", "filters": 5, "size": [2, 11], "stride": [2, 4], "padding": [1, 2]},
    {"type": "avg_pool", "size": "global"}]})";

// Filters of five to seven taps, or that many in a phase, and dilated tiles that do not come out even.
constexpr const char* kLargeFilters = R"({
  "input": [3, 29, 18], "layers": [
    {"type": "batchnorm", "activation": "tanh"},
    {"type": "conv", "filters": 9, "size": [13, 7], "stride": [2, 1], "padding": [6, 2], "activation": "gelu"},
    {"type": "conv", "filters": 17, "size": [5, 3], "dilation": [2, 3], "padding": [4, 7], "bias": false},
    {"type": "batchnorm", "activation": "silu"},
    {"type": "conv", "filters": 5, "size": [1, 6], "padding": [0, 1]},
    {"type": "avg_pool", "size": "global"}]})";

// Over two million weights at the points, in a batch of 256 tiles.
constexpr const char* kWideLayer = R"({
  "input": [256, 4, 4], "batch_size": 256, "layers": [
    {"type": "batchnorm"},
    {"type": "conv", "filters": 256, "size": 3, "padding": 1, "algorithm": "winograd"},
    {"type": "avg_pool", "size": "global"}]})";

CompileOptions taking(const std::string& form, const Problem& problem, const DeviceTraits& device) {
  CompileOptions options{.schedule = CompileOptions::Schedule::BatchLanes};
  const Plan plan =
      make_plan({problem.graph, problem.settings, format_of(problem.samples), true}, device, {}, options);
  for (const Decision& decision : plan.decisions) {
    const auto found = std::ranges::find(decision.candidates, form);
    if (found != decision.candidates.end())
      options.choices[decision.name] = found - decision.candidates.begin();
  }
  return options;
}

class WinogradForm : public testing::TestWithParam<std::tuple<std::string, const char*, int, Precision>> {};

TEST_P(WinogradForm, MatchesTheReference) {
  const auto& [form, layers, batch_size, precision] = GetParam();
  Device device;
  if (!device.traits().is_cpu) GTEST_SKIP() << "strips need a CPU's cache";
  const std::string config = fmt::format(R"({{"batch_size": {}, {})", batch_size, layers + 1);
  const Problem problem = make_problem({.name = form, .config = config, .last_batch = 2}, precision);
  const CompileOptions options = taking(form, problem, device.traits());
  ASSERT_GE(options.choices.size(), layers == kOddLayers ? 2 : 3);
  EXPECT_TRUE(agrees(problem, run_engine(device, problem, options), run_reference(problem)));
}

// On two cores the first batch is fused, and the second is not.
INSTANTIATE_TEST_SUITE_P(
    Forms, WinogradForm,
    testing::Values(std::tuple{"winograd in strips", kOddLayers, 29, Precision::Fp32},
                    std::tuple{"winograd in strips", kStridedLayers, 29, Precision::Fp32},
                    std::tuple{"winograd in strips", kStridedLayers, 7, Precision::Fp64},
                    std::tuple{"winograd in strips", kOddLayers, 7, Precision::Fp64},
                    std::tuple{"winograd in wide strips", kLargeFilters, 29, Precision::Fp32},
                    std::tuple{"winograd in wide strips", kLargeFilters, 7, Precision::Fp64},
                    std::tuple{"winograd", kOddLayers, 7, Precision::Fp64}));

TEST(WinogradStrips, AreNotOfferedADilationBeyondTheOutput) {
  const Problem problem =
      make_problem({.name = "dilated", .config = R"({"input": [32, 12, 12], "batch_size": 16,
      "layers": [{"type": "conv", "filters": 32, "size": 3, "dilation": 65536, "padding": "same"}]})"},
                   Precision::Fp32);
  const DeviceTraits cpu{.vector_width = 8, .local_memory = 512 << 10, .max_allocation = 1 << 30};
  EXPECT_TRUE(taking("winograd in strips", problem, cpu).choices.empty());
}

TEST(WinogradFilters, LargeOnesAreTransformedAgainForTheInputGradient) {
  Device device;
  if (!device.traits().is_cpu) GTEST_SKIP() << "a GPU keeps them";
  // A short batch keeps the reference quick.
  const Problem problem = make_problem(
      {.name = "wide", .config = kWideLayer, .last_batch = 3, .full_batches = 0}, Precision::Fp32);
  const CompileOptions options = taking("winograd", problem, device.traits());
  const Plan plan = make_plan({problem.graph, problem.settings, format_of(problem.samples), true},
                              device.traits(), {}, options);
  EXPECT_EQ(std::ranges::count(plan.launches, "1:conv back filters to points", &Launch::label), 1);
  EXPECT_TRUE(agrees(problem, run_engine(device, problem, options), run_reference(problem)));
}

}  // namespace
}  // namespace clcnn
