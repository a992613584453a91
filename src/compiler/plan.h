#pragma once

// A compiled step: OpenCL source, the memory that it needs and the launches that make one step.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/exchange.h"
#include "compiler/layout.h"
#include "compiler/target.h"
#include "data/samples.h"
#include "device/fourier.h"

namespace clcnn {

struct Memory {
  enum class Start { Undefined, Zeroes };

  std::size_t bytes = 0;
  Start start = Start::Undefined;
  std::vector<std::byte> contents;    // if not empty, what it starts as
  std::optional<std::size_t> offset;  // if it is a part of the plan's arena
};

struct Launch {
  static constexpr int kArena = -1;
  static constexpr std::size_t kCounterBytes = 128;  // each has a line of the cache to itself

  std::size_t kernel = 0;  // among the plan's
  std::string label;
  // Its arguments. One struct follows them: this Step, the one before, the launch's turn, from 1, and
  // `offsets`.
  std::vector<int> memories;
  std::vector<std::uint64_t> offsets;  // where its buffers start in them, in bytes
  std::size_t groups = 0;
  int group_size = 1;
  std::optional<int> counters;  // if it is a chain, the memory that counts each link's finished groups
  std::optional<FourierTransform> transform;  // of its one memory, in place of a kernel
  std::optional<Exchange> exchange;           // likewise
};

// The memory that the host reads or writes.
enum class Port { Parameters, RoundedParameters, Samples, Targets, Order, Tallies, Outputs };

struct ParameterSlot {
  std::int64_t offset = -1;  // in the weights; -1 if the plan does not use the parameter
  WeightLayout layout;
};

// Numbers that the optimizer carries from step to step.
struct StateSlot {
  std::string name;  // the same in every plan, and in checkpoints
  int memory = 0;
  ParameterSlot slot;
};

// A point at which the cost rule picked one of several candidates.
struct Decision {
  std::string name;
  std::vector<std::string> candidates;  // best first, by the rule
  std::size_t chosen = 0;
};

// How the samples come to the steps.
struct Batching {
  int size = 0;                    // of a whole batch
  int share = 0;                   // the most that one rank takes of it
  std::size_t window_batches = 0;  // if not 0, the device holds only so many shares at a time
};

struct Plan {
  Target target;
  std::string prelude;
  std::vector<std::string> kernels;  // their sources; layers that are alike share them
  std::vector<Memory> memories;
  // NVIDIA's driver takes a quarter of a microsecond for each buffer of a launch, so a GPU's kernels get one
  // that holds most of the memories.
  std::size_t arena_bytes = 0;
  std::vector<Launch> launches;
  bool updates_late = false;  // in the first launch of the next step
  Batching batching;
  std::map<Port, int> ports;
  std::vector<ParameterSlot> parameters;
  std::vector<StateSlot> state;
  std::vector<Decision> decisions;

  [[nodiscard]] std::string source() const;
};

std::string kernel_name(std::size_t kernel);

// The samples that a plan will read.
struct SampleFormat {
  Shape shape;
  std::size_t count = 0;
  bool bytes = true;               // or reals
  bool labels = true;              // or real-valued targets
  const Points* points = nullptr;  // where the samples are point lists, as they are in every sparse plan
  bool streamed = false;           // the device gets them a window at a time
};

struct PlanRequest {
  const Graph& graph;
  const StepSettings& settings;
  SampleFormat samples;
  bool training = false;  // else the plan writes the graph's outputs
};

Batching batching_of(const PlanRequest& request, const DeviceTraits& device, const CompileOptions& options);

Plan make_plan(const PlanRequest& request, const DeviceTraits& device, const Abilities& abilities,
               const CompileOptions& options);

}  // namespace clcnn
