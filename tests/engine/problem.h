#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "data/samples.h"
#include "network/graph.h"
#include "network/settings.h"

namespace clcnn {

// The standard's distributions differ between libraries, and a seed must name the same test everywhere.
class Dice {
 public:
  explicit Dice(std::uint32_t seed) : engine_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }
  // Single precision holds the result exactly.
  double real(double low, double high) {
    return static_cast<float>(low + (high - low) * static_cast<double>(engine_()) * 0x1p-32);
  }

 private:
  std::mt19937 engine_;
};

// A test case as it is written down.
struct Trial {
  std::string name;
  std::string config;    // with `input`; gives the layers, loss, optimizer, augmentation and batch size
  int last_batch = 1;    // the data is the full batches and this many samples
  int full_batches = 2;  // with none, a single step is taken, which is all that a simulator has time for
  std::vector<int> sample_sizes;  // if not the input's
  bool real_values = false;       // in place of bytes
  bool real_targets = false;      // in place of labels
  bool coarse =
      false;  // real values and first weights so coarse that no precision rounds their products' sums
  int delay = 0;
  bool also_fp32 = false;  // under every schedule, and not just the device's own
  bool also_bf16 = false;  // it has no kink or maximum at which rounding would change a gradient
};

// All that an engine is given.
struct Problem {
  std::string description;  // for failure messages
  Graph graph;
  StepSettings settings;
  Weights weights;
  Samples samples;
};

// Adds random weights and data to a trial.
Problem make_problem(const Trial& trial, Precision precision);

// Networks that together use every op and option at awkward sizes.
std::vector<Trial> written_trials();
Trial random_trial(std::uint32_t seed);

}  // namespace clcnn
