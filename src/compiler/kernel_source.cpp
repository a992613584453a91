#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/arithmetic.h"
#include "compiler/source.h"
#include "compiler/templates.h"

namespace clcnn {
namespace {

std::string task_prefix(const KernelTasks& kernel, TaskId id) {
  std::ptrdiff_t earlier = 0;
  for (const std::vector<TaskId>& phase : kernel.phases)
    earlier += std::ranges::count_if(phase, [&](TaskId other) { return other < id; });
  return fmt::format("{}_t{}", kLinkName, earlier);
}

std::string fused_calls(const TaskList& list, const KernelTasks& kernel) {
  std::string text;
  for (const std::vector<TaskId>& phase : kernel.phases) {
    if (!text.empty() && kernel.group_size > 1)
      text += "  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n";
    std::int64_t busy_threads = 0;
    for (const TaskId id : phase) {
      const Task& task = list.tasks[id];
      if (task.threads != 0 || kernel.group_size == 1) {
        text += fmt::format("  RUN_RANGE({}_run, 0, {});\n", task_prefix(kernel, id), task.count);
        continue;
      }
      // The tasks of a phase start on different warps, and so run side by side.
      text += fmt::format("  RUN_IN_GROUP({}_run, {}, {}, {});\n", task_prefix(kernel, id), task.count,
                          kernel.group_size, busy_threads);
      busy_threads = round_up(busy_threads + task.count, 32) % kernel.group_size;
    }
  }
  return text;
}

std::string shared_calls(const TaskList& list, const KernelTasks& kernel) {
  const std::vector<TaskId>& tasks = kernel.phases.front();
  std::string text;
  std::int64_t first_group = 0;
  for (const TaskId id : tasks) {
    const Task& task = list.tasks[id];
    if (list.target.on_cpu()) {
      text += fmt::format("  RUN_SHARE({}_run, {}, {});\n", task_prefix(kernel, id), task.count,
                          group_count(list, kernel));
      continue;
    }
    const std::int64_t end = first_group + group_count(task, kernel.group_size);
    const std::string condition = id == tasks.back() ? "" : fmt::format("if (group < {}) ", end);
    const std::string call =
        task.threads != 0 ? fmt::format("{}_run(k, group - {})", task_prefix(kernel, id), first_group)
                          : fmt::format("RUN_ITEM({}_run, {}, group - {}, {})", task_prefix(kernel, id),
                                        task.count, first_group, kernel.group_size);
    // Either of two overlapping steps may be absent.
    const std::string own_step = std::ranges::contains(kernel.late, id) ? "k = &context_before; " : "";
    text += fmt::format("  {}{}{{ {}{}{}; }}\n", id == tasks.front() ? "" : "else ", condition, own_step,
                        kernel.late.empty() ? "" : "if (k->step.whole_count > 0) ", call);
    first_group = end;
  }
  return text;
}

}  // namespace

std::string prelude_source(const Target& target) {
  std::string text = fmt::format(
      "#define DOUBLE {:d}\n#define WIDTH {}\n#define LANES {}\n#define ON_CPU {:d}\n#define NVIDIA {:d}\n",
      target.precision == Precision::Fp64, target.width, target.lanes, target.on_cpu(), target.abilities.ptx);
  for (const char* file : {"prelude.cl", "launch.cl", "random.cl", "activations.cl", "encog_activations.cl"})
    text += kernel_template(file);
  if (target.abilities.ptx) text += kernel_template("nvidia.cl");
  if (target.uses_hopper()) text += kernel_template("hopper.cl");
  if (target.abilities.ptx) text += kernel_template("chain.cl");
  if (target.precision == Precision::Bf16) text += kernel_template("bf16.cl");
  return text;
}

std::string link_source(const TaskList& list, const KernelTasks& kernel, LinkBuffers& buffers) {
  std::set<BufferId> written;
  std::string tasks;
  for (const TaskId id : kernel.tasks()) {
    written.insert(list.tasks[id].written_buffers.begin(), list.tasks[id].written_buffers.end());
    tasks += task_source(list, kernel, id, task_prefix(kernel, id), buffers);
  }
  // The body is a function of its own, whose `restrict` holds for parts of one memory too.
  std::string members;
  std::string parameters;
  std::string values;
  for (std::size_t i = 0; i < buffers.used.size(); ++i) {
    const std::string type = fmt::format("global {}{}*", written.contains(buffers.used[i]) ? "" : "const ",
                                         type_name(list.buffers[buffers.used[i]].format));
    members += fmt::format("  {} b{};\n", type, i);
    parameters += fmt::format("{} restrict b{}, ", type, i);
    values += fmt::format(", b{}", i);
  }
  std::string text = fmt::format(
      "\ntypedef struct {{\n  Step step;\n  int block;\n  local byte* shared;\n{}}} {}_context;\n", members,
      kLinkName);
  text += fmt::format("#define Context const {}_context*\n{}", kLinkName, tasks);
  text += fmt::format("INLINE void {}_body({}Step step, Step before, local byte* shared, uint group) {{\n",
                      kLinkName, parameters);
  text += fmt::format("  const {}_context context = {{step, {}, shared{}}};\n  Context k = &context;\n",
                      kLinkName, kernel.fused ? "group" : "0", values);
  if (!kernel.late.empty())
    text += fmt::format("  const {}_context context_before = {{before, 0, shared{}}};\n", kLinkName, values);
  return text + fmt::format("{}}}\n#undef Context\n",
                            kernel.fused ? fused_calls(list, kernel) : shared_calls(list, kernel));
}

}  // namespace clcnn
