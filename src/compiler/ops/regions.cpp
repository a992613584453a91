#include "compiler/regions.h"

#include <algorithm>

#include "compiler/arithmetic.h"
#include "compiler/window.h"

namespace clcnn {
namespace {

std::vector<int> sizes_of(const Window& window) {
  std::vector<int> sizes;
  for (const Axis& axis : window.window) sizes.push_back(axis.size);
  return sizes;
}

// What a step along each axis adds to an index in a box of these sizes.
std::vector<int> steps_in(const std::vector<int>& sizes) {
  std::vector<int> steps(sizes.size(), 1);
  for (std::size_t axis = sizes.size() - 1; axis > 0; --axis) steps[axis - 1] = steps[axis] * sizes[axis];
  return steps;
}

// Per axis, the most inputs in a region or, if `transposed`, the most regions over an input.
std::vector<int> reach_of(const Window& window, const Shape& input, const Shape& output, bool transposed) {
  std::vector<int> reach = sizes_of(window);
  for (std::size_t axis = 0; axis < reach.size(); ++axis) {
    const int inputs = input.sizes[axis];
    const int outputs = output.sizes[axis];
    if (!window.regions->overlap) {
      reach[axis] = transposed ? 1 : ceil_div(inputs, outputs);
    } else if (transposed) {
      reach[axis] = outputs == 1 ? 1 : ceil_div(reach[axis], (inputs - reach[axis]) / (outputs - 1));
    }
  }
  return reach;
}

}  // namespace

int region_box_taps(const Window& window, const Shape& input, const Shape& output, bool transposed) {
  return static_cast<int>(Shape{1, reach_of(window, input, output, transposed)}.positions());
}

Instance region_boxes(const Window& window, const RegionTable& table, const Shape& input, const Shape& output,
                      bool transposed) {
  const std::vector<int> sizes = sizes_of(window);
  const std::vector<int> reach = reach_of(window, input, output, transposed);
  const int taps = region_box_taps(window, input, output, transposed);
  const Shape& to = transposed ? input : output;
  Instance instance{.files = {"region_max.cl"}};
  instance.reads("TABLE", table.buffer)
      .define("TABLE_SIZE", table.size)
      .define("AXES", std::ssize(sizes))
      .define("TRANSPOSED", transposed)
      .define("FULL_BOXES", !transposed && window.regions->overlap)
      .define("TAPS", taps)
      .define("TAP_UNROLL", taps <= 16 ? taps : 4)
      .define("TO_POSITIONS", to.positions())
      .define_axes("TO_SIZE", to.sizes)
      .define_axes("FROM_SIZE", (transposed ? output : input).sizes)
      .define_axes("SPANS_AT", transposed ? table.regions_at : table.inputs_at)
      .define_axes("SIZE", sizes)
      .define_axes("CODE_STEP", steps_in(sizes))
      .define_axes("REACH", reach)
      .define_axes("TAP_STEP", steps_in(reach));
  return instance;
}

RegionTable draw_regions(StepLowering& lowering, const Window& window, const Shape& input,
                         const Shape& output) {
  Builder& builder = lowering.builder();
  RegionTable table;
  Shape pairs{2, {0}};
  for (std::size_t axis = 0; axis < input.sizes.size(); ++axis) {
    table.inputs_at.push_back(2 * pairs.sizes[0]);
    table.regions_at.push_back(2 * (pairs.sizes[0] + output.sizes[axis]));
    pairs.sizes[0] += output.sizes[axis] + input.sizes[axis];
  }
  table.buffer = builder.tensor_buffer(pairs, pairs.channels, Format::Index);
  table.size = static_cast<int>(pairs.elements());

  // Nothing comes before a draw, so those of all layers share the input's launch.
  const bool fused = lowering.sparse() == nullptr && builder.target().fuses(lowering.op(0).shape);
  Task task{.label = "regions",
            .fused = fused,
            .count = builder.target().blocks_in(fused) * std::ssize(input.sizes)};
  task.instance.files = {"regions.cl"};
  task.instance.writes("TABLE", table.buffer)
      .define("TABLE_SIZE", table.size)
      .define("AXES", std::ssize(input.sizes))
      .define("TRAINING", lowering.request().training)
      .define("STREAM", window.regions->stream)
      .define("RANDOM", window.regions->random)
      .define("OVERLAP", window.regions->overlap)
      .define_axes("SIZE", sizes_of(window))
      .define_axes("INPUTS", input.sizes)
      .define_axes("OUTPUTS", output.sizes)
      .define_axes("INPUTS_AT", table.inputs_at)
      .define_axes("REGIONS_AT", table.regions_at);
  builder.add(std::move(task));
  return table;
}

Lowered lower_fractional(StepLowering& lowering, TensorId id, const Window& window) {
  Builder& builder = lowering.builder();
  const TensorId source = lowering.op(id).inputs.front();
  const Shape& input = lowering.op(source).shape;
  const Shape& output = lowering.op(id).shape;
  const RegionTable table = draw_regions(lowering, window, input, output);
  const bool keep_winners = lowering.wants_gradient(source);
  const int pitch = builder.pitch(output.channels);
  const auto taps = static_cast<int>(Shape{1, sizes_of(window)}.positions());
  const BufferId winners = keep_winners ? add_winners(builder, output, taps) : kNone;

  Instance forward = region_boxes(window, table, input, output, false);
  forward.loaded = lowering.value(source);
  forward.define("PITCH", pitch).define("KEEP_WINNERS", keep_winners);
  if (keep_winners) forward.writes("WINNERS", winners);
  const ValueId result = builder.pin(builder.gather(output, std::move(forward)));

  return unary(lowering, id, result, [=, &builder](ValueId gradient) {
    Instance backward = region_boxes(window, table, input, output, true);
    // Several inputs read each of these, so it is not computed anew for each.
    backward.loaded = builder.pin(gradient);
    backward.reads("WINNERS", winners).define("PITCH", pitch).define("KEEP_WINNERS", 0);
    return builder.gather(input, std::move(backward));
  });
}

}  // namespace clcnn
