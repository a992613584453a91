#include "train/engine.h"

#include <cmath>
#include <utility>

#include "compiler/rewrite.h"
#include "data/points.h"
#include "support/checksum.h"
#include "support/error.h"
#include "train/capacity.h"
#include "train/executable.h"
#include "train/passes.h"
#include "train/probes.h"
#include "train/transfer.h"

namespace clcnn {
namespace {

Plan plan_for(Device& device, const PlanRequest& request, const CompileOptions& options) {
  return fitting_plan(request, device.traits(), abilities_of(device, options), options);
}

// Compiles a step for the samples and uploads them. A sparse step takes them as point lists.
Executable load(Device& device, const Graph& graph, const StepSettings& settings, const Samples& samples,
                bool training, const CompileOptions& options, const Ranks& ranks = {}) {
  if (samples.points && settings.preprocessing.delay != 0)
    throw InputError("data.normalize: clneural does not work with a point list; use clneural_unshifted");
  const std::optional<Samples> listed = listed_for(settings, samples);
  const Samples& stored = listed ? *listed : samples;
  Executable executable(device, plan_for(device, {graph, settings, format_of(stored), training}, options),
                        options, ranks);
  executable.write_samples(stored);
  return executable;
}

// A slot's sums in kernels/loss.cl.
template <typename Real>
struct Tally {
  Real loss;
  Real rest;
  std::uint32_t correct;
  std::uint32_t diverged;
};

// `diverged_at` is negative if the loss stayed finite.
void add_tally(TrainingTotals& totals, double loss, std::int64_t correct, std::int64_t diverged_at) {
  totals.loss += loss;
  totals.correct += correct;
  if (diverged_at >= 0) totals.diverged_at = std::min(totals.diverged_at.value_or(INT64_MAX), diverged_at);
}

template <typename Real>
std::function<TrainingTotals()> request_tallies(Device& device, const Executable& executable,
                                                std::int64_t samples) {
  const Target& target = executable.plan().target;
  const auto transfer = std::make_shared<Transfer<std::vector<Tally<Real>>>>(
      std::vector<Tally<Real>>(target.blocks * target.lanes));
  transfer->done =
      device.read(executable.port(Port::Tallies), std::as_writable_bytes(std::span(transfer->values)));
  device.fill(executable.port(Port::Tallies), std::byte{0});
  return [transfer, samples] {
    wait(transfer->done);
    TrainingTotals totals{.samples = samples};
    for (const Tally<Real>& tally : transfer->values)
      add_tally(totals, double{tally.loss} + tally.rest, tally.correct, std::int64_t{tally.diverged} - 1);
    return totals;
  };
}

TrainingTotals of_all_ranks(const Ranks& ranks, const TrainingTotals& own) {
  const std::vector<double> all = ranks.gather(
      {own.loss, static_cast<double>(own.correct), static_cast<double>(own.diverged_at.value_or(-1))});
  TrainingTotals totals{.samples = own.samples};
  for (std::size_t at = 0; at < all.size(); at += 3) {
    add_tally(totals, all[at], static_cast<std::int64_t>(all[at + 1]),
              static_cast<std::int64_t>(all[at + 2]));
  }
  return totals;
}

}  // namespace

struct TrainingEngine::State {
  Device& device;
  Ranks ranks;
  Executable executable;
  Optimizer optimizer;
  std::uint32_t seed;
  std::vector<std::size_t> parameter_sizes;
  std::int64_t uncounted_samples = 0;
};

TrainingEngine::TrainingEngine(Device& device, const Graph& graph, const StepSettings& settings,
                               const Weights& weights, const Samples& samples, std::uint32_t seed,
                               const CompileOptions& options, const Ranks& ranks)
    : state_(new State{device, ranks, load(device, graph, settings, samples, true, options, ranks),
                       settings.optimizer, seed}) {
  for (const std::vector<double>& parameter : weights) state_->parameter_sizes.push_back(parameter.size());
  state_->executable.write_weights(weights);
}

TrainingEngine::~TrainingEngine() = default;

void TrainingEngine::set_order(std::vector<std::uint32_t> order) {
  state_->executable.set_order(std::move(order));
}

void TrainingEngine::step(std::int64_t step, std::size_t first, int count, double rate_factor) {
  const auto updates = static_cast<double>(step + 1);
  state_->uncounted_samples += count;
  state_->executable.run({.rate_factor = rate_factor,
                          .first_correction = 1 / (1 - std::pow(state_->optimizer.beta1, updates)),
                          .second_correction = 1 / std::sqrt(1 - std::pow(state_->optimizer.beta2, updates)),
                          .first = first,
                          .count = count,
                          .index = step,
                          .seed = state_->seed});
}

std::function<TrainingTotals()> TrainingEngine::request_totals() {
  state_->executable.settle();
  const bool doubles = state_->executable.plan().target.precision == Precision::Fp64;
  const std::function<TrainingTotals()> own =
      (doubles ? request_tallies<double>
               : request_tallies<float>)(state_->device, state_->executable,
                                         std::exchange(state_->uncounted_samples, 0));
  return [own, ranks = state_->ranks] { return of_all_ranks(ranks, own()); };
}

std::function<Snapshot()> TrainingEngine::request_snapshot() {
  state_->executable.settle();
  const Executable& executable = state_->executable;
  return queue_snapshot(state_->device, executable, state_->parameter_sizes, executable.plan().state);
}

void TrainingEngine::restore(const Snapshot& snapshot) {
  state_->executable.settle();
  write_snapshot(state_->device, state_->executable, snapshot);
}

Weights TrainingEngine::weights() {
  state_->executable.settle();
  return queue_snapshot(state_->device, state_->executable, state_->parameter_sizes, {})().weights;
}

Weights TrainingEngine::final_weights() && {
  state_->executable.settle();
  state_->executable.keep_only(Port::Parameters);
  return weights();
}

bool TrainingEngine::streams() const {
  return state_->executable.plan().batching.window_batches > 0;
}

std::string TrainingEngine::kernels_checksum() const {
  return checksum(state_->executable.plan().source() + state_->device.driver());
}

std::vector<KernelTime> TrainingEngine::profile() {
  return state_->executable.profile();
}

void check_fits(Device& device, const Graph& graph, const StepSettings& settings, const Samples& samples,
                const CompileOptions& options) {
  const std::optional<Samples> listed = listed_for(settings, samples);
  plan_for(device, {graph, settings, format_of(listed ? *listed : samples), true}, options);
}

Precision available_precision(const DeviceTraits& device, const StepSettings& settings) {
  const bool drops = settings.precision == Precision::Fp64 && settings.fp32_will_do && !device.has_fp64;
  return drops ? Precision::Fp32 : settings.precision;
}

Precision effective_precision(Device& device, Precision wanted, const CompileOptions& options) {
  // The forced schedule rounds in plain OpenCL C, so that tests cover bf16 on every device.
  const bool rounds = options.schedule == CompileOptions::Schedule::Tiled ||
                      (wanted == Precision::Bf16 && abilities_of(device, options).ptx);
  return wanted == Precision::Bf16 && !rounds ? Precision::Fp32 : wanted;
}

struct InferenceEngine::State {
  Graph graph;
  StepSettings settings;
  const Samples& samples;
  Executable executable;
};

InferenceEngine::InferenceEngine(Device& device, const Graph& graph, const StepSettings& settings,
                                 const Samples& samples, const CompileOptions& options)
    : state_(new State{graph, settings, samples,
                       load(device, fold_normalization(graph), settings, samples, false, options)}) {}

InferenceEngine::~InferenceEngine() = default;

void InferenceEngine::set_weights(const Weights& weights) {
  state_->executable.write_weights(weights, folding_changes(state_->graph, weights));
}

std::vector<double> InferenceEngine::run() {
  return average_passes(state_->graph, state_->settings, [&](std::int64_t pass) {
    return state_->executable.run_pass(state_->samples.count, state_->settings.batch_size, pass);
  });
}

Verdicts InferenceEngine::judge() {
  auto& [graph, settings, samples, executable] = *state_;
  const auto width = static_cast<std::size_t>(graph.output().elements());
  Verdicts verdicts(samples, width, settings.loss);
  const RowReader judge = std::bind_front(&Verdicts::judge, &verdicts);
  if (count_passes(graph, settings) > 1) {
    read_in_ranges<double>(run(), width, judge);
  } else {
    executable.run_pass(samples.count, settings.batch_size, 0, width, judge);
  }
  return verdicts;
}

std::vector<KernelTime> InferenceEngine::profile() {
  return state_->executable.profile();
}

std::vector<double> infer(Device& device, const Graph& graph, const StepSettings& settings,
                          const Weights& weights, const Samples& samples, const CompileOptions& options,
                          std::vector<KernelTime>* profile) {
  if (samples.count == 0) return {};
  InferenceEngine engine(device, graph, settings, samples, options);
  engine.set_weights(weights);
  std::vector<double> outputs = engine.run();
  if (profile != nullptr) *profile = engine.profile();
  return outputs;
}

}  // namespace clcnn
