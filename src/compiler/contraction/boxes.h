#pragma once

// Hopper's copy engine fetches boxes of a tensor: kernels/tiled_boxes.cl.

#include <optional>

#include "compiler/contraction/product.h"

namespace clcnn {

// How a pass's rows are cut into boxes.
struct Boxes {
  int across = 1;
  int down = 1;
  int samples = 1;
  int shared_taps = 1;     // along a line of the window, which read one box with a halo
  int halo = 0;            // its further places on each line
  std::int64_t count = 0;  // of each phase
  double taps = 0;         // the mean number at which a box is not all padding
};

bool boxes_apply(const Target& target, const Product& product);

// What a tile asks of its boxes.
struct BoxWishes {
  int rows = 0;
  bool skips_padding = false;
  bool pools = false;  // they must be whole 2x2 windows
  bool shares_taps = false;
};

// The boxes that leave the least work, if there are any.
std::optional<Boxes> choose_boxes(const Geometry& geometry, int samples, const BoxWishes& wishes);

// A tensor of four axes and the box that is copied from it, in which the first runs fastest.
struct TensorMap {
  BufferId tensor = kNone;
  std::vector<int> extents;
  std::vector<int> pitches;
  std::vector<int> box;
  std::vector<int> steps{1, 1, 1, 1};
};

// The map of a tensor of rows, as the geometry reads it.
TensorMap row_map(BufferId tensor, int pitch, const Geometry& geometry, int samples, const Boxes& boxes,
                  int channels);

// Adds the task that writes the map, and returns its buffer.
BufferId add_tensor_map(Builder& builder, const TensorMap& map);

}  // namespace clcnn
