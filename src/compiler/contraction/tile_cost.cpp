// The cost rule of tiled products.

#include <algorithm>
#include <cmath>

#include "compiler/arithmetic.h"
#include "compiler/contraction/tile.h"

namespace clcnn {
namespace {

// The cycles in which a warp gets through a step's instructions, if no other holds it up.
double loop_latency(const MatrixProduct& product, const MatrixTile& tile) {
  if (tile.boxes) return 520;
  // Only a weight gradient works out where each row lies at every step.
  const bool finds_rows = tile.unit != MatrixUnit::Fma && product.pass == Pass::WeightGradient;
  return finds_rows ? 200 + 70 * ceil_div(tile.stage_words(product), tile.threads) : 0;
}

}  // namespace

double tile_cost(const MatrixProduct& product, const MatrixTile& tile) {
  constexpr double kBytesPerCycle = 44;
  // Of all units together, where each fetches other boxes.
  constexpr double kSharedBytesPerCycle = 4600;
  constexpr double kLatency = 900;
  const Target& target = product.target;
  const double units = target.units;
  const double peak = tile.unit == MatrixUnit::Fma ? 128 : 2048;
  const double a_rows = tile.boxes ? 1.0 * tile.a_rows() / tile.boxes->shared_taps : tile.m;
  const double step_bytes = (a_rows + tile.n) * tile.k * product.element_bytes;
  const double bytes_per_cycle =
      tile.boxes && product.pass != Pass::WeightGradient
          ? std::min(kBytesPerCycle,
                     kSharedBytesPerCycle / std::min(units, static_cast<double>(tile.groups(product))))
          : kBytesPerCycle;
  const double step =
      std::max(1.0 * tile.m * tile.n * tile.k / peak / tile.speed, step_bytes / bytes_per_cycle);
  const double steps = tile.steps(product);
  const double finishing = 400 + tile.m * static_cast<double>(std::min<std::int64_t>(tile.n, product.n)) / 6;
  const double resident = std::max(
      1, target.resident_groups(tile.threads, tile.sums_per_thread() + 64, tile.operand_bytes(product)));
  const double turns = std::ceil(static_cast<double>(tile.groups(product)) / units);
  const double busy = turns * (steps * step + finishing * (resident > 1 ? 0.5 : 1));
  const double waiting =
      std::ceil(turns / resident) *
      (2 * kLatency + finishing +
       steps * std::max({1.1 * step, kLatency / (tile.stages - 1), loop_latency(product, tile)}));
  const double parts_bytes = 4.0 * static_cast<double>(product.m * product.n) * product.repeats * tile.parts;
  const bool extra_launch = tile.parts > 1 && product.pass != Pass::WeightGradient && !product.is_pooled;
  const double pooling =
      product.is_pooled && !tile.pools
          ? 2500 + static_cast<double>(product.m * product.n) * product.element_bytes / units / 8
          : 0;
  // The copy engine first fetches its maps.
  return std::max(busy + kLatency, waiting) + pooling + (tile.boxes ? 2500 : 0) +
         (tile.parts > 1 ? parts_bytes / units / 12 + 20.0 * tile.parts : 0) + (extra_launch ? 2500 : 0);
}

}  // namespace clcnn
