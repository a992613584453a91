#include "compiler/target.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "compiler/arithmetic.h"

namespace clcnn {
namespace {

using Schedule = CompileOptions::Schedule;

// Beyond these, a GPU does better to share each tile of weights among many samples.
constexpr double kMostFusedProducts = 3e6;
constexpr double kMostUnroundedProducts = 3e6;  // for each compute unit, where bf16 is allowed
constexpr int kMostUnroundedSamples = 4;        // likewise
constexpr int kFewestFusedSamples = 16;
// The ends of large networks are still worth fusing where they are this small.
constexpr std::int64_t kSmallTensor = 1024;
// Channels in the lanes reach about this share of the speed of samples in the lanes.
constexpr double kChannelLanesSpeed = 0.75;

// The multiplications in one sample's forward pass, with the filters padded to `multiple`.
double products(const Graph& graph, int multiple) {
  double total = 1;
  for (const Op& op : graph.ops) {
    const auto* contraction = std::get_if<Contraction>(&op.kind);
    if (contraction == nullptr) continue;
    const auto weights = static_cast<double>(graph.parameters[contraction->weight].elements());
    total += weights * static_cast<double>(op.shape.positions()) * round_up(op.shape.channels, multiple) /
             op.shape.channels;
  }
  return total;
}

double filled_share(int count, int multiple) {
  return static_cast<double>(count) / round_up(count, multiple);
}

Schedule fastest_schedule(const Graph& graph, const StepSettings& settings, const DeviceTraits& device,
                          int cpu_width) {
  const int batch = settings.share();
  if (device.is_cpu) {
    const double channel_speed = kChannelLanesSpeed * products(graph, 1) / products(graph, cpu_width);
    return filled_share(batch, cpu_width) >= channel_speed ? Schedule::BatchLanes : Schedule::ChannelLanes;
  }
  const double work = products(graph, 1);
  const bool repays_matrix_units = settings.precision == Precision::Bf16 &&
                                   (work * batch > kMostUnroundedProducts * device.compute_units ||
                                    batch > kMostUnroundedSamples * device.compute_units);
  const bool small = work <= kMostFusedProducts && batch >= kFewestFusedSamples && !repays_matrix_units;
  return small ? Schedule::Fused : Schedule::Tiled;
}

}  // namespace

std::size_t Target::local_memory() const {
  return std::max(device.local_memory, abilities.local_memory);
}

int Target::resident_groups(int threads, int registers, std::size_t local_bytes) const {
  constexpr int kUnitRegisters = 65536;
  constexpr int kFewestRegisters = 32;
  // A unit has more local memory than one group may take, and each group costs it a little more than it asks.
  const std::size_t unit_bytes = std::max<std::size_t>(local_memory(), 96 << 10) + 4096;
  return std::min(kUnitRegisters / threads / std::max(registers, kFewestRegisters),
                  static_cast<int>(unit_bytes / (local_bytes + 1024)));
}

Target choose_target(const Graph& graph, const StepSettings& settings, const DeviceTraits& device,
                     const Abilities& abilities, const CompileOptions& options) {
  Target target{.device = device,
                .abilities = abilities,
                .precision = settings.precision,
                .units = device.compute_units};
  const int cpu_width = std::clamp(device.vector_width, 4, 16) * 4 / target.real_bytes();
  const bool automatic = options.schedule == Schedule::Auto;
  target.schedule = automatic ? fastest_schedule(graph, settings, device, cpu_width) : options.schedule;
  // Samples with regions or sites of their own cannot share a vec.
  if (target.schedule == Schedule::BatchLanes && (graph.draws_regions() || settings.sparse))
    target.schedule = Schedule::ChannelLanes;
  // A network that is small enough to fuse gains nothing from rounding, and keeps its precision.
  if (target.schedule != Schedule::Tiled && target.precision == Precision::Bf16) {
    target.precision = Precision::Fp32;
  }

  constexpr std::int64_t kEverything = std::numeric_limits<std::int64_t>::max();
  if (target.on_cpu()) {
    target.width = cpu_width;
    target.lanes = target.schedule == Schedule::BatchLanes ? cpu_width : 1;
    target.blocks = ceil_div(settings.share(), target.lanes);
    target.fused_elements = filled_share(target.blocks, device.compute_units) >= 0.85 ? kEverything : 0;
    return target;
  }
  const int largest_group = static_cast<int>(std::bit_floor(static_cast<unsigned>(device.max_group_size)));
  target.width = target.precision == Precision::Bf16 ? 8 : 4;
  target.blocks = settings.share();
  target.group_size = std::min(128, largest_group);
  if (target.schedule == Schedule::Fused) {
    target.fused_group_size = std::min(target.precision == Precision::Fp64 ? 256 : 512, largest_group);
    target.fused_elements = kEverything;
  } else {
    target.fused_group_size = target.group_size;
    target.fused_elements = automatic && settings.share() >= kFewestFusedSamples ? kSmallTensor : 0;
  }
  return target;
}

}  // namespace clcnn
