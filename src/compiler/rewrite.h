#pragma once

// Graphs that compute the same with less work. Ops keep their numbers, which seed their randomness.

#include <map>
#include <vector>

#include "network/graph.h"

namespace clcnn {

bool has_one_reader(const Graph& graph, TensorId id);
TensorId first_reader(const Graph& graph, TensorId id);

// Moves an activation that keeps the order of its inputs behind a max pooling, where it has fewer.
Graph pool_before_activating(Graph graph);

// Has a contraction leave out the last lines of its result where its only reader, a window, drops them.
Graph crop_unread(Graph graph);

// For inference: turns each normalisation into fixed factors, inside the contraction before it if possible.
Graph fold_normalization(Graph graph);

// How one set of weights differs from another, in far fewer numbers than a copy takes.
struct WeightChanges {
  std::map<ParameterId, std::vector<double>> replaced;
  std::map<ParameterId, std::vector<double>> filter_factors;

  [[nodiscard]] Weights applied_to(Weights weights) const;
};

// What makes the weights of `graph` those of fold_normalization(graph).
WeightChanges folding_changes(const Graph& graph, const Weights& weights);

}  // namespace clcnn
