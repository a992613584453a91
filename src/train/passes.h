#pragma once

// Inference may take the samples through the network several times: once for each view in each repeat.

#include <cstdint>
#include <functional>
#include <vector>

#include "network/graph.h"
#include "network/settings.h"

namespace clcnn {

// Gives every sample's outputs. Pass p shows view p % views, and seeds the regions of fractional pooling.
using PassRunner = std::function<std::vector<double>(std::int64_t pass)>;

int count_passes(const Graph& graph, const StepSettings& settings);

// A repeat is the weighted mean of its views' outputs. Repeats average probabilities: where the outputs are
// logits, the result is the logarithm of that mean, which serves as logits again.
std::vector<double> average_passes(const Graph& graph, const StepSettings& settings, const PassRunner& run);

}  // namespace clcnn
