#include "compiler/kernels.h"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/arithmetic.h"

namespace clcnn {
namespace {

// Every OpenCL device takes 1024 bytes of arguments.
constexpr std::size_t kMostArguments = 106;

struct Position {
  int kernel = -1;
  int phase = -1;
  auto operator<=>(const Position&) const = default;
};

// Puts each task into the earliest kernel that can take it.
class Grouping {
 public:
  Grouping(const TaskList& list, bool separate)
      : list_(list), separate_(separate), written_(list.buffers.size()), read_(list.buffers.size()) {}

  void add(TaskId id) {
    const Task& task = list_.tasks[id];
    const Position after = last_dependency(task);
    if (task.new_stage || separate_) first_open_ = static_cast<int>(kernels_.size());
    std::size_t index =
        std::max(task.any_stage && !separate_ ? 0 : first_open_, after.kernel + (task.fused ? 0 : 1));
    while (index < kernels_.size() && !accepts(index, task)) ++index;
    if (index == kernels_.size()) {
      kernels_.push_back({.fused = task.fused, .shareable = shares(task), .group_size = group_size(task)});
      arguments_.emplace_back();
    }
    KernelTasks& kernel = kernels_[index];
    Position position{static_cast<int>(index), std::cmp_equal(after.kernel, index) ? after.phase + 1 : 0};
    // A CPU has no threads to keep busy, and the tasks' own order keeps their data in cache.
    if (task.fused && list_.target.on_cpu()) position.phase = static_cast<int>(kernel.phases.size());
    kernel.phases.resize(std::max<std::size_t>(kernel.phases.size(), position.phase + 1));
    kernel.phases[position.phase].push_back(id);
    for (const BufferId buffer : task.read_buffers) read_[buffer] = std::max(read_[buffer], position);
    for (const BufferId buffer : task.written_buffers) written_[buffer] = position;
    arguments_[index] = with_buffers_of(task, arguments_[index]);
  }

  std::vector<KernelTasks> take() { return std::move(kernels_); }

 private:
  [[nodiscard]] Position last_dependency(const Task& task) const {
    Position last;
    for (const BufferId buffer : task.read_buffers) last = std::max(last, written_[buffer]);
    for (const BufferId buffer : task.written_buffers) last = std::max(last, read_[buffer]);
    return last;
  }

  [[nodiscard]] bool shares(const Task& task) const {
    // PoCL miscompiles barriers inside the branch that picks a group's task.
    const bool must_stand_alone = list_.target.device.is_cpu && task.scratch > 0 && task.threads != 0;
    return task.fused || !(task.heavy || must_stand_alone);
  }

  [[nodiscard]] int group_size(const Task& task) const {
    if (task.fused) return list_.target.fused_group_size;
    return task.threads != 0 ? task.threads : list_.target.group_size;
  }

  [[nodiscard]] static std::set<BufferId> with_buffers_of(const Task& task, std::set<BufferId> buffers) {
    for (const BufferId buffer : task.buffers()) buffers.insert(buffer);
    for (const BufferId buffer : task.addressed_buffers) buffers.insert(buffer);
    return buffers;
  }

  // Whether the first task was laid out for two groups on each of a GPU's units, and the second leaves room
  // for one.
  [[nodiscard]] bool is_crowded_out(const Task& task, const Task& by) const {
    const auto resident = [this](const Task& own) { return list_.target.resident_groups(1, 1, own.scratch); };
    return resident(task) == 2 && resident(by) == 1 && task.count > list_.target.device.compute_units;
  }

  [[nodiscard]] bool accepts(std::size_t index, const Task& task) const {
    const KernelTasks& kernel = kernels_[index];
    const auto crowds = [&](TaskId other) {
      return is_crowded_out(task, list_.tasks[other]) || is_crowded_out(list_.tasks[other], task);
    };
    return kernel.fused == task.fused && kernel.shareable && shares(task) &&
           std::ranges::none_of(kernel.tasks(), crowds) &&
           (task.threads == 0 || kernel.group_size == group_size(task)) &&
           with_buffers_of(task, arguments_[index]).size() <= kMostArguments;
  }

  const TaskList& list_;
  bool separate_;
  int first_open_ = 0;  // the kernels before it belong to earlier stages
  std::vector<KernelTasks> kernels_;
  std::vector<std::set<BufferId>> arguments_;
  std::vector<Position> written_;
  std::vector<Position> read_;
};

}  // namespace

std::vector<TaskId> KernelTasks::tasks() const {
  std::vector<TaskId> all;
  for (const std::vector<TaskId>& phase : phases) all.append_range(phase);
  return all;
}

std::int64_t group_count(const Task& task, int group_size) {
  return task.threads != 0 ? task.count : ceil_div(task.count, group_size);
}

std::size_t group_count(const TaskList& list, const KernelTasks& kernel) {
  if (kernel.fused) return list.target.blocks;
  std::int64_t most = 1;
  std::int64_t total = 0;
  for (const TaskId id : kernel.phases.front()) {
    most = std::max(most, list.tasks[id].count);
    total += group_count(list.tasks[id], kernel.group_size);
  }
  // Several groups for each core even out their speeds.
  return list.target.on_cpu()
             ? std::min<std::int64_t>(most, list.target.device.compute_units * std::int64_t{16})
             : std::max<std::int64_t>(total, 1);
}

std::vector<KernelTasks> group_tasks(const TaskList& list, bool separate) {
  Grouping grouping(list, separate);
  for (TaskId id = 0; id < std::ssize(list.tasks); ++id) {
    if (!list.tasks[id].is_absorbed) grouping.add(id);
  }
  return grouping.take();
}

bool overlap_steps(const TaskList& list, std::vector<KernelTasks>& kernels) {
  KernelTasks& first = kernels.front();
  const KernelTasks& last = kernels.back();
  if (kernels.size() < 2 || first.fused || last.fused || !first.shareable) return false;
  std::set<BufferId> touched;
  std::size_t arguments = 0;
  for (const TaskId id : last.phases.front()) {
    const Task& task = list.tasks[id];
    if (task.threads != 0 || task.exchange) return false;
    for (const BufferId buffer : task.buffers()) touched.insert(list.root(buffer));
    arguments += task.buffers().size();
  }
  if (!std::ranges::all_of(touched, [&](BufferId buffer) { return list.buffers[buffer].persistent; }))
    return false;
  for (const TaskId id : first.phases.front()) {
    const std::vector<BufferId> buffers = list.tasks[id].buffers();
    if (std::ranges::any_of(buffers, [&](BufferId buffer) { return touched.contains(list.root(buffer)); }))
      return false;
    arguments += buffers.size() + list.tasks[id].addressed_buffers.size();
  }
  if (arguments > kMostArguments) return false;
  first.late = last.phases.front();
  first.phases.front().append_range(first.late);
  kernels.pop_back();
  return true;
}

}  // namespace clcnn
