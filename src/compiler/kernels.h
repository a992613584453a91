#pragma once

// Groups tasks into kernels, and gives their buffers memory.

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "compiler/plan.h"
#include "compiler/tasks.h"

namespace clcnn {

struct KernelTasks {
  // A fused kernel gives each group a block and runs its phases in turn. Any other is one phase of
  // independent tasks that share a launch.
  bool fused = false;
  bool shareable = false;
  int group_size = 1;
  std::vector<std::vector<TaskId>> phases;

  std::vector<TaskId> late;  // those among them that finish the step before

  std::size_t local_bytes = 0;
  std::map<TaskId, std::size_t> scratch_offsets;
  std::map<BufferId, std::size_t> local_offsets;  // of the buffers that never leave the kernel
  std::vector<BufferId> arguments;

  // Those of all phases.
  [[nodiscard]] std::vector<TaskId> tasks() const;
};

// The kernels of one launch, each of which follows the one before.
using Chain = std::span<const KernelTasks>;

std::vector<KernelTasks> group_tasks(const TaskList& list, bool separate);

// Saves a launch by moving the last kernel's tasks into the first, where they finish the step before while
// the next batch is gathered. Returns false, and changes nothing, if the two depend on each other.
bool overlap_steps(const TaskList& list, std::vector<KernelTasks>& kernels);

// Fills in the kernels' local memory and arguments, and returns each argument's place in `memories`.
// Buffers that are not in use at the same time share memory.
std::map<BufferId, int> assign_memory(const TaskList& list, std::vector<KernelTasks>& kernels,
                                      std::vector<Memory>& memories);

// The groups that a kernel takes, and those that one of its tasks takes on a GPU.
std::size_t group_count(const TaskList& list, const KernelTasks& kernel);
std::int64_t group_count(const Task& task, int group_size);

// Deals the kernels, which have their memory, out to launches.
std::vector<Chain> chain_kernels(const TaskList& list, const std::vector<KernelTasks>& kernels,
                                 bool separate);

// Moves the memories whose size does not depend on the data into the arena, while they fit.
void fill_arena(Plan& plan);

}  // namespace clcnn
