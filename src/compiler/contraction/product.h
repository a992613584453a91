#pragma once

// A contraction as its kernels see it, and the schedules that compute its three passes.

#include <functional>

#include "compiler/builder.h"
#include "compiler/geometry.h"
#include "compiler/layout.h"

namespace clcnn {

enum class Pass { Forward, InputGradient, WeightGradient };

struct Product {
  Shape input;
  Shape output;
  Geometry geometry;
  int groups = 1;
  int depth = 0;             // the channels of a group that each tap reads
  int x_pitch = 0;           // of a row of the input
  int folded_positions = 1;  // a dense layer sees this many of its input's positions as one row
  WeightLayout layout;       // with the positions so folded
  bool tiled = false;        // or direct
  bool fused = false;        // in the forward pass and the input gradient
  // Set if only a 2x2 maximum reads the result. The forward pass may then give that in its place, and note
  // the winners in this buffer unless it is kNone.
  std::optional<BufferId> pool_winners;
  // The shares of the input and of the result's gradient that are expected to be zero.
  double input_zeroes = 0;
  double gradient_zeroes = 0;
  // If set, it can take a task that computes the whole weight gradient, and have that update the weights.
  std::function<void(Task)> merge_update;

  [[nodiscard]] int group_filters() const { return output.channels / groups; }
  [[nodiscard]] bool depthwise() const { return groups > 1 && depth == 1 && group_filters() == 1; }
  [[nodiscard]] Shape pooled_output() const {
    return {output.channels, {output.sizes[0] / 2, output.sizes[1] / 2}};
  }
  // Multiplications per sample and pass.
  [[nodiscard]] double work() const;
};

// A `sparse` product has a rule book, and the shapes of its tensors as they are stored.
Product describe_product(const Target& target, const Shape& input, int input_pitch, const Shape& output,
                         const Contraction& contraction, const std::optional<Geometry>& sparse = {});

// How many of its padded filters a layout keeps together.
int filter_block(const Target& target, int padded_filters);

// Whether the op can read an input whose channels are not padded to whole vecs.
bool reads_unpadded(const Target& target, const Shape& input, const Op& op);

// Whether a pass takes much longer than a launch.
bool is_heavy(const Target& target, const Product& product);

// The geometry, the weights' layout and the groups of one pass.
Instance product_instance(const Product& product, Pass pass);
// The constants of weights.cl, but for TAPS.
void define_layout(Instance& instance, const WeightLayout& layout);

// `x` is the input, or for the input gradient the output's gradient.
ValueId direct_product(Builder& builder, const Product& original, Pass pass, BufferId x, BufferId weights);
ValueId tiled_product(Builder& builder, const Product& product, Pass pass, BufferId x, BufferId weights);

// Whether the weight gradient is summed per block, next to the other passes.
bool fuses_weight_gradient(const Target& target, const Product& product);
// Adds a task that computes the gradient in so many parts. If it writes whole vecs, it may also do the
// update.
Parts add_weight_gradient(Builder& builder, const Product& product, Task task, int parts, bool in_vecs,
                          const PartsSink& sink);
Parts direct_weight_gradient(Builder& builder, const Product& product, BufferId x, ValueId gradient,
                             const PartsSink& sink);
Parts tiled_weight_gradient(Builder& builder, const Product& product, BufferId x, ValueId gradient,
                            const PartsSink& sink);

}  // namespace clcnn
