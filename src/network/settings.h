#pragma once

// What a compiled step needs to know besides the graph.

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "network/optimizer.h"

namespace clcnn {

enum class Precision { Fp32, Fp64, Bf16 };

// How stored samples become the network's input. A sample of other sizes than the input is centred in
// it, with the smaller margin first, on the background.
struct Preprocessing {
  std::vector<double> scale;   // per channel: input = stored * scale + offset; empty means 1
  std::vector<double> offset;  // empty means 0
  double background = 0;       // the stored value that surrounds a sample
  int delay = 0;               // element k is read from k - delay, the first ones from the background
  bool operator==(const Preprocessing&) const = default;
};

// Drawn per sample and step, in training only.
struct Augmentation {
  bool flip = false;       // mirrors the last axis half the time
  int shift = 0;           // moves each axis by up to this many positions either way, over the background
  bool alternate = false;  // with `flip`: a sample's flip is drawn once, and inverted every epoch
  bool reflect = false;    // beyond the input's edge lies its mirror image, in place of the background
  int cutout = 0;          // the side of a box whose inputs become zero
  // On the last two axes, about the centre, each drawn uniformly from either side of zero.
  struct Warp {
    double stretch = 0;  // of each axis
    double shear = 0;    // a sample gets one of the two shears or the rotation
    double rotate = 0;   // in radians
    bool operator==(const Warp&) const = default;
  } affine;
  // The deviations of normal numbers that are added to each channel's stored values.
  struct Tint {
    double offset = 0;
    double ramp = 0;  // per position from the centre, on each axis
    bool operator==(const Tint&) const = default;
  } color;

  bool operator==(const Augmentation&) const = default;
};

// One way in which inference shows a sample to the network.
struct View {
  bool mirror = false;  // on the last axis
  int shift = 0;        // on every axis, with a reflected border
  double weight = 1;
};

enum class Views { Single, Mirror, MirrorShift };

inline std::vector<View> views_of(Views views) {
  if (views == Views::Single) return {{}};
  if (views == Views::Mirror) return {{false, 0, 0.5}, {true, 0, 0.5}};
  return {{false, 0, 0.25},  {true, 0, 0.25},   {false, -1, 0.125},
          {true, -1, 0.125}, {false, 1, 0.125}, {true, 1, 0.125}};
}

// A factor on each training sample's loss, by its class. A compiled step takes only a value per output.
struct ClassWeights {
  bool balanced = false;           // so that every class of the training set weighs the same
  std::vector<std::string> names;  // if not empty, the classes of the values; the others have 1
  std::vector<double> values;
};

struct Loss {
  // Cross-entropy takes the output as logits; where the last op is a softmax, it takes that op's input.
  enum class Kind { CrossEntropy, SquaredError } kind = Kind::CrossEntropy;
  double label_smoothing = 0;
  ClassWeights class_weights;
};

// The batch size "all".
constexpr int kWholeSet = std::numeric_limits<int>::max();

struct StepSettings {
  Precision precision = Precision::Fp32;
  bool fp32_will_do = false;  // on a device without fp64
  int batch_size = 128;
  Preprocessing preprocessing;
  bool sparse = false;  // computes only the sites that differ from the background
  // Training only:
  Augmentation augmentation;
  Loss loss;
  Optimizer optimizer;
  std::map<Role, Optimizer> role_optimizers;  // in place of `optimizer`
  double clip_norm = 0;                       // if not 0, the largest norm of all gradients together
  std::int64_t steps = 1;                     // of the whole run, which Parameter::until is a fraction of
  int ranks = 1;                              // processes that share each batch
  // Inference only, as train/passes.h describes:
  Views views = Views::Single;
  int repeats = 1;

  // The most samples of a batch that one rank takes.
  [[nodiscard]] int share() const { return (batch_size - 1) / ranks + 1; }
};

}  // namespace clcnn
