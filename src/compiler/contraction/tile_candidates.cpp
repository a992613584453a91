// The tiles that a product may take on a device.

#include <algorithm>

#include "compiler/arithmetic.h"
#include "compiler/contraction/tile.h"

namespace clcnn {
namespace {

// The copy engine is slow over lines of so few channels.
constexpr int kShortLine = 32;

// The speeds are as measured on an H100.
std::vector<MatrixTile> word_shapes(const MatrixProduct& product, MatrixUnit unit) {
  if (unit == MatrixUnit::Wgmma) {
    std::vector<MatrixTile> tiles{
        {128, 256, 64, 256, 256, 0.51, 4}, {128, 128, 64, 256, 128, 0.51, 3}, {128, 64, 64, 128, 64, 0.41, 3},
        {64, 128, 64, 128, 128, 0.47, 3},  {64, 64, 64, 128, 64, 0.34, 4},    {128, 32, 64, 128, 32, 0.3, 3},
        {128, 64, 32, 128, 64, 0.38, 3},   {128, 32, 32, 128, 32, 0.28, 3},   {64, 32, 64, 128, 32, 0.25, 4}};
    // It reads a first layer's large gradient only once.
    if (product.pass == Pass::WeightGradient && product.depth <= kShortLine)
      tiles.push_back({192, 64, 64, 384, 64, 0.5, 3});
    return tiles;
  }
  if (unit == MatrixUnit::Mma) {
    return {
        {128, 128, 32, 128, 64, 0.45, 3}, {128, 128, 32, 256, 32, 0.42, 4}, {128, 64, 32, 128, 32, 0.36, 3},
        {64, 64, 64, 128, 32, 0.3, 3},    {128, 32, 32, 128, 32, 0.25, 3},  {256, 32, 32, 128, 32, 0.27, 2},
        {64, 32, 64, 128, 16, 0.2, 3},    {32, 32, 64, 128, 16, 0.15, 4},   {128, 16, 32, 128, 16, 0.16, 3},
        {256, 16, 32, 128, 16, 0.17, 2},  {256, 16, 16, 128, 16, 0.15, 3},  {256, 32, 16, 128, 32, 0.23, 3},
        {64, 16, 128, 128, 16, 0.14, 2}};
  }
  const int stages = product.asynchronous() ? 3 : 2;
  if (product.target.width == 8) return {{128, 64, 32, 128, 8, 0.6, stages}};
  return {{128, 128, 16, 256, 8, 0.7, stages}, {128, 64, 16, 128, 8, 0.7, stages},
          {64, 128, 16, 128, 8, 0.7, stages},  {64, 64, 16, 128, 4, 0.6, stages},
          {128, 32, 16, 128, 4, 0.55, stages}, {64, 32, 32, 128, 4, 0.48, stages},
          {32, 64, 32, 128, 4, 0.48, stages},  {128, 16, 16, 128, 4, 0.4, stages}};
}

std::vector<MatrixTile> box_shapes(const MatrixProduct& product) {
  if (product.depth <= kShortLine) return {};
  std::vector<MatrixTile> tiles{
      {128, 256, 64, 256, 256, 0.86, 4}, {128, 128, 64, 256, 128, 0.72, 3}, {256, 128, 64, 512, 128, 0.78, 4},
      {192, 128, 64, 384, 128, 0.7, 4},  {64, 128, 64, 128, 128, 0.5, 3},   {128, 64, 64, 256, 64, 0.5, 3},
      {192, 64, 64, 384, 64, 0.5, 3},    {64, 64, 64, 128, 64, 0.36, 4},    {128, 32, 64, 256, 32, 0.25, 3}};
  const bool weights = product.pass == Pass::WeightGradient;
  std::erase_if(tiles, [&](const MatrixTile& tile) { return !weights && tile.m == 192; });
  return tiles;
}

// For boxes that the taps of a line share.
std::vector<MatrixTile> halo_shapes(const MatrixProduct& product) {
  if (product.pass == Pass::WeightGradient || product.depth <= kShortLine / 2) return {};
  if (product.depth <= kShortLine)
    return {{256, 32, 32, 256, 32, 0.3, 4},
            {256, 64, 32, 256, 64, 0.52, 4},
            {128, 32, 32, 128, 32, 0.27, 4},
            {128, 64, 32, 128, 64, 0.48, 4}};
  return {{128, 256, 64, 256, 256, 0.86, 4}, {256, 128, 64, 256, 128, 0.8, 4},
          {128, 128, 64, 256, 128, 0.76, 4}, {256, 64, 64, 256, 64, 0.62, 4},
          {128, 64, 64, 128, 64, 0.58, 4},   {256, 32, 64, 256, 32, 0.36, 4}};
}

// The shapes for which there are boxes, with the best of those.
std::vector<MatrixTile> boxed(const MatrixProduct& product, std::vector<MatrixTile> tiles, bool pools,
                              bool shares_taps) {
  const bool weights = product.pass == Pass::WeightGradient;
  for (MatrixTile& tile : tiles) {
    tile.pools = pools;
    tile.boxes = choose_boxes(product.geometry, product.target.blocks,
                              {weights ? tile.k : tile.m, !weights, pools, shares_taps});
  }
  std::erase_if(tiles, [](const MatrixTile& tile) { return !tile.boxes; });
  return tiles;
}

// A launch takes the local memory of its greediest task, and a shared one must leave room for all its
// threads.
std::size_t shared_room(const Target& target) {
  const int groups = target.shared_group_size == 0 ? 1 : Target::kSharedThreads / target.shared_group_size;
  return std::max<std::size_t>(target.local_memory() / groups, 50 << 10) - 2048;
}

// Shrinks the tile's stages into the device's local memory; false if it cannot run there.
bool fit(const MatrixProduct& product, MatrixTile& tile) {
  const Target& target = product.target;
  const bool fma = tile.unit == MatrixUnit::Fma;
  const auto too_large = [&] { return tile.operand_bytes(product) + 128 > target.local_memory(); };
  while (too_large() && tile.stages > 2) --tile.stages;
  while (too_large() && fma && tile.k > target.width) tile.k /= 2;
  const bool spills = tile.sums_per_thread() * target.real_bytes() > (fma ? 256 : 512);
  const bool splits_windows = tile.pools && tile.boxes && tile.pass_rows(product) < tile.m;
  return !too_large() && !spills && !splits_windows && tile.threads <= target.device.max_group_size;
}

// Where there are too few groups for several to share a unit, only more stages hide the memory's latency.
void deepen(const MatrixProduct& product, MatrixTile& tile) {
  constexpr int kMostStages = 6;
  const auto sharing = static_cast<std::size_t>(ceil_div(tile.groups(product), product.target.units));
  if (!product.asynchronous() || tile.unit == MatrixUnit::Fma || sharing > 4) return;
  const std::size_t room =
      std::min(product.target.local_memory() / sharing - 2048, shared_room(product.target));
  const double steps = tile.steps(product);
  for (MatrixTile deeper = tile; tile.stages < kMostStages && 2 * tile.stages < steps; tile = deeper) {
    ++deeper.stages;
    if (deeper.operand_bytes(product) > room) break;
  }
}

// The best split, and the best that is quite unlike it, so that tuning tries many shapes.
void add_splits(const MatrixProduct& product, MatrixTile tile, std::vector<MatrixTile>& tiles) {
  const bool weights = product.pass == Pass::WeightGradient;
  const std::int64_t steps = tile.dealt_steps(product);
  std::vector<MatrixTile> splits;
  const int most_parts = tile.pools ? 1 : weights ? 1024 : 32;
  for (tile.parts = 1; tile.parts <= std::min<std::int64_t>(steps, most_parts); ++tile.parts) {
    const bool even = tile.boxes && !weights ? steps % tile.parts == 0
                                             : ceil_div(steps, ceil_div(steps, tile.parts)) == tile.parts;
    if (!even) continue;
    MatrixTile& split = splits.emplace_back(tile);
    deepen(product, split);
    split.cost = tile_cost(product, split);
  }
  std::ranges::stable_sort(splits, {}, &MatrixTile::cost);
  const int best = splits.front().parts;
  tiles.push_back(splits.front());
  const auto distinct = std::ranges::find_if(splits, [&](const MatrixTile& other) {
    return std::max(other.parts, best) * 2 >= std::min(other.parts, best) * 3;
  });
  if (distinct != splits.end()) tiles.push_back(*distinct);
}

}  // namespace

std::vector<MatrixTile> tile_candidates(const MatrixProduct& product) {
  std::vector<MatrixTile> tiles;
  const auto add = [&](MatrixUnit unit, const std::vector<MatrixTile>& shapes) {
    for (MatrixTile tile : shapes) {
      tile.unit = unit;
      if (fit(product, tile)) add_splits(product, tile, tiles);
    }
  };
  const Abilities& abilities = product.target.abilities;
  const bool matrix_units = product.target.precision == Precision::Bf16 && abilities.ptx;
  const MatrixUnit plain = matrix_units ? MatrixUnit::Mma : MatrixUnit::Fma;
  for (const bool pools : {false, true}) {
    if (pools && !product.is_pooled) break;
    const auto words = [&](MatrixUnit unit) {
      std::vector<MatrixTile> shapes = word_shapes(product, unit);
      for (MatrixTile& tile : shapes) tile.pools = pools;
      add(unit, shapes);
    };
    if (product.has_boxes) {
      add(MatrixUnit::Wgmma, boxed(product, box_shapes(product), pools, false));
      add(MatrixUnit::Wgmma, boxed(product, halo_shapes(product), pools, true));
    }
    if (matrix_units && abilities.wgmma) words(MatrixUnit::Wgmma);
    words(plain);
  }
  const auto is_odd = [&](const MatrixTile& tile) {
    return tile.threads != product.target.shared_group_size ||
           tile.operand_bytes(product) > shared_room(product.target);
  };
  if (!std::ranges::all_of(tiles, is_odd)) std::erase_if(tiles, is_odd);
  return tiles;
}

int shared_group_size(const Target& target, const Product& product) {
  const bool wide = product.tiled && boxes_apply(target, product) && product.depth > kShortLine;
  return wide ? 2 * target.group_size : target.group_size;
}

}  // namespace clcnn
