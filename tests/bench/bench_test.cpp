#include "bench/bench.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "app/workspace.h"
#include "bench/passes_plan.h"
#include "support/error.h"
#include "support/text.h"

namespace clcnn {
namespace {

using Algorithm = Contraction::Algorithm;

DeviceTraits two_cores() {
  return {.compute_units = 2,
          .vector_width = 8,
          .max_group_size = 4096,
          .local_memory = 1 << 19,
          .global_memory = std::size_t{8} << 30,
          .max_allocation = std::size_t{2} << 30};
}

std::set<std::vector<int>> fft_lengths(const Plan& plan) {
  std::set<std::vector<int>> lengths;
  for (const Launch& launch : plan.launches) {
    if (launch.transform) lengths.insert(launch.transform->lengths);
  }
  return lengths;
}

// Training one layer from 16 channels of 64x64 to 32.
Plan training_plan(const Axis& axis, Algorithm algorithm, std::int64_t steps) {
  const int outputs = (64 - axis.size) / axis.stride + 1;
  Graph graph;
  graph.ops.push_back({.kind = Input{}, .shape = {16, {64, 64}}});
  graph.ops.push_back(
      {Contraction{.window = {axis, axis}, .algorithm = algorithm}, {0}, {32, {outputs, outputs}}, "0:conv"});
  graph.parameters.push_back({.name = "weight", .dims = {32, 16, axis.size, axis.size}});
  const StepSettings settings{.batch_size = 32, .steps = steps};
  return make_plan({graph, settings, {graph.input(), 32}, true}, two_cores(), {}, {});
}

TEST(Algorithm, AutoTakesFftWhereItRepaysItsPlanning) {
  EXPECT_EQ(fft_lengths(training_plan({15}, Algorithm::Auto, 1000)).size(), 1);
  EXPECT_EQ(fft_lengths(training_plan({15}, Algorithm::Auto, 1)).size(), 0);
  EXPECT_EQ(fft_lengths(training_plan({3}, Algorithm::Auto, 1'000'000)).size(), 0);
}

TEST(Algorithm, OneThatCannotRunIsRefusedByName) {
  try {
    training_plan({3, 2}, Algorithm::Winograd, 1);
    FAIL() << "Winograd took a stride";
  } catch (const InputError& error) {
    for (const char* part : {"0:conv", "winograd", "stride"})
      EXPECT_NE(std::string_view(error.what()).find(part), std::string_view::npos) << error.what();
  }
}

TEST(Bench, TheDefaultSetNeedsThreeFftLengths) {
  std::set<std::vector<int>> lengths;
  for (ConvolutionShape shape : default_shapes()) {
    shape.batch = shape.channels = shape.filters = 1;
    lengths.merge(fft_lengths(
        PassesPlan(Convolution(shape), Algorithm::Fft, Precision::Fp32, two_cores(), {}, {}).take_plan()));
  }
  EXPECT_EQ(lengths.size(), 3);
}

TEST(Bench, AWrongValueOrNanFailsTheCheck) {
  const Convolution convolution({.width = 2});
  const double weight = convolution.weights[0];
  const std::vector<double> right{convolution.input[0] * weight, convolution.input[1] * weight};
  EXPECT_TRUE(is_right(convolution.error(Pass::Forward, right), Precision::Fp64));
  for (const double wrong : {right[1] + 0.01, double{NAN}, double{INFINITY}})
    EXPECT_FALSE(is_right(convolution.error(Pass::Forward, std::vector{right[0], wrong}), Precision::Fp32));
}

TEST(Bench, TheSmallestShapeHasPositiveTimes) {
  const Outcome outcome = Workspace().run("bench-conv --shape 1,1,1,1,1,1 --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.err.find("warning"), std::string::npos) << outcome.err;
  EXPECT_NE(outcome.err.find("winograd cannot run"), std::string::npos) << outcome.err;
  int figures = 0;
  for (const std::string_view field : split(outcome.out, ',')) {
    if (!field.contains("\"seconds\"") && !field.contains("\"gflops\"")) continue;
    EXPECT_GT(parse_number<double>(trimmed(split(field, ':').back())).value_or(0), 0) << field;
    ++figures;
  }
  EXPECT_EQ(figures, 2 * 3 * 3) << outcome.out;
}

TEST(Bench, BadShapesAreRefused) {
  for (const char* arguments : {"--shape 1,1,1", "--shape 1,1,4,4,0,3", "--shape 1,1,4,4,1,5",
                                "--shape 9999,9999,999,999,1,1", "--precision half", "--stride 0"}) {
    const Outcome outcome = Workspace().run(std::string("bench-conv ") + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_NE(outcome.err.find(split(arguments, ' ').front()), std::string::npos) << outcome.err;
  }
}

}  // namespace
}  // namespace clcnn
