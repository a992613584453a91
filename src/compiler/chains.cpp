// Decides which neighbouring kernels become one launch: kernels/chain.cl.

#include <algorithm>

#include "compiler/kernels.h"

namespace clcnn {
namespace {

// NVIDIA's GPUs take 4 KiB of arguments.
constexpr std::size_t kMostChainedBuffers = 400;
// Longer chains are slow to compile.
constexpr std::size_t kMostLinks = 6;
constexpr std::size_t kLargeScratch = 32 << 10;

// Every link of a chain takes as much of a compute unit as the greediest.
int resident_groups(const TaskList& list, Chain chain) {
  int threads = 1;
  int registers = 1;
  std::size_t local_bytes = 0;
  for (const KernelTasks& kernel : chain) {
    threads = std::max(threads, kernel.group_size);
    local_bytes = std::max(local_bytes, kernel.local_bytes);
    for (const TaskId id : kernel.tasks()) registers = std::max(registers, list.tasks[id].registers);
  }
  return list.target.resident_groups(threads, registers, local_bytes);
}

// How many rounds of groups the chain's links take beyond their first.
double extra_rounds(const TaskList& list, Chain chain) {
  const double room = std::max(1, resident_groups(list, chain)) * list.target.device.compute_units;
  double rounds = 0;
  for (const KernelTasks& kernel : chain)
    rounds += std::max(0.0, static_cast<double>(group_count(list, kernel)) / room - 1);
  return rounds;
}

bool can_chain(const TaskList& list, Chain chain) {
  std::size_t buffers = 0;
  for (const KernelTasks& kernel : chain) {
    for (const TaskId id : kernel.tasks()) {
      const Task& task = list.tasks[id];
      if (task.transform || task.exchange) return false;
      // A long product has little to gain, and might lose a resident group to another link's registers.
      if (task.heavy && task.scratch > kLargeScratch) return false;
      buffers += task.buffers().size() + task.addressed_buffers.size();
    }
  }
  return buffers <= kMostChainedBuffers && chain.size() <= kMostLinks && resident_groups(list, chain) > 0;
}

}  // namespace

std::vector<Chain> chain_kernels(const TaskList& list, const std::vector<KernelTasks>& kernels,
                                 bool separate) {
  // What a launch costs, in rounds of short groups. The device takes hardly longer over one than over a link,
  // but the host does, and a step of a few kernels waits for the host.
  const double launch_rounds = kernels.size() <= kMostLinks ? 1.5 : 0.05;
  const bool chains = list.target.abilities.ptx && !list.target.on_cpu() && !separate;
  // The cheapest way to launch the first so many kernels, and the length of its last chain.
  struct Best {
    double cost = 0;
    std::size_t length = 0;
  };
  std::vector<Best> best(kernels.size() + 1);
  const auto last = [&](std::size_t end, std::size_t length) {
    return Chain(kernels).first(end).last(length);
  };
  for (std::size_t end = 1; end <= kernels.size(); ++end) {
    for (std::size_t length = 1; length <= end; ++length) {
      if (length > 1 && !(chains && can_chain(list, last(end, length)))) break;
      const double cost = best[end - length].cost + launch_rounds + extra_rounds(list, last(end, length));
      if (length == 1 || cost < best[end].cost) best[end] = {cost, length};
    }
  }
  std::vector<Chain> result;
  for (std::size_t end = kernels.size(); end > 0; end -= best[end].length)
    result.push_back(last(end, best[end].length));
  std::ranges::reverse(result);
  return result;
}

}  // namespace clcnn
