#pragma once

#include <cstddef>
#include <cstdint>

#include "compiler/options.h"
#include "device/traits.h"
#include "network/graph.h"
#include "network/settings.h"

namespace clcnn {

// The choices that hold for a whole plan.
struct Target {
  // A launch that tasks share has this many threads at once on each of a GPU's units.
  static constexpr int kSharedThreads = 512;

  DeviceTraits device;
  Abilities abilities;
  Precision precision = Precision::Fp32;
  CompileOptions::Schedule schedule = CompileOptions::Schedule::Auto;  // never Auto once chosen
  int width = 4;                                                       // numbers in a vec
  int lanes = 1;                                                       // samples in a block
  int blocks = 1;                                                      // blocks in a batch
  int group_size = 1;        // of kernels that spread their work over the whole device
  int fused_group_size = 1;  // of kernels that give a block to each group
  // A block goes through consecutive tasks in one kernel if a sample has at most this many elements.
  std::int64_t fused_elements = 0;
  // The compute units that a task can count on, and if it shares them, the group size of its launch.
  int units = 1;
  int shared_group_size = 0;

  [[nodiscard]] bool on_cpu() const {
    return schedule == CompileOptions::Schedule::BatchLanes ||
           schedule == CompileOptions::Schedule::ChannelLanes;
  }
  [[nodiscard]] bool fuses(const Shape& shape) const { return shape.elements() <= fused_elements; }
  // Whether the compiled program needs the patch that kernels/hopper.cl describes.
  [[nodiscard]] bool uses_hopper() const { return abilities.wgmma && precision == Precision::Bf16; }
  [[nodiscard]] int vec_channels() const { return width / lanes; }
  [[nodiscard]] int real_bytes() const { return precision == Precision::Fp64 ? 8 : 4; }
  [[nodiscard]] int vector_registers() const { return device.vector_width >= 16 ? 32 : 16; }
  [[nodiscard]] std::size_t local_memory() const;
  // How many such groups a GPU's unit holds at once; none if a thread's registers are too many.
  [[nodiscard]] int resident_groups(int threads, int registers, std::size_t local_bytes) const;
  // The blocks that one run of a task covers.
  [[nodiscard]] int blocks_in(bool fused) const { return fused ? 1 : blocks; }
};

Target choose_target(const Graph& graph, const StepSettings& settings, const DeviceTraits& device,
                     const Abilities& abilities, const CompileOptions& options);

}  // namespace clcnn
