// Compiled plans against the reference. The environment can change what is run:
//   CLCNN_DEVICE       the device
//   CLCNN_TEST_GRAPHS  the number of random networks
//   CLCNN_TEST_FP32    if set, written networks run in fp32 too under every schedule, and random ones under
//   all CLCNN_TEST_CANDIDATES  how many of the tiles that tuning could choose are tried, on each kind of unit
//   CLCNN_TEST_DUMP    a folder for the generated source

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "engine/harness.h"
#include "network/config.h"
#include "train/executable.h"
#include "train/probes.h"

namespace clcnn {
namespace {

using Schedule = CompileOptions::Schedule;

struct NamedSchedule {
  const char* name;
  Schedule schedule;
  bool portable = false;
  bool wgmma = true;
};

constexpr NamedSchedule kAuto{"auto", Schedule::Auto};
constexpr std::array<NamedSchedule, 4> kForced{{{"batch_lanes", Schedule::BatchLanes},
                                                {"channel_lanes", Schedule::ChannelLanes},
                                                {"fused", Schedule::Fused},
                                                {"tiled", Schedule::Tiled}}};

// On NVIDIA's GPUs, the paths that other GPUs take.
constexpr NamedSchedule kPortable{"portable", Schedule::Tiled, true};
constexpr NamedSchedule kMma{"mma", Schedule::Tiled, false, false};

struct Case {
  std::string name;
  std::function<Trial()> trial;  // random ones are only drawn if they are run
  NamedSchedule schedule;
  Precision precision;
  int candidate = 0;
  std::string preferred;
};

std::string case_name(const Case& test) {
  return test.name + "_" + test.schedule.name + "_" + std::string(name_of(test.precision));
}

void PrintTo(const Case& test, std::ostream* stream) {
  *stream << case_name(test);
}

int setting(const char* name, int fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stoi(text);
}

bool full_matrix() {
  return std::getenv("CLCNN_TEST_FP32") != nullptr;
}

int random_graphs() {
  return setting("CLCNN_TEST_GRAPHS", 8);
}

int candidates() {
  return setting("CLCNN_TEST_CANDIDATES", 0);
}

std::vector<Case> written_cases() {
  const bool all_fp32 = full_matrix();
  std::vector<Case> cases;
  for (const Trial& trial : written_trials()) {
    const auto get = [trial] { return trial; };
    cases.push_back({trial.name, get, kAuto, Precision::Fp32});
    for (const NamedSchedule& schedule : kForced) {
      cases.push_back({trial.name, get, schedule, Precision::Fp64});
      if (trial.also_fp32 || all_fp32) cases.push_back({trial.name, get, schedule, Precision::Fp32});
    }
    if (trial.also_bf16) cases.push_back({trial.name, get, kForced.back(), Precision::Bf16});
    if (all_fp32) {
      cases.push_back({trial.name, get, kPortable, Precision::Fp32});
    }
    for (int rank = 0; trial.also_bf16 && rank < candidates(); ++rank) {
      const std::string name = trial.name + "_candidate" + std::to_string(rank);
      cases.push_back({name, get, kForced.back(), Precision::Bf16, rank});
      cases.push_back({name, get, kMma, Precision::Bf16, rank});
      cases.push_back({name, get, kForced.back(), Precision::Fp32, rank});
      // The cost rule would not take these for so small a network.
      for (const char* kind : {"boxes", "halo"})
        cases.push_back({name + kind, get, kForced.back(), Precision::Bf16, rank, kind});
    }
    if (trial.name == "muon")
      cases.push_back({trial.name + "_parts", get, kForced.back(), Precision::Fp64, 0, " 2 parts"});
    if (trial.name == "classifier")
      cases.push_back({trial.name + "_lines", get, kForced.back(), Precision::Fp64, 0, "lines"});
  }
  return cases;
}

std::vector<Case> random_cases() {
  std::vector<Case> cases;
  for (int seed = 0; seed < random_graphs(); ++seed) {
    const auto get = [seed] { return random_trial(seed); };
    for (std::size_t index = 0; index < kForced.size(); ++index) {
      if (index != seed % kForced.size() && !full_matrix()) continue;
      cases.push_back({"seed" + std::to_string(seed), get, kForced[index], Precision::Fp64});
    }
  }
  return cases;
}

std::vector<double> losses(const Outcome& outcome) {
  std::vector<double> result;
  for (const TrainingTotals& totals : outcome.totals) result.push_back(totals.loss);
  return result;
}

// One device for all cases, since opening a GPU takes longer than testing a network on it.
class Engine : public testing::TestWithParam<Case> {
 public:
  static void SetUpTestSuite() { device = std::make_unique<Device>(); }
  static void TearDownTestSuite() { device.reset(); }

 protected:
  static inline std::unique_ptr<Device> device;
};

TEST_P(Engine, MatchesTheReferenceAndRepeats) {
  const Case& test = GetParam();
  if (test.precision == Precision::Fp64 && !device->traits().has_fp64)
    GTEST_SKIP() << "the device has no fp64";
  CompileOptions options{
      .schedule = test.schedule.schedule, .portable = test.schedule.portable, .wgmma = test.schedule.wgmma};
  options.other_choices = test.candidate;
  options.preferred = test.preferred;
  if (const char* folder = std::getenv("CLCNN_TEST_DUMP")) options.dump_path = folder;

  const Problem problem = make_problem(test.trial(), test.precision);
  const Outcome outcome = run_engine(*device, problem, options);
  ASSERT_TRUE(agrees(problem, outcome, run_reference(problem)));

  // The second run loads what the first compiled, so this also compares a warm cache with a cold one.
  const Outcome again = run_engine(*device, problem, options);
  EXPECT_EQ(again.weights, outcome.weights);
  EXPECT_EQ(again.outputs, outcome.outputs);
  EXPECT_EQ(losses(again), losses(outcome));
}

std::string test_name(const testing::TestParamInfo<Case>& info) {
  return case_name(info.param);
}

INSTANTIATE_TEST_SUITE_P(Written, Engine, testing::ValuesIn(written_cases()), test_name);
INSTANTIATE_TEST_SUITE_P(Random, Engine, testing::ValuesIn(random_cases()), test_name);

Problem small_problem(const char* config) {
  return make_problem({.name = "small", .config = config, .real_values = true}, Precision::Fp32);
}

TEST(Pooling, TakesTheFirstTapAfterANormalisationWhoseWeightIsZero) {
  Problem problem = small_problem(R"({"input": [2, 5, 5], "batch_size": 3,
      "optimizer": {"type": "sgd", "learning_rate": 0.1},
      "layers": [{"type": "batchnorm"}, {"type": "max_pool", "size": 3, "stride": 2, "padding": 1}]})");
  problem.weights.front().front() = 0;
  Device device;
  EXPECT_TRUE(
      agrees(problem, run_engine(device, problem, {.schedule = Schedule::Tiled}), run_reference(problem)));
}

TEST(Pooling, KeepsOneSamplesNanFromTheOthers) {
  Problem problem = small_problem(R"({"input": [1, 4, 4], "batch_size": 3,
      "layers": [{"type": "max_pool", "size": 3, "stride": 2, "padding": 1}]})");
  std::get<std::vector<double>>(problem.samples.values).front() = NAN;
  Device device;
  const std::vector<double> outputs = infer(device, problem.graph, problem.settings, problem.weights,
                                            problem.samples, {.schedule = Schedule::Tiled});
  EXPECT_TRUE(std::isnan(outputs.front()));
  for (std::size_t i = 1; i < outputs.size(); ++i) EXPECT_TRUE(std::isfinite(outputs[i])) << i;
}

TEST(Input, GathersSamplesThatStayInPlaceInWholeVecs) {
  Device device;
  for (const char* input : {"[1, 6, 8]", "[131, 16]"}) {
    const std::string config = std::string(R"({"batch_size": 19, "input": )") + input +
                               R"(, "layers": [{"type": "dense", "units": 3}]})";
    const Problem problem = make_problem({.name = input, .config = config, .last_batch = 5}, Precision::Fp32);
    for (const Schedule schedule : {Schedule::BatchLanes, Schedule::Tiled})
      EXPECT_TRUE(
          agrees(problem, run_engine(device, problem, {.schedule = schedule}), run_reference(problem)));
  }
}

TEST(Inference, GivesEveryOutputOfAPassThatComesBackInWindows) {
  Problem problem = small_problem(
      R"({"input": [13], "batch_size": 37, "layers": [{"type": "activation", "activation": "relu"}]})");
  problem.settings.preprocessing = {};
  constexpr std::size_t kSamples = 9001;
  std::vector<double> values(kSamples * 13);
  std::ranges::iota(values, 1);
  const Samples samples{.shape = problem.samples.shape, .count = kSamples, .values = values};
  Device device;
  EXPECT_EQ(
      infer(device, problem.graph, problem.settings, problem.weights, samples, {.schedule = Schedule::Tiled}),
      values);
}

TEST(Activations, KeepTheirPrecisionFromTinyInputsToHugeOnes) {
  Device device;
  for (const std::string name : {"tanh", "sigmoid", "silu"}) {
    const std::string config =
        R"({"input": [401], "batch_size": 2, "layers": [{"type": "activation", "activation": ")" + name +
        "\"}]}";
    Problem problem = small_problem(config.c_str());
    problem.settings.preprocessing = {};
    auto& values = std::get<std::vector<double>>(problem.samples.values);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] =
          static_cast<float>((i % 2 == 0 ? 1 : -1) * std::pow(1.07, static_cast<double>(i % 601) - 400));
    const std::vector<double> expected = run_reference(problem).outputs;
    values.back() = NAN;
    const std::vector<double> actual =
        infer(device, problem.graph, problem.settings, problem.weights, problem.samples);
    EXPECT_TRUE(std::isnan(actual.back())) << name;
    for (std::size_t i = 0; i + 1 < values.size(); ++i) {
      // Rounding the exponent costs more the larger it is.
      const double error = 2e-7 * (4 + std::min(std::abs(values[i]), 100.0)) * std::abs(expected[i]);
      ASSERT_NEAR(actual[i], expected[i], error + 1e-30) << name << " of " << values[i];
    }
  }
}

TEST(Boxes, TakeASignalWithOneAxis) {
  const Problem problem = make_problem({.name = "signal", .config = R"({"input": [40, 37], "batch_size": 9,
      "optimizer": {"type": "sgd", "learning_rate": 0.05},
      "layers": [{"type": "conv", "filters": 48, "size": 3, "padding": 1, "activation": "tanh"},
                 {"type": "conv", "filters": 40, "size": 4, "stride": 2},
                 {"type": "avg_pool", "size": "global"}]})"},
                                       Precision::Bf16);
  Device device;
  if (!abilities_of(device, {}).boxes) GTEST_SKIP() << "the device has no copy engine";
  const CompileOptions options{.schedule = Schedule::Tiled, .preferred = "boxes"};
  EXPECT_TRUE(agrees(problem, run_engine(device, problem, options), run_reference(problem)));
}

TEST(Depthwise, SlidesOnACpuOnlyWhereTapsShareWhatTheyRead) {
  const DeviceTraits cpu{.vector_width = 8, .local_memory = 512 << 10, .max_allocation = 1 << 30};
  for (const int dilation : {1, 300}) {
    const std::string config = R"({"input": [16, 20, 20], "batch_size": 16, "layers": [
        {"type": "conv", "filters": 16, "groups": 16, "size": 5, "padding": "same", "dilation": )" +
                               std::to_string(dilation) + "}]}";
    const Problem problem = small_problem(config.c_str());
    const Plan plan = make_plan({problem.graph, problem.settings, format_of(problem.samples)}, cpu, {}, {});
    EXPECT_EQ(plan.source().contains("#define SLIDES 1"), dilation == 1) << dilation;
  }
}

TEST(Unfolding, LeavesTheLinesOfASingleWindowAlone) {
  const Problem problem = small_problem(R"({"input": [3, 4, 5], "batch_size": 3,
      "optimizer": {"type": "sgd", "learning_rate": 0.1},
      "layers": [{"type": "conv", "filters": 5, "size": 4, "stride": 2}]})");
  Device device;
  const CompileOptions options{.schedule = Schedule::Tiled, .preferred = "lines"};
  EXPECT_TRUE(agrees(problem, run_engine(device, problem, options), run_reference(problem)));
}

// A case that diverges or stands still in the reference would test nothing.
TEST(Harness, EveryCaseTrains) {
  std::vector<Trial> trials = written_trials();
  for (int seed = 0; seed < random_graphs(); ++seed) trials.push_back(random_trial(seed));
  for (const Trial& trial : trials) {
    const Problem problem = make_problem(trial, Precision::Fp32);
    const Outcome outcome = run_reference(problem);
    Outcome untrained = outcome;
    untrained.weights = problem.weights;
    EXPECT_TRUE(agrees(problem, outcome, outcome));
    EXPECT_FALSE(agrees(problem, untrained, outcome)) << trial.config;
  }
}

TEST(Harness, NamesWhatIsWrong) {
  const Problem problem = make_problem(written_trials().front(), Precision::Fp64);
  const Outcome expected = run_reference(problem);
  Outcome actual = expected;
  actual.weights[0].back() += 1e-8;
  actual.weights[1].back() = NAN;
  actual.outputs.back() = NAN;
  actual.totals[0].loss = NAN;
  actual.totals[1].correct += 1;
  const std::string message = agrees(problem, actual, expected).message();
  for (const char* part :
       {"layers.0.weight", "layers.0.bias", "infer()", "0: loss", "1: correct", "max_pool"}) {
    EXPECT_NE(message.find(part), std::string::npos) << part << " is not in " << message;
  }
}

}  // namespace
}  // namespace clcnn
