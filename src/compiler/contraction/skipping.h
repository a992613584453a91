#pragma once

// Products that skip the zeroes which a rectifier or dropout leaves: kernels/skipping.cl.

#include <optional>

#include "compiler/contraction/product.h"

namespace clcnn {

// The shares of a tensor and of its gradient that are expected to be zero.
double zero_share(const Graph& graph, TensorId id, bool training);
double gradient_zero_share(const Graph& graph, TensorId id);

// As direct_product and direct_weight_gradient, but they add nothing unless skipping pays.
std::optional<ValueId> skipping_product(Builder& builder, const Product& product, Pass pass, BufferId x,
                                        BufferId weights);
std::optional<Parts> skipping_weight_gradient(Builder& builder, const Product& product, BufferId x,
                                              ValueId gradient, const PartsSink& sink);

}  // namespace clcnn
