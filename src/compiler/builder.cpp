#include "compiler/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "compiler/arithmetic.h"
#include "compiler/map.h"
#include "support/error.h"

namespace clcnn {
namespace {

// Keeps long chains of element-wise layers from being recomputed by every reader.
constexpr int kLongestFormula = 12;

}  // namespace

// What computing some values from memory takes.
struct Builder::Ingredients {
  TaskId in_hook = kNone;   // the last task whose store hook has one of them at hand, at the same place
  TaskId too_late = kNone;  // the last that must have finished
  int formulas = 0;
  bool gathers = false;
  std::set<ValueId> tensors;  // those in memory that are read at the same place

  // The task whose store hook can compute the values, or kNone.
  [[nodiscard]] TaskId host() const { return in_hook > too_late ? in_hook : kNone; }
};

Builder::Batch::Batch(Builder& builder, int samples) : builder_(builder), outer_(builder.target()) {
  builder.list_.target.blocks = ceil_div(samples, outer_.lanes);
  builder.list_.target.fused_elements = 0;
}

Builder::Builder(const Target& target, CompileOptions options)
    : list_{.target = target}, options_(std::move(options)) {}

int Builder::pitch(int channels) const {
  return round_up(channels, target().vec_channels());
}

Format Builder::tensor_format() const {
  return target().precision == Precision::Bf16 ? Format::Bf16 : Format::Real;
}

std::int64_t Builder::rows(const Shape& shape, bool fused) const {
  return shape.positions() * target().blocks_in(fused);
}

std::string Builder::task_label(const std::string& detail) const {
  return detail.empty() ? label_ : fmt::format("{} {}", label_, detail);
}

std::size_t Builder::choose(const std::string& what, std::vector<std::string> candidates) {
  const std::string name = task_label(what);
  const auto choice = options_.choices.find(name);
  const int wanted = choice == options_.choices.end() ? options_.other_choices : choice->second;
  const std::size_t chosen = wanted < std::ssize(candidates) ? wanted : 0;
  decisions_.push_back({name, std::move(candidates), chosen});
  return chosen;
}

BufferId Builder::add_buffer(Buffer buffer) {
  list_.buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(list_.buffers.size()) - 1;
}

BufferId Builder::add_indices(std::span<const std::uint32_t> constants) {
  const std::span bytes = std::as_bytes(constants);
  return add_buffer({.format = Format::Index,
                     .count = std::max<std::int64_t>(std::ssize(constants), 1),
                     .persistent = true,
                     .contents = {bytes.begin(), bytes.end()}});
}

BufferId Builder::tensor_buffer(const Shape& shape, int pitch, Format format) {
  const std::int64_t per_block = shape.positions() * pitch * target().lanes;
  const std::int64_t count = per_block * target().blocks;
  // Kernels index a tensor with 32 bits.
  constexpr std::int64_t kMostElements = std::numeric_limits<std::int32_t>::max();
  if (count > kMostElements) {
    throw InputError(fmt::format(
        "layer {}: a batch has {} elements here, and the limit is {}; set batch_size to {} or less", label_,
        count, kMostElements, std::max<std::int64_t>(1, kMostElements / per_block * target().lanes)));
  }
  return add_buffer({.format = format, .count = count, .per_block = per_block});
}

PartsSink Builder::temporary_parts(std::int64_t size) {
  return [this, size](int count, bool fused) {
    const int total = count * (fused ? target().blocks : 1);
    return Parts{add_buffer({.count = size * total, .per_block = fused ? size * count : 0}), total, size};
  };
}

ValueId Builder::add_value(Value value) {
  value.samples = target().blocks * target().lanes;
  list_.values.push_back(std::move(value));
  return static_cast<ValueId>(list_.values.size()) - 1;
}

ValueId Builder::stored_value(const Shape& shape, int pitch, BufferId buffer, BufferId used_rows) {
  if (used_rows != kNone) list_.buffers[buffer].per_block = 0;
  return add_value({.kind = Value::Kind::Stored,
                    .shape = shape,
                    .pitch = pitch,
                    .buffer = buffer,
                    .used_rows = used_rows});
}

ValueId Builder::channel_value(BufferId buffer) {
  return add_value({.kind = Value::Kind::Channel, .buffer = buffer});
}

ValueId Builder::formula(std::string text, std::vector<ValueId> operands) {
  for (ValueId& operand : operands) {
    if (ingredients({operand}).formulas > kLongestFormula) operand = pin(operand);
  }
  const Shape shape = value(operands.front()).shape;
  const BufferId used_rows = value(operands.front()).used_rows;
  return add_value({.kind = Value::Kind::Formula,
                    .shape = shape,
                    .pitch = pitch(shape.channels),
                    .formula = std::move(text),
                    .operands = std::move(operands),
                    .used_rows = used_rows});
}

ValueId Builder::gather(const Shape& shape, Instance instance) {
  if (instance.loaded) instance.loaded = pin_if_worthwhile(*instance.loaded);
  const BufferId used_rows = instance.used_rows;
  return add_value({.kind = Value::Kind::Gather,
                    .shape = shape,
                    .pitch = pitch(shape.channels),
                    .gather = std::move(instance),
                    .used_rows = used_rows});
}

void Builder::note_writes(const Instance& instance, TaskId task) {
  for (const Instance::Binding& binding : instance.bindings) {
    if (binding.written) buffer(binding.buffer).writer = task;
  }
}

TaskId Builder::add(Task task) {
  const auto id = static_cast<TaskId>(list_.tasks.size());
  task.label = task_label(task.label);
  if (!task.any_stage) task.new_stage = std::exchange(new_stage_, false);
  note_writes(task.instance, id);
  list_.tasks.push_back(std::move(task));
  return id;
}

ValueId Builder::add_producer(Task task, const Shape& shape, int parts) {
  task.has_hook = true;
  const ValueId result = add_value({.kind = Value::Kind::Result,
                                    .shape = shape,
                                    .pitch = pitch(shape.channels),
                                    .parts = parts,
                                    .used_rows = task.instance.used_rows});
  attach(result, add(std::move(task)));
  return result;
}

void Builder::collect(ValueId id, bool in_place, Ingredients& found) const {
  const Value& own = value(id);
  if (list_.in_memory(id, static_cast<TaskId>(list_.tasks.size()))) {
    const bool at_hand = in_place && own.writer != kNone && own.parts == 1;
    TaskId& latest = at_hand ? found.in_hook : found.too_late;
    latest = std::max(latest, list_.writer(id));
    if (in_place && own.kind != Value::Kind::Channel) found.tensors.insert(id);
    return;
  }
  ++found.formulas;
  for (const ValueId operand : own.operands) collect(operand, in_place, found);
  if (own.gather.loaded) collect(*own.gather.loaded, false, found);
  for (const Instance::Binding& binding : own.gather.bindings) {
    found.too_late = std::max(found.too_late, list_.buffers[binding.buffer].writer);
  }
  found.gathers |= own.kind == Value::Kind::Gather;
}

Builder::Ingredients Builder::ingredients(const std::vector<ValueId>& values) const {
  Ingredients found;
  for (const ValueId id : values) collect(id, true, found);
  return found;
}

TaskId Builder::add_map(ValueId over, std::string label) {
  return add(map_task(target(), value(over).shape, std::move(label), value(over).used_rows));
}

void Builder::attach(ValueId id, TaskId task) {
  list_.values[id].writer = task;
  list_.tasks[task].outputs.push_back(id);
  note_writes(value(id).gather, task);
}

ValueId Builder::pin(ValueId id) {
  if (value(id).parts > 1) id = formula("$0", {id});
  if (value(id).kind == Value::Kind::Stored || value(id).writer != kNone) return id;
  const Ingredients found = ingredients({id});
  TaskId host = found.host();
  // Two results that come from one tensor share the pass over it.
  for (const ValueId tensor : found.tensors) {
    const auto map = maps_over_.find(tensor);
    if (host == kNone && map != maps_over_.end() && map->second > std::max(found.in_hook, found.too_late))
      host = map->second;
  }
  if (host == kNone) {
    host = add_map(id, "map");
    for (const ValueId tensor : found.tensors) maps_over_[tensor] = host;
  }
  attach(id, host);
  return id;
}

ValueId Builder::pin_if_worthwhile(ValueId id) {
  const Ingredients found = ingredients({id});
  return found.host() != kNone || found.gathers ? pin(id) : id;
}

void Builder::allocate(ValueId id, Format format) {
  if (value(id).buffer != kNone) return;
  const Batch own_batch(*this, value(id).samples);
  // Rounding parts before they are added up would lose more than rounding their sum.
  const int parts = value(id).parts;
  list_.values[id].buffer =
      tensor_buffer(value(id).shape, value(id).pitch * parts, parts > 1 ? Format::Real : format);
  buffer(value(id).buffer).writer = value(id).writer;
  if (value(id).used_rows != kNone) buffer(value(id).buffer).per_block = 0;
}

BufferId Builder::stored(ValueId id, Format format) {
  id = pin(id);
  allocate(id, format);
  return value(id).buffer;
}

// kernels/sums.cl has room for two sets.
bool Builder::takes_sums(const Task& task, std::size_t count) const {
  const bool fits = task.scratch_per_sum * (task.sums.size() + count) < target().local_memory();
  return task.sum_parts > 0 && (task.sum_sets == 0 || (task.sum_sets == 1 && fits));
}

Parts Builder::sum_rows(const std::vector<ValueId>& values, const PartsSink& sink) {
  TaskId host = ingredients(values).host();
  if (host == kNone || !takes_sums(list_.tasks[host], values.size())) host = add_map(values.front(), "sums");
  const Parts parts = sink(list_.tasks[host].sum_parts, list_.tasks[host].fused);
  Task& task = list_.tasks[host];
  const std::string name = task.sum_sets++ == 0 ? "TOTALS" : "MORE_TOTALS";
  task.sums.append_range(values);
  task.scratch = std::max(task.scratch, task.scratch_per_sum * task.sums.size());
  task.instance.writes(name, parts.buffer)
      .define(name + "_SUMS", std::ssize(values))
      .define(name + "_STRIDE", parts.stride)
      .define(name + "_PITCH", pitch(value(values.front()).shape.channels));
  buffer(parts.buffer).writer = host;
  return parts;
}

void Builder::resolve(const Instance& instance, TaskId task, std::vector<bool>& seen) {
  for (const Instance::Binding& binding : instance.bindings) {
    Task& own = list_.tasks[task];
    auto& unwritten = binding.address_only ? own.addressed_buffers : own.read_buffers;
    (binding.written ? own.written_buffers : unwritten).push_back(binding.buffer);
  }
  if (instance.loaded) resolve(*instance.loaded, task, seen);
}

void Builder::resolve(ValueId id, TaskId task, std::vector<bool>& seen) {
  if (seen[id]) return;
  seen[id] = true;
  if (list_.in_memory(id, task)) {
    allocate(id, tensor_format());
    list_.tasks[task].read_buffers.push_back(value(id).buffer);
    return;
  }
  for (const ValueId operand : value(id).operands) resolve(operand, task, seen);
  resolve(value(id).gather, task, seen);
}

TaskList Builder::finish() {
  // Backwards, because only its readers decide which of a task's outputs are stored.
  for (auto id = static_cast<TaskId>(list_.tasks.size()) - 1; id >= 0; --id) {
    Task& task = list_.tasks[id];
    label_ = task.label;
    std::erase_if(task.outputs, [&](ValueId output) { return value(output).buffer == kNone; });
    std::vector<bool> seen(list_.values.size());
    resolve(task.instance, id, seen);
    for (const ValueId sum : task.sums) resolve(sum, id, seen);
    for (const ValueId output : task.outputs) {
      resolve(output, id, seen);
      task.written_buffers.push_back(value(output).buffer);
    }
  }
  if (!options_.separate) absorb_maps(list_);
  return std::move(list_);
}

}  // namespace clcnn
