#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/arithmetic.h"
#include "compiler/source.h"
#include "compiler/templates.h"

namespace clcnn {
namespace {

// The groups that a task takes up in a launch on a GPU.
std::int64_t groups_of(const Task& task, int group_size) {
  return task.threads != 0 ? task.count : ceil_div(task.count, group_size);
}

std::string task_prefix(const KernelTasks& kernel, TaskId id) {
  std::ptrdiff_t earlier = 0;
  for (const std::vector<TaskId>& phase : kernel.phases)
    earlier += std::ranges::count_if(phase, [&](TaskId other) { return other < id; });
  return fmt::format("{}_t{}", kKernelName, earlier);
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
    const std::int64_t end = first_group + groups_of(task, kernel.group_size);
    const std::string condition = id == tasks.back() ? "" : fmt::format("if (get_group_id(0) < {}) ", end);
    const std::string call =
        task.threads != 0
            ? fmt::format("{}_run(k, get_group_id(0) - {})", task_prefix(kernel, id), first_group)
            : fmt::format("RUN_ITEM({}_run, {}, {})", task_prefix(kernel, id), task.count,
                          first_group * kernel.group_size);
    // Either of two overlapping steps may be absent.
    const std::string own_step = std::ranges::count(kernel.late, id) > 0 ? "k = &context_before; " : "";
    text += fmt::format("  {}{}{{ {}{}{}; }}\n", id == tasks.front() ? "" : "else ", condition, own_step,
                        kernel.late.empty() ? "" : "if (k->step.whole_count > 0) ", call);
    first_group = end;
  }
  return text;
}

// A buffer's address, from the kernel's arguments.
std::string address_of(const TaskList& list, BufferId id, const Memory& memory, int place, Launch& launch) {
  const Buffer& buffer = list.buffers[id];
  const std::size_t argument = number_in(launch.memories, memory.offset ? Launch::kArena : place);
  if (!memory.offset && buffer.parent == kNone) return fmt::format("m{}", argument);
  launch.offsets.push_back(memory.offset.value_or(0) + buffer.offset * list.element_bytes(buffer.format));
  return fmt::format("(m{} + arguments.offsets[{}])", argument, launch.offsets.size() - 1);
}

std::string entry_source(const TaskList& list, const KernelTasks& kernel, const Launch& launch,
                         const std::string& pointers) {
  std::string memories;
  for (std::size_t i = 0; i < launch.memories.size(); ++i) memories += fmt::format("global byte* m{}, ", i);
  std::string text =
      fmt::format("typedef struct {{\n  Step step, before;\n  ulong turn, offsets[{}];\n}} {}_arguments;\n",
                  launch.offsets.size(), kKernelName);
  text += fmt::format(
      "kernel __attribute__((reqd_work_group_size({0}, 1, 1))) void {1}({2}{1}_arguments arguments) {{\n",
      kernel.group_size, kKernelName, memories);
  if (kernel.local_bytes > 0) text += fmt::format("  LOCAL_MEMORY(shared, {});\n", kernel.local_bytes);
  if (list.target.uses_hopper()) text += "  LEAVE_UNLESS_PATCHED;\n";
  if (list.target.on_cpu()) text += "  if (arguments.step.whole_count == 0) return;\n";
  return text + fmt::format("  {}_body({}arguments.step, arguments.before, {});\n}}\n", kKernelName, pointers,
                            kernel.local_bytes > 0 ? "(local byte*)shared" : "0");
}

}  // namespace

std::size_t group_count(const TaskList& list, const KernelTasks& kernel) {
  if (kernel.fused) return list.target.blocks;
  std::int64_t most = 1;
  std::int64_t total = 0;
  for (const TaskId id : kernel.phases.front()) {
    most = std::max(most, list.tasks[id].count);
    total += groups_of(list.tasks[id], kernel.group_size);
  }
  // Several groups for each core even out their speeds.
  return list.target.on_cpu()
             ? std::min<std::int64_t>(most, list.target.device.compute_units * std::int64_t{16})
             : std::max<std::int64_t>(total, 1);
}

std::string prelude_source(const Target& target) {
  std::string text = fmt::format(
      "#define DOUBLE {:d}\n#define WIDTH {}\n#define LANES {}\n#define ON_CPU {:d}\n#define NVIDIA {:d}\n",
      target.precision == Precision::Fp64, target.width, target.lanes, target.on_cpu(), target.abilities.ptx);
  for (const char* file : {"prelude.cl", "launch.cl", "random.cl", "activations.cl", "encog_activations.cl"})
    text += kernel_template(file);
  if (target.abilities.ptx) text += kernel_template("nvidia.cl");
  if (target.uses_hopper()) text += kernel_template("hopper.cl");
  if (target.precision == Precision::Bf16) text += kernel_template("bf16.cl");
  return text;
}

std::string kernel_source(const TaskList& list, const KernelTasks& kernel, const Plan& plan,
                          const std::map<BufferId, int>& places, Launch& launch) {
  std::set<BufferId> written;
  std::vector<BufferId> buffers;
  std::string tasks;
  for (const std::vector<TaskId>& phase : kernel.phases) {
    for (const TaskId id : phase) {
      written.insert(list.tasks[id].written_buffers.begin(), list.tasks[id].written_buffers.end());
      tasks += task_source(list, kernel, id, task_prefix(kernel, id), buffers);
    }
  }
  // The body is a function of its own, whose `restrict` holds for parts of one memory too.
  std::string members;
  std::string parameters;
  std::string values;
  std::string pointers;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const BufferId id = buffers[i];
    const int place = places.at(list.root(id));
    const std::string type =
        fmt::format("global {}{}*", written.contains(id) ? "" : "const ", type_name(list.buffers[id].format));
    members += fmt::format("  {} b{};\n", type, i);
    parameters += fmt::format("{} restrict b{}, ", type, i);
    values += fmt::format(", b{}", i);
    pointers += fmt::format("({}){}, ", type, address_of(list, id, plan.memories[place], place, launch));
  }
  if (launch.offsets.empty()) launch.offsets.push_back(0);  // C has no empty arrays
  std::string text = fmt::format(
      "\ntypedef struct {{\n  Step step;\n  int block;\n  local byte* shared;\n{}}} {}_context;\n", members,
      kKernelName);
  text += fmt::format("#define Context const {}_context*\n{}", kKernelName, tasks);
  text += fmt::format("INLINE void {}_body({}Step step, Step before, local byte* shared) {{\n", kKernelName,
                      parameters);
  text += fmt::format("  const {}_context context = {{step, {}, shared{}}};\n  Context k = &context;\n",
                      kKernelName, kernel.fused ? "get_group_id(0)" : "0", values);
  if (!kernel.late.empty())
    text +=
        fmt::format("  const {}_context context_before = {{before, 0, shared{}}};\n", kKernelName, values);
  text += fmt::format("{}}}\n#undef Context\n",
                      kernel.fused ? fused_calls(list, kernel) : shared_calls(list, kernel));
  return text + entry_source(list, kernel, launch, pointers);
}

}  // namespace clcnn
