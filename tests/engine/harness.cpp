#include "engine/harness.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "reference/network.h"
#include "reference/updater.h"
#include "train/passes.h"

namespace clcnn {
namespace {

constexpr std::uint32_t kSeed = 0xc0ffee42;

struct Step {
  std::int64_t number;
  std::size_t first;
  int count;
  double rate_factor;
};

struct Epoch {
  std::vector<std::uint32_t> order;
  std::vector<Step> steps;
};

// All the samples, which end in a short batch; then one full batch, in which stale rows would show.
std::vector<Epoch> make_epochs(const Problem& problem) {
  const std::size_t batch_size = problem.settings.batch_size;
  Dice dice(kSeed);
  std::vector<Epoch> epochs;
  std::int64_t number = 0;
  for (const std::size_t length : {problem.samples.count, batch_size}) {
    if (!epochs.empty() && length >= problem.samples.count) break;
    Epoch& epoch = epochs.emplace_back(Epoch{.order = std::vector<std::uint32_t>(problem.samples.count)});
    std::ranges::iota(epoch.order, 0);
    for (int i = 1; i < std::ssize(epoch.order); ++i)
      std::swap(epoch.order[i], epoch.order[dice.between(0, i)]);
    epoch.order.resize(length);
    for (std::size_t first = 0; first < length; first += batch_size) {
      const auto count = static_cast<int>(std::min(batch_size, length - first));
      epoch.steps.push_back({number++, first, count, dice.real(0.5, 1.5)});
    }
  }
  return epochs;
}

double largest_size(const std::vector<double>& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

double largest_change(const std::vector<double>& before, std::vector<double> after) {
  for (std::size_t i = 0; i < after.size(); ++i) after[i] -= before[i];
  return largest_size(after);
}

// Collects a line for each list of values that is off.
class Comparison {
 public:
  explicit Comparison(const Problem& problem)
      : problem_(problem),
        tolerance_(is_double()    ? 1e-9
                   : is_rounded() ? 0.04
                                  : 2e-3),
        rounding_(is_double() ? std::numeric_limits<double>::epsilon()
                              : std::numeric_limits<float>::epsilon()) {}

  // An error counts against how far the parameter moved: against its size, a wrong gradient would hide.
  void weights(const Weights& actual, const Weights& expected) {
    const std::vector<Parameter>& parameters = problem_.graph.parameters;
    if (actual.size() != parameters.size()) return fail("the number of parameters is wrong");
    std::vector<double> moved;
    double most_moved = 0;
    for (std::size_t p = 0; p < parameters.size(); ++p) {
      moved.push_back(largest_change(problem_.weights[p], expected[p]));
      if (parameters[p].trained) most_moved = std::max(most_moved, moved[p]);
    }
    for (std::size_t p = 0; p < parameters.size(); ++p) {
      // Some gradients are rounding alone, such as that of a bias before batch norm.
      const double allowed =
          tolerance_ * std::max(moved[p], 0.01 * most_moved) + 4 * rounding_ * largest_size(expected[p]);
      const bool frozen = parameters[p].trained && parameters[p].learning_rate == 0;
      const std::string name =
          fmt::format("layers.{}.{} (moved by {:.3g})", parameters[p].layer, parameters[p].name, moved[p]);
      values(name, actual[p], expected[p], frozen ? 0 : allowed);
    }
  }

  void totals(std::size_t epoch, const TrainingTotals& actual, const TrainingTotals& expected) {
    const std::string name = fmt::format("epoch {}: ", epoch);
    values(name + "loss", {actual.loss}, {expected.loss}, tolerance_ * expected.loss);
    count(name + "samples", actual.samples, expected.samples);
    if (!problem_.samples.labels.empty() && !is_rounded())
      count(name + "correct", actual.correct, expected.correct);
    if (actual.diverged_at) fail(fmt::format("{}diverged at step {}", name, *actual.diverged_at));
  }

  void outputs(const std::vector<double>& actual, const std::vector<double>& expected) {
    values("infer()", actual, expected,
           (is_double()    ? tolerance_
            : is_rounded() ? 0.03
                           : 1e-4) *
               largest_size(expected));
  }

  [[nodiscard]] const std::string& failures() const { return failures_; }

 private:
  [[nodiscard]] bool is_double() const { return problem_.settings.precision == Precision::Fp64; }
  [[nodiscard]] bool is_rounded() const { return problem_.settings.precision == Precision::Bf16; }

  void fail(const std::string& line) { failures_ += "\n  " + line; }

  void count(const std::string& name, std::int64_t actual, std::int64_t expected) {
    if (actual != expected) fail(fmt::format("{}: {}, not {}", name, actual, expected));
  }

  void values(const std::string& name, const std::vector<double>& actual, const std::vector<double>& expected,
              double allowed) {
    if (actual.size() != expected.size())
      return count(name + ": size", std::ssize(actual), std::ssize(expected));
    std::vector<std::size_t> wrong;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const double error = std::abs(actual[i] - expected[i]);
      if (!std::isfinite(error) || error > allowed) wrong.push_back(i);
    }
    if (wrong.empty()) return;
    const std::size_t first = wrong.front();
    fail(fmt::format("{}: {} of {} values are off by over {:.2g}, at worst {:.2g}; [{}] is {}, not {}", name,
                     wrong.size(), actual.size(), allowed, largest_change(expected, actual), first,
                     actual[first], expected[first]));
  }

  const Problem& problem_;
  double tolerance_;
  double rounding_;
  std::string failures_;
};

}  // namespace

Outcome run_reference(const Problem& problem) {
  const auto& [description, graph, settings, weights, samples] = problem;
  const auto run_pass = [&problem](std::int64_t pass) {
    return reference::infer(problem.graph, problem.settings, problem.weights, problem.samples, pass);
  };
  Outcome outcome{.weights = weights, .outputs = average_passes(graph, settings, run_pass)};
  reference::Updater updater(settings, graph.parameters);
  for (const Epoch& epoch : make_epochs(problem)) {
    TrainingTotals& totals = outcome.totals.emplace_back();
    for (const Step& step : epoch.steps) {
      const reference::BatchResult batch = reference::run_batch(
          graph, settings, outcome.weights, samples, std::span(epoch.order).subspan(step.first, step.count),
          {kSeed, static_cast<std::uint32_t>(step.number)});
      outcome.weights = batch.weights;
      updater.update(outcome.weights, batch.gradients,
                     {step.number, step.rate_factor, step.count, batch.loss});
      totals.loss += batch.loss;
      totals.correct += batch.correct;
      totals.samples += step.count;
    }
  }
  return outcome;
}

Outcome run_engine(Device& device, const Problem& problem, CompileOptions options, const Ranks& ranks) {
  const auto& [description, graph, settings, weights, samples] = problem;
  // Oclgrind would take the poison for initial values, and cannot tell the parts of an arena apart.
  options.poison = options.arena = device.traits().name != "Oclgrind Simulator";
  StepSettings alone = settings;
  alone.ranks = 1;
  Outcome outcome{.outputs = infer(device, graph, alone, weights, samples, options)};
  TrainingEngine engine(device, graph, settings, weights, samples, kSeed, options, ranks);
  // Everything is queued before anything is awaited, as in a real run.
  std::vector<std::function<TrainingTotals()>> requests;
  const auto run_epoch = [&](const Epoch& epoch) {
    engine.set_order(epoch.order);
    for (const Step& step : epoch.steps) engine.step(step.number, step.first, step.count, step.rate_factor);
    requests.push_back(engine.request_totals());
  };
  const std::vector<Epoch> epochs = make_epochs(problem);
  std::function<Snapshot()> before_last;
  for (const Epoch& epoch : epochs) {
    before_last = engine.request_snapshot();
    run_epoch(epoch);
  }
  for (const auto& request : requests) outcome.totals.push_back(request());
  outcome.weights = engine.weights();
  if (epochs.size() == 1) return outcome;

  // Any state that a snapshot missed would be that of the wrong step.
  engine.restore(before_last());
  run_epoch(epochs.back());
  EXPECT_TRUE(engine.weights() == outcome.weights)
      << "resuming changed the weights of " << problem.description;
  return outcome;
}

testing::AssertionResult agrees(const Problem& problem, const Outcome& actual, const Outcome& expected) {
  Comparison comparison(problem);
  comparison.outputs(actual.outputs, expected.outputs);
  for (std::size_t epoch = 0; epoch < expected.totals.size(); ++epoch) {
    comparison.totals(epoch, actual.totals.at(epoch), expected.totals[epoch]);
  }
  comparison.weights(actual.weights, expected.weights);
  if (comparison.failures().empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << comparison.failures() << "\nin the network " << problem.description;
}

}  // namespace clcnn
