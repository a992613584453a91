#pragma once

// Winograd's algorithm for a CPU with samples in its lanes: each pass is one task that takes a few tiles at a
// time to points, multiplies them and takes them back, all within the cache.

#include <optional>

#include "compiler/contraction/method.h"

namespace clcnn {

// With tiles of up to so many points along each axis. Nothing if that cannot run it; else as winograd_cost.
std::optional<double> strips_cost(const Target& target, const Product& product,
                                  const Contraction& contraction, int most_points);
std::unique_ptr<Method> strips_method(Builder& builder, const Product& product,
                                      const Contraction& contraction, int most_points);

}  // namespace clcnn
