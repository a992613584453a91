#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "compiler/arithmetic.h"
#include "compiler/kernels.h"

namespace clcnn {
namespace {

// The first and last kernel, or phase, in which something is in use.
struct Span {
  int first = 0;
  int last = 0;
  [[nodiscard]] bool overlaps(const Span& other) const { return first <= other.last && other.first <= last; }
};

using Spans = std::map<BufferId, Span>;

void note_uses(const TaskList& list, const std::vector<TaskId>& tasks, int time, Spans& spans) {
  for (const TaskId id : tasks) {
    for (const BufferId buffer : list.tasks[id].buffers()) {
      spans.try_emplace(list.root(buffer), Span{time, time}).first->second.last = time;
    }
  }
}

// A kernel's local memory, handed out first fit.
class LocalMemory {
 public:
  std::optional<std::size_t> reserve(std::size_t bytes, Span span, std::size_t limit) {
    constexpr std::size_t kAlignment = 128;
    bytes = round_up(bytes, kAlignment);
    std::size_t offset = 0;
    for (const auto& [start, taken] : taken_) {
      if (taken.span.overlaps(span) && start < offset + bytes) offset = std::max(offset, start + taken.bytes);
    }
    if (offset + bytes > limit) return std::nullopt;
    taken_.emplace(offset, Taken{bytes, span});
    size_ = std::max(size_, offset + bytes);
    return offset;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  struct Taken {
    std::size_t bytes;
    Span span;
  };
  std::multimap<std::size_t, Taken> taken_;
  std::size_t size_ = 0;
};

void assign_local_memory(const TaskList& list, const Spans& in_kernels, KernelTasks& kernel) {
  LocalMemory memory;
  Spans in_phases;
  std::set<BufferId> arguments;
  int time = 0;
  for (int phase = 0; phase < std::ssize(kernel.phases); ++phase) {
    note_uses(list, kernel.phases[phase], phase, in_phases);
    for (const TaskId id : kernel.phases[phase]) {
      for (const BufferId buffer : list.tasks[id].addressed_buffers) arguments.insert(list.root(buffer));
      if (list.tasks[id].scratch == 0) continue;
      // A group runs the tasks that share a launch one at a time, if it runs more than one.
      time = kernel.fused ? phase : time + 1;
      kernel.scratch_offsets[id] = memory.reserve(list.tasks[id].scratch, {time, time}, SIZE_MAX).value_or(0);
    }
  }
  // Some drivers keep a little of the local memory that they report.
  const std::size_t limit =
      list.target.local_memory() - std::min<std::size_t>(list.target.local_memory(), 1024);
  for (const auto& [id, span] : in_phases) {
    const Buffer& buffer = list.buffers[id];
    const bool stays_inside = kernel.fused && !buffer.persistent && buffer.per_block > 0 &&
                              in_kernels.at(id).first == in_kernels.at(id).last;
    const auto offset =
        stays_inside ? memory.reserve(buffer.per_block * list.element_bytes(buffer.format), span, limit)
                     : std::nullopt;
    if (offset) {
      kernel.local_offsets[id] = *offset;
    } else {
      arguments.insert(id);
    }
  }
  kernel.arguments.assign(arguments.begin(), arguments.end());
  kernel.local_bytes = memory.size();
}

}  // namespace

std::map<BufferId, int> assign_memory(const TaskList& list, std::vector<KernelTasks>& kernels,
                                      std::vector<Memory>& memories) {
  Spans spans;
  for (int index = 0; index < std::ssize(kernels); ++index) {
    for (const std::vector<TaskId>& phase : kernels[index].phases) note_uses(list, phase, index, spans);
  }
  std::vector<BufferId> global;
  for (KernelTasks& kernel : kernels) {
    assign_local_memory(list, spans, kernel);
    global.append_range(kernel.arguments);
  }
  const auto bytes = [&](BufferId id) {
    return list.buffers[id].count * list.element_bytes(list.buffers[id].format);
  };
  // Largest first, so that the smaller ones fit into the gaps in their lives.
  std::ranges::stable_sort(global, std::greater{}, bytes);

  std::map<BufferId, int> places;
  std::vector<std::vector<Span>> lives;
  for (const BufferId id : global) {
    if (places.contains(id)) continue;
    const Buffer& buffer = list.buffers[id];
    const auto is_free = [&](std::size_t index) {
      return !lives[index].empty() && std::ranges::none_of(lives[index], [&](const Span& life) {
        return life.overlaps(spans.at(id));
      });
    };
    std::size_t index = buffer.persistent ? memories.size() : 0;
    while (index < memories.size() && !is_free(index)) ++index;
    if (index == memories.size()) {
      memories.push_back(
          {bytes(id),
           buffer.persistent && !buffer.uploaded ? Memory::Start::Zeroes : Memory::Start::Undefined,
           buffer.contents});
      lives.emplace_back();
    }
    if (!buffer.persistent) lives[index].push_back(spans.at(id));
    places[id] = static_cast<int>(index);
  }
  return places;
}

void fill_arena(Plan& plan) {
  // The strictest alignment that a device asks of a part of a buffer.
  constexpr std::size_t kAlignment = 4096;
  std::set<int> apart;
  for (const auto& [port, memory] : plan.ports) {
    if (port != Port::Parameters && port != Port::RoundedParameters && port != Port::Tallies)
      apart.insert(memory);
  }
  for (int index = 0; index < std::ssize(plan.memories); ++index) {
    Memory& memory = plan.memories[index];
    const std::size_t end = plan.arena_bytes + round_up(memory.bytes, kAlignment);
    if (apart.contains(index) || memory.bytes == 0 || end > plan.target.device.max_allocation) continue;
    memory.offset = std::exchange(plan.arena_bytes, end);
  }
}

}  // namespace clcnn
