#pragma once

// Compiled networks on a device. Samples have the channels and the number of axes of the graph's input.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/options.h"
#include "data/samples.h"
#include "device/device.h"
#include "network/graph.h"
#include "network/settings.h"
#include "ranks/ranks.h"
#include "train/score.h"
#include "train/snapshot.h"

namespace clcnn {

struct KernelTime {
  std::string label;  // the layers and passes that the kernel serves
  std::int64_t launches = 0;
  double seconds = 0;
};

// Sums over the samples trained on since the last request.
struct TrainingTotals {
  double loss = 0;
  std::int64_t correct = 0;
  std::int64_t samples = 0;
  std::optional<std::int64_t> diverged_at;  // the first step whose loss was not finite
};

// Holds the weights and the optimizer's state on the device, and the training set if there is room. If not,
// the samples are streamed, so they must outlive an engine. Several ranks each take a share of every batch.
class TrainingEngine {
 public:
  // Returns with every kernel compiled, so that no step pays for that.
  TrainingEngine(Device& device, const Graph& graph, const StepSettings& settings, const Weights& weights,
                 const Samples& samples, std::uint32_t seed, const CompileOptions& options = {},
                 const Ranks& ranks = {});
  ~TrainingEngine();
  TrainingEngine(const TrainingEngine&) = delete;
  TrainingEngine& operator=(const TrainingEngine&) = delete;

  // These four queue work and return at once, unless a step must wait for a stream or for other ranks.
  // The order in which the following steps take samples; at most one entry per sample.
  void set_order(std::vector<std::uint32_t> order);
  // Update number `step`, from 0, on order[first, first + count), with every rate times `rate_factor`.
  void step(std::int64_t step, std::size_t first, int count, double rate_factor);
  // Calling the result waits for the steps queued before the request, and not for later ones. It
  // covers all ranks, so each of them must call it.
  std::function<TrainingTotals()> request_totals();
  // Likewise, but on any thread and of any one rank.
  std::function<Snapshot()> request_snapshot();

  // Throws InputError if the optimizer's state is not that of this network and optimizer.
  void restore(const Snapshot& snapshot);
  Weights weights();
  // The same, after freeing the rest of the device's memory, which on a CPU is the host's.
  Weights final_weights() &&;
  [[nodiscard]] bool streams() const;
  // Engines with the same checksum, on the same device, round alike.
  [[nodiscard]] std::string kernels_checksum() const;
  // Empty unless the device is profiling.
  std::vector<KernelTime> profile();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Throws what TrainingEngine would if the step is too large for the device, but needs no weights.
void check_fits(Device& device, const Graph& graph, const StepSettings& settings, const Samples& samples,
                const CompileOptions& options);

// The settings' precision, or fp32 where that will do and the device has no fp64.
Precision available_precision(const DeviceTraits& device, const StepSettings& settings);
// The precision that the device runs in place of `wanted`: bf16 needs matrix units.
Precision effective_precision(Device& device, Precision wanted, const CompileOptions& options);

// Holds a plan and its samples, which must outlive it, for weights that change. `run` gives what `infer`
// does.
class InferenceEngine {
 public:
  InferenceEngine(Device& device, const Graph& graph, const StepSettings& settings, const Samples& samples,
                  const CompileOptions& options = {});
  ~InferenceEngine();
  InferenceEngine(const InferenceEngine&) = delete;
  InferenceEngine& operator=(const InferenceEngine&) = delete;

  // Returns once they are on the device. Call it before `run`.
  void set_weights(const Weights& weights);
  std::vector<double> run();
  // Judges those outputs by the settings' loss. The samples must outlive the result.
  Verdicts judge();
  std::vector<KernelTime> profile();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The graph's outputs, `graph.output().elements()` per sample, without dropout and with running statistics.
// `settings.batch_size` samples go through the device at a time.
std::vector<double> infer(Device& device, const Graph& graph, const StepSettings& settings,
                          const Weights& weights, const Samples& samples, const CompileOptions& options = {},
                          std::vector<KernelTime>* profile = nullptr);

}  // namespace clcnn
