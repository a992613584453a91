#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "data/samples.h"
#include "device/traits.h"
#include "network/graph.h"
#include "network/settings.h"

namespace clcnn {

struct Score {
  double accuracy = 0;
  double balanced_accuracy = 0;  // the mean recall of the classes that occur
  double loss = 0;
  std::size_t samples = 0;
  double seconds = 0;  // that the scoring took, once the device had its kernels, samples and weights
  std::optional<double> rms_error;  // over every output, against real-valued targets
};

// The graph whose outputs the loss reads: cross-entropy takes what goes into a final softmax.
Graph scored_graph(Graph graph, const Loss& loss);

// The first of a sample's largest outputs.
std::size_t predicted_class(std::span<const double> row);

// What a sample's outputs amount to. It has no initialisers, so that the threads that judge touch its memory.
struct Verdict {
  double loss;
  // Of a wrong prediction. For logits it is the log-odds against all other classes together, which still
  // orders probabilities that round to 1; else the output.
  double confidence;
  std::int32_t predicted;  // -1 if an output is not finite
  bool right;
  bool in_top5;
};

// Judges samples by their labels, or else by squared error against their targets. There, a sample is right if
// its largest output is at the largest target; a lone output, if it is within a half of its target.
class Verdicts {
 public:
  // Each sample has `width` outputs, those of the scored graph. The samples must outlive this.
  Verdicts(const Samples& samples, std::size_t width, Loss loss);

  // The outputs are those of consecutive samples. Threads may judge different ones at once.
  void judge(std::size_t first, std::span<const double> outputs);

  // These need every sample to be judged.
  [[nodiscard]] std::span<const Verdict> all() const { return {verdicts_.get(), samples_.count}; }
  [[nodiscard]] Score score() const;

  [[nodiscard]] std::span<const std::int32_t> labels() const { return samples_.labels; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] bool has_logits() const { return loss_.kind == Loss::Kind::CrossEntropy; }

 private:
  const Samples& samples_;
  std::size_t width_;
  Loss loss_;
  std::unique_ptr<Verdict[]> verdicts_;  // NOLINT(*-avoid-c-arrays): a vector would write zeroes first.
};

// Whether an accuracy means anything: the samples have labels, or targets that are all 0, 1 or -1.
bool has_classes(const Samples& samples);

// Depends on the network, the count and the device alone, so that every command rounds alike on the same
// samples.
int inference_batch_size(const Graph& graph, std::size_t samples, const DeviceTraits& device);

}  // namespace clcnn
