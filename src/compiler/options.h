#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>

namespace clcnn {

// Overrides of the compiler's own choices, for tests and debugging.
struct CompileOptions {
  // Every schedule gives right results on every device; Auto picks the fastest.
  enum class Schedule {
    Auto,
    BatchLanes,    // CPUs: vectors run across samples
    ChannelLanes,  // CPUs: vectors run across channels
    Fused,         // GPUs: a work-group takes a sample through many layers
    Tiled,         // GPUs: every contraction is a tiled matrix product
  } schedule = Schedule::Auto;
  bool portable = false;            // no vendor paths
  bool wgmma = true;                // false keeps Hopper to the paths of other NVIDIA GPUs
  bool separate = false;            // a launch per task and a buffer per tensor, for profilers and checkers
  bool arena = true;                // false keeps a GPU's memories in buffers of their own, for checkers
  bool always_gather = false;       // the weight gradients of even a small network: see deferred.cpp
  bool always_absorb = false;       // maps into tiles, on any device: see tile_run.cl
  bool poison = false;              // fills every temporary buffer with NaN before use
  std::filesystem::path dump_path;  // if set, the generated source is written into this folder
  std::size_t window_bytes = 8 << 20;  // of streamed samples, on the device at a time
  // By a decision's name, the candidate to take in place of the cost rule's first.
  std::map<std::string, int> choices;
  int other_choices = 0;  // the candidate for the decisions that `choices` does not name
  std::string preferred;  // candidates whose description has this text rank before all others
};

}  // namespace clcnn
