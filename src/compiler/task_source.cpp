#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/source.h"
#include "compiler/templates.h"

namespace clcnn {
namespace {

// The macros that a text defines.
std::set<std::string_view> macros_in(std::string_view text) {
  constexpr std::string_view kDefine = "#define ";
  std::set<std::string_view> names;
  for (std::size_t at = text.find(kDefine); at != std::string_view::npos; at = text.find(kDefine, at)) {
    at += kDefine.size();
    names.insert(text.substr(at, text.find_first_of(" (\n", at) - at));
  }
  return names;
}

// Comments are for readers of the templates; a plan holds many copies of each.
std::string without_comments(std::string_view text) {
  std::string code;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    const std::size_t start = line.find_first_not_of(" \n");
    if (start != std::string_view::npos && !line.substr(start).starts_with("//")) code += line;
    text.remove_prefix(line.size());
  }
  return code;
}

class TaskWriter {
 public:
  TaskWriter(const TaskList& list, const KernelTasks& kernel, TaskId id, std::string prefix,
             LinkBuffers& buffers)
      : list_(list),
        kernel_(kernel),
        id_(id),
        task_(list.tasks[id]),
        prefix_(std::move(prefix)),
        buffers_(buffers) {}

  std::string write() {
    Instance instance = task_.instance;
    instance.define("THREADS", kernel_.group_size);
    instance.define("SUMS", std::ssize(task_.sums));
    if (task_.absorbed_map != kNone) {
      TaskWriter map(list_, kernel_, task_.absorbed_map, prefix_ + "_map", buffers_);
      map.write_store_hook();
      text_ += map.text_;
      instance.define("RUNS_MAP", 1);
    }
    if (task_.has_hook) write_store_hook();
    if (task_.scratch > 0)
      instance.define_text("SCRATCH", fmt::format("(k->shared + {})", kernel_.scratch_offsets.at(id_)));
    write_instance(instance, prefix_);
    return std::move(text_);
  }

 private:
  // The statements of one hook.
  struct Body {
    std::string text;
    std::set<ValueId> computed;
  };

  [[nodiscard]] const char* space(BufferId id) const {
    return kernel_.local_offsets.contains(id) ? "local" : "global";
  }

  // Whether kernels/nvidia.cl has a quicker way to read the buffer.
  [[nodiscard]] bool is_fixed(BufferId id) const {
    const Target& target = list_.target;
    return target.abilities.ptx && !target.on_cpu() && target.precision != Precision::Fp64 &&
           !buffers_.changing.contains(list_.root(id));
  }

  std::string pointer(BufferId id) {
    const Buffer& buffer = list_.buffers[id];
    if (kernel_.local_offsets.contains(id)) {
      return fmt::format("((local {}*)(k->shared + {}))", type_name(buffer.format),
                         kernel_.local_offsets.at(id));
    }
    const bool own_block = kernel_.fused && buffer.per_block > 0;
    return fmt::format("(k->b{}{})", number_in(buffers_.used, id),
                       own_block ? fmt::format(" + k->block * {}", buffer.per_block) : "");
  }

  // The first two arguments of a read or a write of the value at (row, c).
  std::string element(const Value& value, const std::string& part) {
    const std::string row = value.parts == 1 ? "row" : fmt::format("(row * {} + {})", value.parts, part);
    return fmt::format("{}, {} + ({} * {} + c) * LANES", space(value.buffer), pointer(value.buffer), row,
                       value.pitch);
  }

  std::string read(const Value& value) {
    const Buffer& buffer = list_.buffers[value.buffer];
    const bool fixed = is_fixed(value.buffer);
    if (value.kind == Value::Kind::Channel) {
      return fixed ? fmt::format("read_fixed_channels({}, c, {})", pointer(value.buffer), buffer.count)
                   : fmt::format("read_channels(global, {} + c)", pointer(value.buffer));
    }
    std::string sum;
    for (int part = 0; part < value.parts; ++part) {
      sum += fmt::format("{}read_{}{}({})", part > 0 ? " + " : "", fixed ? "fixed_" : "",
                         type_name(buffer.format), element(value, std::to_string(part)));
    }
    return sum;
  }

  std::string expression(ValueId id, Body& body) {
    const Value& value = list_.values[id];
    if (list_.in_memory(id, id_)) return read(value);
    if (value.kind == Value::Kind::Result) return "result";
    if (value.kind == Value::Kind::Gather) {
      const std::string prefix = fmt::format("{}_v{}", prefix_, number_in(values_, id));
      if (gathers_.insert(id).second) write_instance(value.gather, prefix);
      return prefix + "_value(k, row, c)";
    }
    std::string text = value.formula;
    for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at)) {
      text.replace(at, 2, variable(value.operands.at(text[at + 1] - '0'), body));
    }
    return text;
  }

  std::string variable(ValueId id, Body& body) {
    std::string name = fmt::format("v{}", number_in(values_, id));
    if (body.computed.insert(id).second) {
      const std::string text = expression(id, body);
      body.text += fmt::format("  const vec {} = {};\n", name, text);
    }
    return name;
  }

  void write_store_hook() {
    Body body;
    std::string stores;
    for (const ValueId id : task_.outputs) {
      const Value& value = list_.values[id];
      std::string stored = variable(id, body);
      if (value.pitch != value.shape.channels)
        stored = fmt::format("keep_first({}, {} - c)", stored, value.shape.channels);
      stores += fmt::format("  write_{}({}, {});\n", type_name(list_.buffers[value.buffer].format),
                            element(value, "part"), stored);
    }
    for (std::size_t i = 0; i < task_.sums.size(); ++i)
      stores += fmt::format("  sums[{}] += {};\n", i, variable(task_.sums[i], body));
    std::string unfolding;
    if (task_.folded_positions > 1 && !task_.outputs.empty()) {
      unfolding = fmt::format("  row = row * {0} + (uint)c / {1};\n  c = (uint)c % {1};\n",
                              task_.folded_positions, list_.values[task_.outputs.front()].pitch);
    }
    text_ += fmt::format(
        "INLINE void {}_store(Context k, int row, int c, int part, vec result, vec* sums) {{\n{}{}{}}}\n",
        prefix_, unfolding, body.text, stores);
  }

  // Hooks come first, because they may hold instances with macros of their own.
  void write_instance(const Instance& instance, const std::string& prefix) {
    if (instance.loaded) {
      Body body;
      const std::string result = variable(*instance.loaded, body);
      text_ += fmt::format("INLINE vec {}_load(Context k, int row, int c) {{\n{}  return {};\n}}\n", prefix,
                           body.text, result);
    }
    std::string text = fmt::format("#define FN(name) {}_##name\n", prefix);
    for (const auto& [name, value] : instance.constants) text += fmt::format("#define {} {}\n", name, value);
    for (const Instance::Binding& binding : instance.bindings) {
      text += fmt::format("#define {0} {1}\n#define {0}_SPACE {2}\n#define {0}_FORMAT {3}\n", binding.name,
                          pointer(binding.buffer), space(binding.buffer),
                          type_name(list_.buffers[binding.buffer].format));
    }
    for (const std::string& file : instance.files) text += without_comments(kernel_template(file));
    text_ += text;
    for (const std::string_view name : macros_in(text)) text_ += fmt::format("#undef {}\n", name);
  }

  const TaskList& list_;
  const KernelTasks& kernel_;
  TaskId id_;
  const Task& task_;
  std::string prefix_;
  LinkBuffers& buffers_;
  std::vector<ValueId> values_;
  std::set<ValueId> gathers_;
  std::string text_;
};

}  // namespace

const char* type_name(Format format) {
  if (format == Format::Real) return "real";
  if (format == Format::Index) return "uint";
  return format == Format::Bf16 ? "bf16" : "byte";
}

std::string task_source(const TaskList& list, const KernelTasks& kernel, TaskId id, const std::string& prefix,
                        LinkBuffers& buffers) {
  return TaskWriter(list, kernel, id, prefix, buffers).write();
}

}  // namespace clcnn
