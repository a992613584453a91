#pragma once

#include <cstddef>
#include <cstdint>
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

// `outputs` are those of the scored graph.
Score score_outputs(std::span<const double> outputs, std::span<const std::int32_t> labels, const Loss& loss);

// Squared error against a value per output. A sample counts as right if its largest output is at the largest
// target; a lone output, if it is within a half of its target.
Score score_targets(std::span<const double> outputs, std::span<const double> targets, std::size_t samples);

// By their labels, or else their targets.
Score score_samples(std::span<const double> outputs, const Samples& samples, const Loss& loss);

// Whether an accuracy means anything: the samples have labels, or targets that are all 0, 1 or -1.
bool has_classes(const Samples& samples);

// Depends on the network, the count and the device alone, so that every command rounds alike on the same
// samples.
int inference_batch_size(const Graph& graph, std::size_t samples, const DeviceTraits& device);

}  // namespace clcnn
