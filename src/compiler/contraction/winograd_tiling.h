#pragma once

// What the two forms of Winograd's algorithm share.

#include <array>
#include <string>

#include "compiler/arithmetic.h"
#include "compiler/contraction/product.h"
#include "compiler/contraction/winograd_matrices.h"

namespace clcnn {

// How one axis is cut into tiles. A strided filter is the sum of `stride` shorter ones without a stride, each
// of which reads one phase of the input, so the phases count as further channels. A dilated one
// takes every so many positions into a tile, so tiles interleave.
struct Tiling {
  int input = 1;
  int output = 1;
  int size = 1;
  int stride = 1;
  int dilation = 1;
  int padding = 0;
  int step = 1;  // outputs of a tile

  [[nodiscard]] int taps() const { return ceil_div(size, stride); }
  [[nodiscard]] int points() const { return step + taps() - 1; }
  [[nodiscard]] int tiles() const { return dilation * ceil_div(output, step * dilation); }
};

using Tilings = std::array<Tiling, 2>;
constexpr std::array<const char*, 2> kAxisNames{"DOWN", "ACROSS"};

// Why the contraction has no tilings with up to so many points along each axis, or nothing.
std::string tiling_obstacle(const Target& target, const Product& product, const Contraction& contraction,
                            int most_points);
Tilings tilings_of(const Product& product, const Contraction& contraction, int most_points);
int points_of(const Tilings& tilings);
int phases_of(const Tilings& tilings);
// As an initialiser in OpenCL C.
std::string listed(const Matrix& matrix);

// A task of winograd.cl that transforms by one of the three matrices, or by its transpose.
Task transform_task(const Tilings& tilings, std::string label, Matrix WinogradMatrices::* which,
                    bool transpose);

// Whether the weights, at the points, are too many to stay in a CPU's cache from one layer to the next.
bool outgrows_cache(const Target& target, const WeightLayout& spread);

// Takes weights to points if it `spreads`, and else their gradient back. At the points they have the layout
// `spread`, of a contraction with a group for each.
void transform_weights(Builder& builder, const Tilings& tilings, const WeightLayout& layout,
                       const WeightLayout& spread, bool spreads, const Parts& from, BufferId to);

}  // namespace clcnn
