#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "support/expect_error.h"
#include "train/loop.h"
#include "train/matching.h"
#include "train/rows.h"
#include "train/schedule.h"
#include "train/score.h"

namespace clcnn {
namespace {

using Order = std::vector<std::uint32_t>;
using Labels = std::vector<std::int32_t>;

TEST(Schedule, TheOrderFollowsSeedAndEpochAlone) {
  const RunSchedule schedule{.samples = 8, .seed = 1};
  // Pinned: a change here changes every model that a seed gives.
  EXPECT_EQ(schedule.order(0), (Order{6, 5, 4, 3, 0, 2, 7, 1}));
  EXPECT_EQ(schedule.order(3), (RunSchedule{.samples = 8, .batch_size = 3, .steps = 99}.order(3)));
  EXPECT_NE(schedule.order(0), schedule.order(1));
  EXPECT_NE(schedule.order(0), (RunSchedule{.samples = 8, .seed = 2}.order(0)));
  EXPECT_EQ((RunSchedule{.samples = 3, .shuffle = false}.order(5)), (Order{0, 1, 2}));
  std::set<Order> seen;
  for (int epoch = 0; epoch < 500; ++epoch) seen.insert(RunSchedule{.samples = 4}.order(epoch));
  EXPECT_EQ(seen.size(), 24);
}

TEST(Schedule, RateFactors) {
  using Kind = RateSchedule::Kind;
  const auto expect = [](const RateSchedule& rate, const std::vector<std::pair<int, double>>& points) {
    const RunSchedule schedule{.samples = 95, .batch_size = 10, .steps = 100, .rate = rate};
    for (const auto& [step, factor] : points) EXPECT_NEAR(schedule.rate_factor(step), factor, 1e-12) << step;
  };
  expect({.warmup_steps = 4}, {{0, 0.25}, {3, 1}, {99, 1}});
  expect({.kind = Kind::Step, .every = 3, .factor = 0.1}, {{29, 1}, {30, 0.1}, {60, 0.01}});
  expect({.kind = Kind::Step, .every = 0.1, .factor = 0.5}, {{3, 0.125}});
  expect({.kind = Kind::Exponential, .factor = 0.25}, {{0, 1}, {5, 0.5}, {20, 0.0625}});
  expect({.kind = Kind::Linear, .warmup_epochs = 2, .final_factor = 0.2}, {{9, 0.5}, {20, 1}, {60, 0.6}});
  expect({.kind = Kind::Cosine}, {{0, 1}, {25, 0.5 + std::sqrt(0.125)}, {50, 0.5}});
  expect({.kind = Kind::OneCycle}, {{0, 0.04}, {15, 0.52}, {30, 1}, {65, 0.5}});
}

// Stands in for the device: a step's loss per sample is its epoch, and its first sample is the correct one.
struct RecordingQueue {
  std::vector<Order> batches;
  Order order;
  int epoch = 0;
  TrainingTotals totals;
  std::int64_t diverges_at = -1;
  int requests = 0;
  int waits_with_nothing_queued = 0;
  int deepest = 0;

  StepQueue calls() {
    return {[this](Order next) {
              order = std::move(next);
              ++epoch;
            },
            [this](std::int64_t step, std::size_t first, int count, double) {
              EXPECT_EQ(step, std::ssize(batches));
              batches.emplace_back(&order[first], &order[first] + count);
              totals = {totals.loss + epoch * count, totals.correct + 1, totals.samples + count,
                        totals.diverged_at};
              if (step == diverges_at) totals.diverged_at = step;
            },
            [this]() -> std::function<TrainingTotals()> {
              return [this, number = ++requests, result = std::exchange(totals, {})] {
                waits_with_nothing_queued += static_cast<int>(number == requests);
                deepest = std::max(deepest, requests - number);
                return result;
              };
            }};
  }
};

TEST(Loop, TakesEverySampleOncePerEpochAndKeepsTheQueueFed) {
  const RunSchedule schedule{.samples = 50, .batch_size = 20, .steps = 7};
  RecordingQueue queue;
  std::vector<Progress> epochs;
  const Progress last = run_steps(queue.calls(), schedule, [&](const Progress& progress) {
    if (progress.epoch_ended) epochs.push_back(progress);
  });
  ASSERT_EQ(queue.batches.size(), 7);
  for (int step = 0; step < 7; ++step) {
    const Order order = schedule.order(step / 3);
    const int first = step % 3 * 20;
    EXPECT_EQ(queue.batches[step], Order(order.begin() + first, order.begin() + std::min(first + 20, 50)));
  }
  ASSERT_EQ(epochs.size(), 3);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(epochs[i].epoch, i + 1);
    EXPECT_EQ(epochs[i].loss, i + 1);
    EXPECT_EQ(epochs[i].accuracy, i < 2 ? 3.0 / 50 : 1.0 / 20);
  }
  EXPECT_EQ(last.samples, 120);
  EXPECT_EQ(queue.waits_with_nothing_queued, 1);  // at the very end
  EXPECT_EQ(queue.deepest, 1);
}

TEST(Loop, StopsSoonAfterDivergence) {
  RecordingQueue queue{.diverges_at = 4};
  EXPECT_ERROR(run_steps(queue.calls(), {.samples = 10, .steps = 1000}, [](const Progress&) {}),
               DivergedError, "step 5 of 1000");
  EXPECT_LE(queue.batches.size(), 20);
}

Score score_outputs(const std::vector<double>& outputs, const Labels& labels, const Loss& loss) {
  const Samples samples{.count = labels.size(), .labels = labels};
  Verdicts verdicts(samples, outputs.size() / labels.size(), loss);
  read_in_ranges<double>(outputs, verdicts.width(), std::bind_front(&Verdicts::judge, &verdicts));
  return verdicts.score();
}

TEST(Score, LossesAndAccuracies) {
  const Score squared = score_outputs(std::vector{1.0, 0.0, 0.0, 0.5, 0.5, 0.0, 0.5, 0.5, 0.0},
                                      Labels{0, 0, 1}, {Loss::Kind::SquaredError});
  EXPECT_DOUBLE_EQ(squared.accuracy, 2.0 / 3);
  EXPECT_DOUBLE_EQ(squared.balanced_accuracy, 0.5);
  EXPECT_DOUBLE_EQ(squared.loss, 0.5 / 3);
  const std::vector logits = {1000 + std::log(0.75), 1000 + std::log(0.25)};
  EXPECT_NEAR(score_outputs(logits, Labels{0}, {}).loss, -std::log(0.75), 1e-12);
  EXPECT_NEAR(score_outputs(logits, Labels{0}, {.label_smoothing = 0.2}).loss,
              -0.9 * std::log(0.75) - 0.1 * std::log(0.25), 1e-12);
  EXPECT_EQ(score_outputs(std::vector{std::nan(""), 0.0}, Labels{0}, {}).accuracy, 0);
}

TEST(Score, ALargeSetScoresAsItsRepeatedPartDoes) {
  const std::vector part = {0.5, 2.0, 2.0, -1.0, -3.0, 0.0, 4.0, 1.0, 0.0};
  const Labels part_labels = {1, 0, 0};
  std::vector<double> outputs;
  Labels labels;
  for (int copy = 0; copy < 12345; ++copy) {
    outputs.append_range(part);
    labels.append_range(part_labels);
  }
  const Score score = score_outputs(outputs, labels, {});
  EXPECT_NEAR(score.loss, score_outputs(part, part_labels, {}).loss, 1e-11);
  EXPECT_DOUBLE_EQ(score.accuracy, 2.0 / 3);
  EXPECT_DOUBLE_EQ(score.balanced_accuracy, 0.75);
}

TEST(Score, AFinalSoftmaxIsAppliedOnceAndBigNetworksTakeSmallerBatches) {
  const Graph graph{{{Input{}, {}, {3, {}}}, {Dropout{}, {0}, {3, {}}}, {Softmax{}, {1}, {3, {}}}}};
  EXPECT_EQ(scored_graph(graph, {}).ops.size(), 2);
  EXPECT_EQ(scored_graph(graph, {Loss::Kind::SquaredError}).ops.size(), 3);
  EXPECT_EQ(inference_batch_size(graph, 10000, {}), 256);
  EXPECT_EQ(inference_batch_size(graph, 10000, {.is_cpu = false, .global_memory = 1U << 30U}), 4096);
  EXPECT_EQ(inference_batch_size(graph, 3, {}), 4);
  const DeviceTraits cpu{.compute_units = 2, .vector_width = 8};
  EXPECT_EQ(inference_batch_size({{{Input{}, {}, {64, {224, 224}}}}}, 10000, cpu), 4);
  const Graph wide{{{Input{}, {}, {128, {32, 32}}}}};
  EXPECT_EQ(inference_batch_size(wide, 10000, cpu), 32);
  EXPECT_EQ(inference_batch_size(wide, 10000, {.compute_units = 6, .vector_width = 8}), 128);
}

Model flat_model() {
  return {.network = network_from_json(R"({"input": [64], "layers": [{"type": "dense", "units": 3}]})"),
          .weights = {std::vector<double>(192), std::vector<double>(3)}};
}

TEST(Matching, AFlatInputTakesTheSamplesShape) {
  Model model = flat_model();
  EXPECT_ERROR(match_input(model, {1, {4, 4}}, "data"), InputError, "samples of 1x4x4");
  model.normalization = Normalization::Clneural;
  match_input(model, {1, {4, 4}}, "data");
  EXPECT_EQ(model.network.graph.input(), (Shape{1, {8, 8}}));
  EXPECT_ERROR(match_input(model, {1, {4, 16}}, "data"), InputError, "input is 1x8x8");
}

TEST(Matching, ClassesGoByName) {
  Model model = flat_model();
  Samples samples{.labels = {0, 3}};
  EXPECT_ERROR(match_classes(model, samples, {}, "data"), InputError, "sample 1 has the label 3");
  model.class_names = {"ant", "bee", "cat"};
  match_classes(model, samples, {"cat", "unused", "bee", "ant"}, "data");
  EXPECT_EQ(samples.labels, (Labels{2, 0}));
  EXPECT_ERROR(match_classes(model, samples, {"ant", "bee", "dog"}, "data"), InputError, "the class 'dog'");
  EXPECT_ERROR(match_classes(model, samples, {"ant"}, "data"), InputError, "only 1 classes are named");
}

}  // namespace
}  // namespace clcnn
