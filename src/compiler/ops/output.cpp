// The ends of a step: the loss in training, the outputs in inference.

#include "compiler/bytes.h"
#include "compiler/lowering.h"

namespace clcnn {
namespace {

Shape flattened(const Shape& shape) {
  return {static_cast<int>(shape.elements()), {}};
}

// A task that reads the network's outputs, unrounded, as X, with so many items for each block.
Task task_on_outputs(Builder& builder, ValueId output, const char* file, int block_items) {
  const Shape flat = flattened(builder.value(output).shape);
  const ValueId x = rearrange(builder, output, flat, 0);
  const bool fused = builder.target().fuses(flat);
  Task task{.fused = fused, .count = builder.rows(flat, fused) * block_items};
  task.instance.files = {file};
  task.instance.reads("X", builder.stored(x, Format::Real)).define("PITCH", builder.pitch(flat.channels));
  return task;
}

}  // namespace

ValueId lower_loss(StepLowering& lowering, ValueId output, BufferId losses) {
  Builder& builder = lowering.builder();
  const Target& target = builder.target();
  const SampleFormat& samples = lowering.request().samples;
  const Loss& loss = lowering.request().settings.loss;
  const Shape shape = builder.value(output).shape;
  const Shape flat = flattened(shape);
  const int pitch = builder.pitch(flat.channels);
  const auto count = static_cast<std::int64_t>(samples.count);
  const bool cross_entropy = loss.kind == Loss::Kind::CrossEntropy;
  const std::int64_t tally_bytes = 2 * target.real_bytes() + 8;

  Task task = task_on_outputs(builder, output, "loss.cl", 1);
  constexpr int kTeam = 32;
  const bool has_team = target.group_size >= kTeam && flat.channels >= kTeam && flat.channels < 1 << 24;
  if (has_team) {
    task.threads = task.fused ? target.fused_group_size : target.group_size;
    task.scratch = std::size_t{kTeam} * target.real_bytes();
  }
  const BufferId gradient = builder.tensor_buffer(flat, pitch, builder.tensor_format());
  task.instance.files.insert(task.instance.files.begin(), "batch.cl");
  task.instance.reads("ORDER", lowering.ports().at(Port::Order))
      .define("TRAINING", 1)
      .reads("TARGETS", samples.labels
                            ? lowering.add_port(Port::Targets, Format::Index, count)
                            : lowering.add_port(Port::Targets, Format::Real, count * flat.channels))
      .writes("TALLIES",
              lowering.add_port(Port::Tallies, Format::Byte, tally_bytes * target.blocks * target.lanes))
      .writes("DX", gradient)
      .define("CLASSES", flat.channels)
      .define("TEAM", has_team ? kTeam : 1)
      .define("CLASS_UNROLL", target.on_cpu() ? 1 : 16)
      .define("HAS_LABELS", samples.labels)
      .define("CROSS_ENTROPY", cross_entropy)
      .define_real("SMOOTHING", cross_entropy ? loss.label_smoothing : 0);
  if (losses != kNone) task.instance.writes("LOSSES", losses);
  if (const std::vector<double>& weights = loss.class_weights.values; !weights.empty()) {
    StructWriter table(target.precision);
    for (const double weight : weights) table.real(weight);
    task.instance.reads(
        "CLASS_WEIGHTS",
        builder.add_buffer({.count = std::ssize(weights), .persistent = true, .contents = table.bytes()}));
  }
  builder.add(std::move(task));
  return rearrange(builder, builder.stored_value(flat, pitch, gradient), shape, 0);
}

void lower_output(StepLowering& lowering, ValueId output) {
  Builder& builder = lowering.builder();
  const int channels = flattened(builder.value(output).shape).channels;
  const auto count = static_cast<std::int64_t>(lowering.request().samples.count);
  Task task = task_on_outputs(builder, output, "output.cl", builder.target().lanes * channels);
  task.instance.writes("OUTPUTS", lowering.add_port(Port::Outputs, Format::Real, count * channels))
      .define("CHANNELS", channels);
  builder.add(std::move(task));
}

}  // namespace clcnn
