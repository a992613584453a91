#include "compiler/deferred.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "compiler/contraction/tile.h"

namespace clcnn {
namespace {

// Fewer or shorter ones do better beside the input gradients, which read the same tensors and leave units
// idle.
constexpr std::size_t kFewestGathered = 8;
constexpr double kShortestGathering = 40000;  // cycles

double tensor_bytes(const Target& target, const Shape& shape) {
  return static_cast<double>(shape.elements()) * target.blocks * sizeof(std::uint16_t);
}

// Roughly, in cycles of one compute unit.
double duration(const Target& target, const Product& product) {
  const double products_per_cycle = product.tiled ? 1200 : 20;
  return product.work() * target.blocks / products_per_cycle +
         (tensor_bytes(target, product.input) + tensor_bytes(target, product.output)) / 20;
}

// Without matrix units the parts cost little beside the products. Gathering keeps every layer's gradient in
// memory to the end.
bool gathers(const Target& target, const std::vector<Deferred>& gradients) {
  double bytes = 0;
  double cycles = 0;
  for (const Deferred& gradient : gradients) {
    bytes += tensor_bytes(target, gradient.product.output);
    cycles += duration(target, gradient.product) / target.units;
  }
  return target.precision == Precision::Bf16 && gradients.size() >= kFewestGathered &&
         cycles >= kShortestGathering && bytes <= static_cast<double>(target.device.global_memory) / 16;
}

}  // namespace

// A gradient that must fill a GPU on its own is split into many parts, each as large as the weights. Side by
// side in one launch, each needs only its share of the device.
void add_deferred(Builder& builder, const std::vector<Deferred>& gradients) {
  const Target target = builder.target();
  if (!builder.options().always_gather && !gathers(target, gradients)) {
    for (const Deferred& gradient : gradients) {
      builder.set_label(gradient.label);
      gradient.add_tasks();
    }
    return;
  }
  builder.begin_stage();
  std::map<int, double> launches;  // by their group size
  for (const Deferred& gradient : gradients)
    launches[shared_group_size(target, gradient.product)] += duration(target, gradient.product);
  for (const Deferred& gradient : gradients | std::views::reverse) {
    const int threads = shared_group_size(target, gradient.product);
    const double share =
        1.0 * Target::kSharedThreads / threads * duration(target, gradient.product) / launches[threads];
    builder.set_label(gradient.label);
    builder.set_share(share < 1 ? static_cast<int>(std::ceil(share * target.units)) : target.units,
                      share < 1 ? threads : 0);
    gradient.add_tasks();
  }
  builder.set_share(target.units, 0);
}

}  // namespace clcnn
