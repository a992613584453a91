// Batches that several ranks share, and samples that are streamed. With CLCNN_TEST_FP32 set, every written
// network is shared.

#include <gtest/gtest.h>

#include <cstdlib>
#include <future>

#include "data/values.h"
#include "engine/harness.h"
#include "engine/thread_transport.h"
#include "train/executable.h"

namespace clcnn {
namespace {

// Its gradients fill two buckets, and batch norm comes between them.
constexpr const char* kBuckets = R"({
  "input": [520], "batch_size": 5, "optimizer": {"type": "sgd", "clip_norm": 0.5}, "layers": [
    {"type": "dense", "units": 512, "activation": "tanh"},
    {"type": "batchnorm"},
    {"type": "dropout", "rate": 0.2},
    {"type": "dense", "units": 512}]})";

struct Sharing {
  Trial trial;
  int ranks;
  CompileOptions::Schedule schedule;
};

void PrintTo(const Sharing& test, std::ostream* stream) {
  *stream << test.trial.name << "_on_" << test.ranks;
}

std::vector<Sharing> sharings() {
  using enum CompileOptions::Schedule;
  // Of four ranks, the last has no share of five samples, and only the first has one of the last batch.
  std::vector<Sharing> cases{{{.name = "buckets", .config = kBuckets, .real_values = true}, 4, Tiled}};
  for (const Trial& trial : written_trials()) {
    if (trial.name == "branches" || trial.name == "encog") {
      cases.push_back({trial, 3, Auto});
    } else if (trial.name == "fractional" || std::getenv("CLCNN_TEST_FP32") != nullptr) {
      cases.push_back({trial, 2, Auto});
    }
  }
  return cases;
}

Samples moved_to_disk(const Samples& samples) {
  Samples moved = samples;
  ValueWriter writer(0);
  for_each_block(samples, [&](auto values) { writer.append(values); });
  writer.finish(moved);
  return moved;
}

std::vector<Outcome> run_ranks(const Problem& problem, const CompileOptions& options) {
  const int count = problem.settings.ranks;
  ThreadTransport::Board board{.ranks = count};
  std::vector<std::future<Outcome>> running;
  running.reserve(count);
  for (int rank = 0; rank < count; ++rank) {
    running.push_back(std::async(std::launch::async, [&, rank, device = std::make_shared<Device>()] {
      const Ranks ranks({.rank = rank, .ranks = count}, std::make_shared<ThreadTransport>(board, rank));
      return run_engine(*device, problem, options, ranks);
    }));
  }
  std::vector<Outcome> outcomes(count);
  std::ranges::transform(running, outcomes.begin(), [](auto& rank) { return rank.get(); });
  return outcomes;
}

class Shared : public testing::TestWithParam<Sharing> {};

TEST_P(Shared, MatchesTheReferenceStreamedOrNot) {
  const Sharing& test = GetParam();
  Problem problem = make_problem(test.trial, Device().traits().has_fp64 ? Precision::Fp64 : Precision::Fp32);
  const Outcome expected = run_reference(problem);
  problem.settings.ranks = test.ranks;
  CompileOptions options{.schedule = test.schedule};
  const std::vector<Outcome> outcomes = run_ranks(problem, options);
  for (const Outcome& outcome : outcomes) {
    ASSERT_TRUE(agrees(problem, outcome, expected));
    EXPECT_TRUE(outcome.weights == outcomes.front().weights);
  }

  problem.samples = moved_to_disk(problem.samples);
  // Two of the three batches.
  options.window_bytes = std::size_t{2} * problem.settings.share() * problem.samples.shape.elements() *
                         (test.trial.real_values ? sizeof(double) : 1);
  const Outcome streamed = run_ranks(problem, options).back();
  EXPECT_TRUE(streamed.weights == outcomes.front().weights);
  EXPECT_TRUE(streamed.outputs == outcomes.front().outputs);
}

INSTANTIATE_TEST_SUITE_P(Ranks, Shared, testing::ValuesIn(sharings()), testing::PrintToStringParamName());

TEST(SharedPlan, SendsGradientsBeforeTheBackwardPassEnds) {
  Problem problem = make_problem({.name = "buckets", .config = kBuckets}, Precision::Fp32);
  problem.settings.ranks = 2;
  const Plan plan = make_plan({problem.graph, problem.settings, format_of(problem.samples), true},
                              {.is_cpu = false, .max_group_size = 256, .local_memory = 1 << 15}, {}, {});
  const auto first_bucket = std::ranges::find_if(plan.launches, [](const Launch& launch) {
    return launch.exchange && launch.exchange->awaits == Exchange::Awaits::None;
  });
  EXPECT_TRUE(std::any_of(first_bucket, plan.launches.end(), [](const Launch& launch) {
    return !launch.exchange && launch.label.contains("back");
  }));
}

}  // namespace
}  // namespace clcnn
