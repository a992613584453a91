#include "compiler/parameters.h"

#include <limits>

#include "compiler/arithmetic.h"
#include "network/names.h"
#include "support/error.h"

namespace clcnn {

Parts fold_parts(Builder& builder, const Parts& parts, std::int64_t size, int count, bool fused,
                 const PartsSink& sink) {
  const Target& target = builder.target();
  const Parts folded = sink(count, fused);
  const std::int64_t vecs = ceil_div(size, target.width);
  Task task{.label = "fold", .fused = fused, .count = vecs * count};
  task.instance.files = {"fold.cl"};
  task.instance.reads("X", parts.buffer)
      .writes("Y", folded.buffer)
      .define("VECS", vecs)
      .define("X_PARTS", fused ? parts.count / target.blocks : parts.count)
      .define("X_STRIDE", parts.stride)
      .define("Y_PARTS", count)
      .define("Y_STRIDE", folded.stride);
  builder.add(std::move(task));
  return folded;
}

Parameters::Parameters(Builder& builder, const Graph& graph, const StepSettings& settings)
    : builder_(builder),
      graph_(graph),
      settings_(settings),
      weights_(builder.add_buffer({.persistent = true})),
      gradients_(builder.add_buffer({.persistent = true})),
      slots_(graph.parameters.size()),
      placed_(graph.parameters.size(), kNone),
      parts_(graph.parameters.size()) {
  if (builder.tensor_format() == Format::Bf16)
    rounded_ = builder.add_buffer({.format = Format::Bf16, .persistent = true});
}

bool Parameters::is_trained(ParameterId id) const {
  return info(id).trained && optimizer(id).learning_rate != 0;
}

BufferId Parameters::carve(BufferId parent, std::int64_t count, std::int64_t per_block) {
  const std::int64_t offset = builder_.buffer(parent).count;
  if (offset + count > std::numeric_limits<std::int32_t>::max()) {
    throw InputError(
        "layer " + builder_.label() +
        ": the parameters or their gradients pass the limit of 2^31 numbers; use a smaller network");
  }
  builder_.buffer(parent).count += count;
  return builder_.add_buffer(
      {.count = count, .per_block = per_block, .persistent = true, .parent = parent, .offset = offset});
}

BufferId Parameters::place(ParameterId id, const WeightLayout& layout) {
  const BufferId placed = carve(weights_, round_up(layout.size(), kChunk), 0);
  placed_[id] = placed;
  slots_[id] = {builder_.buffer(placed).offset, layout};
  if (rounded_ != kNone) builder_.buffer(rounded_).count = builder_.buffer(weights_).count;
  return placed;
}

BufferId Parameters::place_vector(ParameterId id) {
  const auto size = static_cast<int>(graph_.parameters[id].elements());
  return place(id, {.filters = size, .padded_filters = size, .filter_block = size});
}

BufferId Parameters::operand(BufferId placed) {
  if (rounded_ == kNone) return placed;
  Buffer view = builder_.buffer(placed);
  view.format = Format::Bf16;
  view.parent = rounded_;
  return operands_[placed] = builder_.add_buffer(std::move(view));
}

PartsSink Parameters::gradient(ParameterId id) {
  return [this, id](int count, bool fused) {
    const std::int64_t stride = round_up(slots_[id].layout.size(), kChunk);
    const int total = count * (fused ? builder_.target().blocks : 1);
    return parts_[id] = {carve(gradients_, stride * total, fused ? stride * count : 0), total, stride};
  };
}

void Parameters::merge_update(ParameterId id, Task task) {
  gradient(id)(0, false);
  // These names make it wait for the passes that read the weights.
  task.instance.writes("OWN_WEIGHTS", placed_[id]);
  if (operands_.contains(placed_[id])) task.instance.writes("OWN_OPERAND", operands_.at(placed_[id]));
  task.label = builder_.label() + " " + task.label;
  merged_.emplace(id, std::move(task));
}

BufferId Parameters::add_state(const std::string& name, const std::vector<ParameterId>& ids) {
  const BufferId buffer = builder_.add_buffer({.persistent = true});
  std::int64_t& count = builder_.buffer(buffer).count;
  for (const ParameterId id : ids) {
    state_.push_back({full_name(info(id)) + "." + name, buffer, {count, slots_[id].layout}});
    count += parts_[id].stride;
  }
  return buffer;
}

void Parameters::keep_as_state(const std::string& name, BufferId buffer) {
  const auto size = static_cast<int>(builder_.buffer(buffer).count);
  state_.push_back({name, buffer, {0, {.filters = size, .padded_filters = size, .filter_block = size}}});
}

std::vector<ParameterId> Parameters::with_gradients() const {
  std::vector<ParameterId> ids;
  for (ParameterId id = 0; id < std::ssize(parts_); ++id) {
    if (parts_[id].count > 0 && is_trained(id)) ids.push_back(id);
  }
  return ids;
}

}  // namespace clcnn
