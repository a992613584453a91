#pragma once

// Weight gradients that are too short for a launch of their own. Only the update waits for them.

#include <functional>
#include <string>
#include <vector>

#include "compiler/contraction/product.h"

namespace clcnn {

struct Deferred {
  std::string label;
  const Product& product;
  std::function<void()> add_tasks;
};

// Adds them after all other gradients, where they share launches.
void add_deferred(Builder& builder, const std::vector<Deferred>& gradients);

}  // namespace clcnn
