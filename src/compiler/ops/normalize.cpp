// Batch normalisation in training. Each direction is sums over the batch, a step per channel, and a formula.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/arithmetic.h"
#include "compiler/lowering.h"
#include "compiler/update/sharing.h"
#include "compiler/window.h"

namespace clcnn {
namespace {

// Spreads the adding of the parts over threads. The more parts, the fewer channels a group takes.
Task adding_task(const Target& target, int parts, int pitch) {
  constexpr int kManyThreads = 512;
  constexpr int kRun = 4;
  constexpr int kMostReadsInFlight = 8;
  const auto scratch_of = [&](int threads, int run) {
    return std::size_t{2} * threads * run * target.real_bytes();
  };
  const bool takes_many = parts > 1024 && !target.on_cpu() && target.device.max_group_size >= kManyThreads &&
                          scratch_of(kManyThreads, kRun) < target.local_memory();
  const int threads = takes_many ? kManyThreads : target.group_size;
  // A group needs a thread for each of its channels' two sums.
  const int run = std::clamp(threads / 2, 1, kRun);
  const int column_threads = std::clamp(threads / 2 / run, 1, parts > 512 ? 1 : parts > 128 ? 2 : 4);
  const int turns = ceil_div(parts, threads / column_threads);
  const int unroll = ceil_div(turns, ceil_div(turns, kMostReadsInFlight));
  Task task{.label = "statistics",
            .count = ceil_div(pitch, column_threads * run),
            .threads = threads,
            .scratch = threads > 1 ? scratch_of(threads, run) : 0,
            .registers = 24 + 2 * run * unroll};
  task.instance.files = {"statistics.cl"};
  task.instance.define("PARTS", parts)
      .define("RUN", run)
      .define("COLUMN_THREADS", column_threads)
      .define("TURN_UNROLL", unroll)
      .define("PITCH", pitch);
  return task;
}

// The step per channel, before its buffers are bound.
Task statistics_task(StepLowering& lowering, const Shape& shape, const std::vector<ValueId>& summed,
                     bool backward) {
  Builder& builder = lowering.builder();
  const int pitch = builder.pitch(shape.channels);
  const PartsSink room = builder.temporary_parts(std::int64_t{2} * pitch);
  Parts totals = builder.sum_rows(summed, room);
  if (lowering.has_ranks()) {
    // A GPU's parts are too many to send.
    if (!builder.target().on_cpu()) totals = fold_parts(builder, totals, totals.stride, 1, false, room);
    share_sums(builder, totals.buffer);
  }
  Task task = adding_task(builder.target(), totals.count, pitch);
  task.instance.reads("TOTALS", totals.buffer)
      .define("BACKWARD", backward)
      .define("POSITIONS", shape.positions());
  return task;
}

// Zeroes the expression for the samples past the batch's end.
std::string in_batch(const std::string& expression, const Shape& shape) {
  return fmt::format("keep_samples({}, k->step, SLOT(k, row, {}))", expression, shape.positions());
}

// Normalising keeps the order of a channel's numbers, or reverses it if the weight is negative. So a maximum
// that follows can pick its winners first, and all but the last step of the gradient works on those alone.
Windowed pick_winners(StepLowering& lowering, TensorId id, ValueId x, BufferId weight) {
  const Op* const pool = lowering.only_maximum_of(id);
  if (pool == nullptr) return {x, std::identity{}};
  const Geometry geometry(std::get<Window>(pool->kind).window, lowering.op(id).shape.sizes,
                          pool->shape.sizes);
  return add_window(lowering.builder(), geometry, x, pool->shape, true, true, false, weight);
}

}  // namespace

Lowered lower(StepLowering& lowering, TensorId id, const Normalize& normalize) {
  Builder& builder = lowering.builder();
  Parameters& parameters = lowering.parameters();
  const Shape& shape = lowering.op(id).shape;
  const TensorId input = lowering.op(id).inputs.front();
  const ValueId x = builder.pin(lowering.value(input));
  const auto per_channel = [&builder, &shape] {
    return builder.add_buffer({.count = builder.pitch(shape.channels)});
  };
  const BufferId running_mean = parameters.place_vector(normalize.running_mean);
  const BufferId mean = per_channel();
  const BufferId inverse_deviation = per_channel();
  const BufferId scale = per_channel();
  const BufferId shift = per_channel();

  const ValueId distance =
      builder.formula(in_batch("$0 - $1", shape), {x, builder.channel_value(running_mean)});
  const BufferId weight = parameters.place_vector(normalize.weight);
  Task forward = statistics_task(lowering, shape, {distance, builder.formula("$0 * $0", {distance})}, false);
  forward.instance.reads("WEIGHT", weight)
      .reads("BIAS", parameters.place_vector(normalize.bias))
      .writes("RUNNING_MEAN", running_mean)
      .writes("RUNNING_VAR", parameters.place_vector(normalize.running_var))
      .writes("MEAN", mean)
      .writes("INVERSE_DEVIATION", inverse_deviation)
      .writes("SCALE", scale)
      .writes("SHIFT", shift)
      .define_real("MOMENTUM", normalize.momentum)
      .define_real("EPSILON", normalize.epsilon);
  builder.add(std::move(forward));
  const Windowed used = pick_winners(lowering, id, x, weight);
  const ValueId y = builder.formula("$0 * $1 + $2",
                                    {used.value, builder.channel_value(scale), builder.channel_value(shift)});

  const bool trained = lowering.trains(normalize.weight) || lowering.trains(normalize.bias);
  if (!trained && !lowering.wants_gradient(input)) return {y, nullptr};
  return {
      y, [=, &lowering, &builder, &parameters](ValueId gradient) {
        const BufferId x_factor = per_channel();
        const BufferId constant_term = per_channel();
        const ValueId moment =
            builder.formula("$0 * ($1 - $2)", {gradient, used.value, builder.channel_value(mean)});
        Task backward = statistics_task(lowering, shape, {gradient, moment}, true);
        backward.instance.reads("MEAN", mean)
            .reads("INVERSE_DEVIATION", inverse_deviation)
            .reads("SCALE", scale)
            .writes("X_FACTOR", x_factor)
            .writes("CONSTANT_TERM", constant_term)
            .define("TRAINED", trained);
        if (trained) {
          backward.instance.writes("WEIGHT_GRADIENT", parameters.gradient(normalize.weight)(1, false).buffer)
              .writes("BIAS_GRADIENT", parameters.gradient(normalize.bias)(1, false).buffer);
          parameters.mark_shared(normalize.weight);
          parameters.mark_shared(normalize.bias);
        }
        builder.add(std::move(backward));
        lowering.add_gradient(
            input, builder.formula(in_batch("$0 * $1 + ($2 * $3 + $4)", shape),
                                   {used.input_gradient(gradient), builder.channel_value(scale), x,
                                    builder.channel_value(x_factor), builder.channel_value(constant_term)}));
      }};
}

}  // namespace clcnn
