#include <algorithm>

#include "compiler/arithmetic.h"
#include "compiler/bytes.h"
#include "compiler/contraction/product.h"
#include "compiler/lowering.h"
#include "compiler/map.h"

namespace clcnn {
namespace {

// Images have few channels, and padding them to whole vecs would multiply the first layer's reading.
int input_pitch(StepLowering& lowering) {
  const Graph& graph = lowering.request().graph;
  const bool unpadded = lowering.sparse() == nullptr && graph.ops.size() > 1 &&
                        std::ranges::all_of(graph.ops, [&](const Op& op) {
                          return !std::ranges::contains(op.inputs, 0) ||
                                 reads_unpadded(lowering.builder().target(), graph.input(), op);
                        });
  return unpadded ? graph.input().channels : lowering.builder().pitch(graph.input().channels);
}

// Otherwise a fused input would have a launch to itself, which it can share if it is not.
bool has_fused_reader(StepLowering& lowering, int pitch) {
  const Graph& graph = lowering.request().graph;
  return std::ranges::any_of(graph.ops, [&](const Op& op) {
    const auto* contraction = std::get_if<Contraction>(&op.kind);
    return std::ranges::contains(op.inputs, 0) &&
           (contraction == nullptr ||
            describe_product(lowering.builder().target(), graph.input(), pitch, op.shape, *contraction)
                .fused);
  });
}

BufferId scaling_buffer(Builder& builder, const Preprocessing& preprocessing, int channels) {
  StructWriter numbers(builder.target().precision);
  for (int c = 0; c < channels; ++c)
    numbers.real(preprocessing.scale.empty() ? 1 : preprocessing.scale.at(c));
  for (int c = 0; c < channels; ++c)
    numbers.real(preprocessing.offset.empty() ? 0 : preprocessing.offset.at(c));
  numbers.real(preprocessing.background);
  return builder.add_buffer({.count = 2 * channels + 1, .persistent = true, .contents = numbers.bytes()});
}

void define_axes(Instance& instance, std::vector<int> sizes, std::vector<int> sample_sizes) {
  if (sizes.empty()) sizes = sample_sizes = {1};
  std::vector<int> positions_after(sizes.size(), 1);
  for (std::size_t axis = sizes.size() - 1; axis > 0; --axis)
    positions_after[axis - 1] = positions_after[axis] * sizes[axis];
  instance.define("AXES", std::ssize(sizes))
      .define_axes("SIZE", sizes)
      .define_axes("SAMPLE_SIZE", sample_sizes)
      .define_axes("POSITIONS_AFTER", positions_after);
}

// Of the augmentations, only colour means anything for a vector.
Augmentation augmentation_of(const PlanRequest& request) {
  if (!request.training) return {};
  const Augmentation& wanted = request.settings.augmentation;
  return request.graph.input().sizes.empty() ? Augmentation{.color = wanted.color} : wanted;
}

// Whether kernels/input_plain.cl can gather the batch.
bool is_plain(const PlanRequest& request, const Target& target, int pitch) {
  const Shape& shape = request.graph.input();
  const bool moves = augmentation_of(request) != Augmentation{} || request.samples.shape != shape ||
                     request.settings.preprocessing.delay != 0 ||
                     (!request.training && request.settings.views != Views::Single);
  return !moves && request.samples.points == nullptr && shape.positions() % target.width == 0 &&
         (target.lanes > 1 || pitch == 1);
}

// The constants of augment.cl. Whatever is off leaves no code behind.
void define_augmentation(Instance& instance, const PlanRequest& request) {
  const Augmentation augmentation = augmentation_of(request);
  const bool warps = augmentation.affine != Augmentation::Warp{};
  std::vector<int> mirrors;
  std::vector<int> shifts;
  for (const View& view : views_of(request.training ? Views::Single : request.settings.views)) {
    mirrors.push_back(view.mirror ? 1 : 0);
    shifts.push_back(view.shift);
  }
  const bool view_shifts = std::ranges::count(shifts, 0) != std::ssize(shifts);
  const bool moves = augmentation.shift > 0 || warps;
  const auto samples = static_cast<std::int64_t>(request.samples.count);
  instance.define("FLIP", augmentation.flip)
      .define("ALTERNATE", augmentation.alternate)
      .define("EPOCH_STEPS", ceil_div(samples, request.settings.batch_size))
      .define("SHIFT", augmentation.shift)
      .define("REFLECT", view_shifts || (moves && augmentation.reflect))
      .define("MOVED", (moves && !augmentation.reflect) || request.samples.shape != request.graph.input())
      .define("CUTOUT", augmentation.cutout)
      .define("WARP", warps)
      .define_real("STRETCH", augmentation.affine.stretch)
      .define_real("SHEAR", augmentation.affine.shear)
      .define_real("ROTATE", augmentation.affine.rotate)
      .define("TINT", augmentation.color != Augmentation::Tint{})
      .define_real("TINT_OFFSET", augmentation.color.offset)
      .define_real("TINT_RAMP", augmentation.color.ramp)
      .define("VIEWS", std::ssize(shifts))
      .define_axes("VIEW_MIRROR", mirrors)
      .define_axes("VIEW_SHIFT", shifts);
}

}  // namespace

Lowered lower(StepLowering& lowering, TensorId id, const Input& /*input*/) {
  Builder& builder = lowering.builder();
  const Target& target = builder.target();
  const PlanRequest& request = lowering.request();
  const Shape& shape = lowering.op(id).shape;
  const Shape& sample = request.samples.shape;
  const auto count = static_cast<std::int64_t>(request.samples.count);
  const Points* const points = request.samples.points;
  const Batching& batching = lowering.batching();
  const std::int64_t held = request.samples.streamed ? batching.window_batches * batching.share : count;
  const std::int64_t values =
      points != nullptr ? std::ssize(points->positions) * sample.channels : held * sample.elements();
  const int pitch = input_pitch(lowering);
  const bool plain = is_plain(request, target, pitch);
  const int span = plain ? target.width : target.on_cpu() && !shape.sizes.empty() ? shape.sizes.back() : 1;

  constexpr std::int64_t kMostTurned = 1024;  // numbers of each sample, on a thread's stack
  const bool turns_lines =
      target.lanes > 1 && span >= target.lanes && std::int64_t{span} * pitch <= kMostTurned;

  const bool fused = target.fuses(shape) && (target.on_cpu() || has_fused_reader(lowering, pitch));
  Task task{.fused = fused,
            .count = builder.rows(shape, fused) / span * (plain || turns_lines ? 1 : target.lanes),
            .heavy = is_heavy_pass(target, shape)};
  Instance& instance = task.instance;
  instance.files = {"batch.cl", "augment.cl", plain ? "input_plain.cl" : "input.cl"};
  define_augmentation(instance, request);
  define_axes(instance, shape.sizes, sample.sizes);
  if (request.training) instance.reads("ORDER", lowering.add_port(Port::Order, Format::Index, count));
  instance
      .reads("SAMPLES", lowering.add_port(Port::Samples, request.samples.bytes ? Format::Byte : Format::Real,
                                          std::max<std::int64_t>(values, 1)))
      .reads("SCALING", scaling_buffer(builder, request.settings.preprocessing, shape.channels))
      .define("TRAINING", request.training)
      .define("CHANNELS", shape.channels)
      .define("CHANNEL_UNROLL", pitch <= 8 ? pitch : 4)
      .define("PITCH", pitch)
      .define("SPAN", span)
      .define("TURNS_LINES", turns_lines)
      .define("POSITIONS", shape.positions())
      .define("SAMPLE_POSITIONS", sample.positions())
      .define("DELAY", request.settings.preprocessing.delay);
  if (points != nullptr) return {gather_points(lowering, std::move(instance), pitch), nullptr};
  const BufferId y = builder.tensor_buffer(shape, pitch, builder.tensor_format());
  instance.writes("Y", y);
  builder.add(std::move(task));
  return {builder.stored_value(shape, pitch, y), nullptr};
}

}  // namespace clcnn
