#include "compiler/tasks.h"

#include <fmt/core.h>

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
  files.insert(files.end(), other.files.begin(), other.files.end());
  constants.insert(constants.end(), other.constants.begin(), other.constants.end());
  bindings.insert(bindings.end(), other.bindings.begin(), other.bindings.end());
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

}  // namespace clcnn
