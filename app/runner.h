#pragma once

// What the commands that run a network share.

#include <future>
#include <memory>
#include <vector>

#include "commands.h"
#include "data/dataset.h"
#include "formats/model.h"
#include "train/engine.h"
#include "train/score.h"

namespace clcnn {

// The user's device. It opens in the background, while the data loads; its failure shows only at first use,
// so bad input is reported first.
class Runner {
 public:
  explicit Runner(const Options& options);

  // Names the device on first use.
  Device& device();
  // The model's settings, in the precision that this device runs them in.
  StepSettings runnable(StepSettings settings);

  std::vector<double> outputs(const Graph& graph, const StepSettings& settings, const Weights& weights,
                              const Samples& samples, std::vector<KernelTime>* profile = nullptr);
  std::unique_ptr<InferenceEngine> compile(const Graph& graph, const StepSettings& settings,
                                           const Samples& samples);

 private:
  StepSettings for_inference(const Graph& graph, const StepSettings& settings, const Samples& samples);

  const Options& options_;
  std::future<std::unique_ptr<Device>> opening_;
  std::unique_ptr<Device> device_;
  bool noted_precision_ = false;
};

// Adds the user's options, and shows the reader's notes.
ReadOptions with_user(ReadOptions reading, const Options& options);
void note_original(const Options& options, Normalization normalization);
void print_profile(const Options& options, const std::vector<KernelTime>& kernels);
ExitStatus check_accuracy(const Options& options, const Score& score);

}  // namespace clcnn
