#include "compiler/tasks.h"

#include <fmt/core.h>

#include <algorithm>

namespace clcnn {

std::string real_literal(double value) {
  return fmt::format("R({:.17e})", value);
}

Instance& Instance::define_text(std::string name, std::string text) {
  constants.emplace_back(std::move(name), std::move(text));
  return *this;
}

Instance& Instance::define(std::string name, std::int64_t value) {
  return define_text(std::move(name), value < 0 ? fmt::format("({})", value) : std::to_string(value));
}

Instance& Instance::define_real(std::string name, double value) {
  return define_text(std::move(name), real_literal(value));
}

Instance& Instance::define_axes(const std::string& name, const std::vector<int>& values) {
  std::string text = "(";
  for (std::size_t axis = 0; axis + 1 < values.size(); ++axis) {
    text += fmt::format("(a) == {} ? {} : ", axis, values[axis]);
  }
  return define_text(name + "(a)", fmt::format("{}{})", text, values.back()));
}

Instance& Instance::reads(std::string name, BufferId buffer) {
  bindings.push_back({std::move(name), buffer, false});
  return *this;
}

Instance& Instance::writes(std::string name, BufferId buffer) {
  bindings.push_back({std::move(name), buffer, true});
  return *this;
}

Instance& Instance::updates(const std::string& name, BufferId buffer) {
  return reads(name, buffer).writes(name, buffer);
}

Instance& Instance::append(const Instance& other) {
  files.append_range(other.files);
  constants.append_range(other.constants);
  bindings.append_range(other.bindings);
  return *this;
}

Instance& Instance::limit_rows(BufferId counts) {
  used_rows = counts;
  return counts == kNone ? *this
                         : reads("ROW_COUNTS", counts).define_text("USED_ROWS", "((int)ROW_COUNTS[0])");
}

std::size_t TaskList::element_bytes(Format format) const {
  if (format == Format::Real) return target.real_bytes();
  if (format == Format::Index) return 4;
  return format == Format::Bf16 ? 2 : 1;
}

BufferId TaskList::root(BufferId buffer) const {
  return buffers[buffer].parent == kNone ? buffer : buffers[buffer].parent;
}

TaskId TaskList::writer(ValueId value) const {
  const Value& own = values[value];
  const bool direct = own.kind == Value::Kind::Stored || own.kind == Value::Kind::Channel;
  return direct ? buffers[own.buffer].writer : own.writer;
}

bool TaskList::in_memory(ValueId value, TaskId task) const {
  const Value& own = values[value];
  return own.kind == Value::Kind::Stored || own.kind == Value::Kind::Channel ||
         (own.writer != kNone && own.writer < task);
}

void absorb_maps(TaskList& list) {
  for (TaskId id = 0; id < std::ssize(list.tasks); ++id) {
    Task& task = list.tasks[id];
    const TaskId writer = task.mappable == kNone ? kNone : list.buffers[task.mappable].writer;
    if (writer == kNone) continue;
    Task& map = list.tasks[writer];
    if (!map.is_map || map.heavy || map.fused || map.is_absorbed || !map.sums.empty()) continue;
    const auto is_result = [&](BufferId buffer) {
      return std::ranges::contains(map.written_buffers, buffer);
    };
    // Nothing in between may need the map done, and the task computes no more of it than `mappable` needs.
    const auto needs_map = [&](const Task& other) {
      return other.new_stage || std::ranges::any_of(other.read_buffers, is_result);
    };
    if (std::any_of(&map, &task, needs_map) || std::ranges::count_if(task.read_buffers, is_result) > 1)
      continue;
    std::erase(task.read_buffers, task.mappable);
    task.read_buffers.append_range(map.read_buffers);
    task.written_buffers.append_range(map.written_buffers);
    task.label = map.label + ", " + task.label;
    task.absorbed_map = writer;
    map.is_absorbed = true;
  }
}

}  // namespace clcnn
