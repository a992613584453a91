#include "compiler/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/assemble.h"
#include "compiler/kernels.h"
#include "compiler/lowering.h"
#include "compiler/rewrite.h"
#include "compiler/source.h"
#include "support/error.h"
#include "support/text.h"

namespace clcnn {
namespace {

std::string label_of(const TaskList& list, Chain chain) {
  std::vector<std::string> labels;
  for (const KernelTasks& kernel : chain) {
    for (const TaskId id : kernel.tasks()) {
      if (!std::ranges::contains(labels, list.tasks[id].label)) labels.push_back(list.tasks[id].label);
    }
  }
  return fmt::to_string(fmt::join(labels, ", "));
}

}  // namespace

std::string kernel_name(std::size_t kernel) {
  return fmt::format("kernel_{}", kernel);
}

std::string Plan::source() const {
  return fmt::format("{}{}", prelude, fmt::join(kernels, ""));
}

Plan assemble_plan(Builder& builder, const Parameters& parameters, const std::map<Port, BufferId>& ports,
                   const CompileOptions& options) {
  Plan plan{.target = builder.target()};
  const DeviceTraits& device = plan.target.device;
  if (plan.target.precision == Precision::Fp64 && !device.has_fp64) {
    throw InputError(fmt::format(
        R"({} has no double precision; set precision to "fp32" or choose another --device)", device.name));
  }
  plan.parameters = parameters.slots();
  plan.state = parameters.state();
  plan.decisions = builder.decisions();

  const TaskList list = builder.finish();
  std::vector<KernelTasks> kernels = group_tasks(list, options.separate);
  const bool trains = ports.contains(Port::Tallies);
  plan.updates_late = trains && !plan.target.on_cpu() && !options.separate && overlap_steps(list, kernels);
  const std::map<BufferId, int> places = assign_memory(list, kernels, plan.memories);
  for (const auto& [port, buffer] : ports) {
    if (places.contains(buffer)) plan.ports[port] = places.at(buffer);
  }
  for (StateSlot& state : plan.state) state.memory = places.at(state.memory);
  const std::vector<Chain> chains = chain_kernels(list, kernels, options.separate);
  for (const Chain chain : chains) {
    const Task& first = list.tasks[chain.front().phases.front().front()];
    Launch& launch = plan.launches.emplace_back(
        Launch{.label = label_of(list, chain), .transform = first.transform, .exchange = first.exchange});
    if (chain.size() == 1) continue;
    launch.counters = static_cast<int>(plan.memories.size());
    plan.memories.push_back({chain.size() * Launch::kCounterBytes, Memory::Start::Zeroes});
  }
  if (!plan.target.on_cpu() && !options.separate && options.arena) fill_arena(plan);
  plan.prelude = prelude_source(plan.target);
  for (std::size_t i = 0; i < chains.size(); ++i) {
    Launch& launch = plan.launches[i];
    if (launch.transform || launch.exchange) {
      launch.memories.push_back(places.at(chains[i].front().arguments.front()));
    } else {
      launch.kernel = number_in(plan.kernels, launch_source(list, chains[i], plan, places, launch));
    }
  }
  for (std::size_t i = 0; i < plan.kernels.size(); ++i)
    plan.kernels[i] = replace_all(plan.kernels[i], kKernelName, kernel_name(i));
  return plan;
}

Batching batching_of(const PlanRequest& request, const DeviceTraits& device, const CompileOptions& options) {
  const SampleFormat& samples = request.samples;
  Batching batching{request.settings.batch_size, request.settings.share()};
  if (!samples.streamed) return batching;
  const std::size_t share_bytes =
      batching.share * samples.shape.elements() * (samples.bytes ? 1 : sizeof(double));
  const std::size_t window_bytes = std::min(options.window_bytes, device.max_allocation / 16);
  batching.window_batches =
      std::clamp<std::size_t>(window_bytes / share_bytes, 1, (samples.count - 1) / batching.size + 1);
  return batching;
}

Plan make_plan(const PlanRequest& request, const DeviceTraits& device, const Abilities& abilities,
               const CompileOptions& options) {
  const Graph graph = crop_unread(pool_before_activating(request.graph));
  const PlanRequest rewritten{graph, request.settings, request.samples, request.training};
  const Target target = choose_target(graph, request.settings, device, abilities, options);
  StepLowering lowering(rewritten, target, options);
  lowering.run();
  Plan plan = assemble_plan(lowering.builder(), lowering.parameters(), lowering.ports(), options);
  plan.batching = lowering.batching();
  return plan;
}

}  // namespace clcnn
