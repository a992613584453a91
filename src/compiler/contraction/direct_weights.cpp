// The weight gradient in register tiles: kernels/direct_weights.cl.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/arithmetic.h"
#include "compiler/contraction/candidates.h"
#include "compiler/contraction/item_cost.h"
#include "compiler/contraction/product.h"
#include "compiler/parameters.h"

namespace clcnn {
namespace {

constexpr int kCacheLineBytes = 64;

struct WeightsProblem {
  const Target& target;
  const Product& product;
  bool fused;
  std::int64_t rows;

  [[nodiscard]] std::int64_t lines() const { return rows / product.geometry.line(); }
  // Whether WIDTH neighbouring filters read the same channels.
  [[nodiscard]] bool shared() const {
    return product.groups == 1 || product.group_filters() % target.width == 0;
  }
};

struct WeightsTile {
  bool dot = false;
  int taps = 1;
  int depth = 1;
  int columns = 1;
  int parts = 1;
  double cost = 0;

  [[nodiscard]] std::string describe() const {
    return fmt::format("{}{}x{}x{} in {} parts", dot ? "dot " : "", taps, depth, columns, parts);
  }
};

int tile_width(const WeightsProblem& problem, const WeightsTile& tile) {
  return tile.columns * (tile.dot ? 1 : problem.target.width);
}

int column_limit(const WeightsProblem& problem, const WeightsTile& tile) {
  const WeightLayout& layout = problem.product.layout;
  if (tile.dot) return layout.filters;
  return problem.target.lanes > 1 ? round_up(layout.filters, tile_width(problem, tile))
                                  : layout.padded_filters;
}

bool reads_wide(const WeightsProblem& problem, const WeightsTile& tile) {
  const int width = problem.target.width;
  return !problem.target.on_cpu() && problem.shared() && tile.depth % width == 0 &&
         problem.product.layout.padded_channels % width == 0;
}

int depth_limit(const WeightsProblem& problem, const WeightsTile& tile) {
  return reads_wide(problem, tile) ? problem.product.layout.padded_channels : problem.product.depth;
}

bool fits(const WeightsProblem& problem, const WeightsTile& tile) {
  const Target& target = problem.target;
  const Product& product = problem.product;
  const int width = tile_width(problem, tile);
  if (width > (tile.dot ? product.layout.filters : product.layout.padded_filters) ||
      tile.depth > depth_limit(problem, tile))
    return false;
  if (tile.dot || problem.shared()) {
    if (product.groups > 1 && !product.depthwise() && product.group_filters() % width != 0) return false;
  } else if (target.lanes > 1 || tile.columns > 1) {
    return false;
  }
  const int sums = tile.taps * tile.depth * tile.columns;
  // Nearer to the number of registers, the compiler starts to spill.
  if (target.on_cpu())
    return sums * 4 <= target.vector_registers() * 3 && sums + tile.columns < target.vector_registers();
  return sums * target.width * target.real_bytes() <= 320;
}

std::int64_t item_count(const WeightsProblem& problem, const WeightsTile& tile) {
  return std::int64_t{ceil_div(column_limit(problem, tile), tile_width(problem, tile))} *
         ceil_div(problem.product.depth, tile.depth) * (problem.product.geometry.taps() / tile.taps) *
         tile.parts;
}

// The rows that a GPU thread has in flight.
int rows_unrolled(const WeightsProblem& problem, const WeightsTile& tile) {
  const int sums = tile.taps * tile.depth * tile.columns;
  return problem.target.on_cpu() ? 1 : std::clamp(128 / sums, 1, 64 / problem.target.width);
}

// Every item of a part walks all its rows, which slows down as they outgrow a CPU's second cache. The dot
// form walks in strides, and does less with what it reads.
double cache_slowdown(const WeightsProblem& problem, const WeightsTile& tile, double rows) {
  const Target& target = problem.target;
  const Product& product = problem.product;
  if (!target.on_cpu()) return 1;
  const double row_numbers =
      1.0 * product.input.elements() / product.output.positions() + product.output.channels;
  const double caches =
      rows * row_numbers * target.lanes * target.real_bytes() / static_cast<double>(target.local_memory());
  return 1 + (tile.dot ? 0.4 : 0.1) * std::log2(std::max(1.0, caches));
}

double cost_of(const WeightsProblem& problem, const WeightsTile& tile) {
  const Target& target = problem.target;
  const Geometry& geometry = problem.product.geometry;
  const auto lines = static_cast<double>(ceil_div(problem.lines(), tile.parts));
  const double rows = lines * geometry.line();
  const int reads = tile.taps * tile.depth;
  ItemWork work{.items = static_cast<double>(item_count(problem, tile)),
                .steps = rows * (tile.dot ? 1 : target.lanes),
                .products = static_cast<double>(reads * tile.columns),
                .vec_loads = static_cast<double>(tile.columns),
                .waits = problem.fused ? 0 : 1 + rows / rows_unrolled(problem, tile)};
  work.overhead = 40 + 20 * lines + rows * (geometry.line_is_padded() ? 4 + tile.taps : 1) +
                  work.products * (tile.dot ? 24 : 4);
  if (tile.dot) {
    const bool depthwise = problem.product.depthwise();
    // Depthwise tiles do so little with what they read that whole lines of the cache count.
    const int line_vecs = ceil_div(kCacheLineBytes, target.width * target.real_bytes());
    work.vec_loads = depthwise ? 2 * round_up(tile.columns, line_vecs) : tile.columns + tile.depth;
    // All but one tap find their vecs in the first cache.
    work.scalar_loads = (tile.taps - 1) * (depthwise ? tile.columns : tile.depth);
  } else if (target.on_cpu()) {
    // A dense layer's rows lie far apart, so each channel's samples come from the second cache too.
    const bool far_apart = target.lanes > 1 && geometry.grid_positions() == 1;
    (problem.shared() ? work.scalar_loads : work.vec_loads) += reads * (far_apart ? 1.6 : 1);
  } else {
    // Unrolled rows share what their taps read, and neighbours read whole lines only of single vecs.
    const double fresh =
        tile.depth * (1 + (tile.taps - 1.0) / std::min(geometry.line(), rows_unrolled(problem, tile)));
    work.vec_loads *= tile.columns == 1 ? 1 : 1.6;
    (problem.shared() ? work.scalar_loads : work.vec_loads) += fresh * (reads_wide(problem, tile) ? 0.5 : 1);
  }
  const double cycles = estimated_cycles(target, problem.fused, work) * cache_slowdown(problem, tile, rows);
  const double gradient_vecs = static_cast<double>(problem.product.layout.size()) / target.width;
  double extra = estimated_cycles(target, problem.fused,
                                  {.items = gradient_vecs, .steps = 2.0 * (tile.parts - 1), .vec_loads = 2});
  if (target.lanes > 1 && !tile.dot) {
    const double squares = static_cast<double>(problem.rows) * column_limit(problem, tile) / target.width;
    extra += estimated_cycles(target, problem.fused, {.items = squares, .steps = 1.5 * target.width});
  }
  // The update would need them folded first, in a launch of its own.
  if (!problem.fused && !target.on_cpu() && tile.parts > kMostUpdateParts) extra += 4000;
  return cycles + extra;
}

// The ways to split the lines. A fused task's parts wait in local memory.
std::vector<int> part_counts(const WeightsProblem& problem) {
  const Target& target = problem.target;
  std::int64_t most = target.on_cpu() ? target.device.compute_units * 4 : 4096;
  if (problem.fused) {
    const auto room = static_cast<std::int64_t>(target.local_memory()) / 2 / target.real_bytes();
    most = target.on_cpu() && target.lanes == 1 ? 1 : room / problem.product.layout.size();
  }
  std::vector<int> counts{1};
  for (std::int64_t power = 1; power < problem.lines(); power *= 2) {
    for (const std::int64_t wanted : {2 * power, 3 * power}) {
      const std::int64_t parts = ceil_div(problem.lines(), ceil_div(problem.lines(), wanted));
      if (parts <= most && parts > counts.back()) counts.push_back(static_cast<int>(parts));
    }
  }
  return counts;
}

std::vector<WeightsTile> candidates(const WeightsProblem& problem) {
  const std::vector<int> splits = part_counts(problem);
  std::vector<WeightsTile> tiles;
  for (int dot = 0; dot <= (problem.target.lanes > 1 ? 1 : 0); ++dot) {
    for (const int taps : divisors(problem.product.geometry.line_reach(), 16)) {
      for (int depth = 1; depth <= 16; ++depth) {
        for (int columns = 1; columns <= 8; ++columns) {
          if (!fits(problem, {dot == 1, taps, depth, columns})) continue;
          for (const int parts : splits) {
            WeightsTile& tile = tiles.emplace_back(WeightsTile{dot == 1, taps, depth, columns, parts});
            tile.cost = cost_of(problem, tile);
          }
        }
      }
    }
  }
  return tiles;
}

// The gradient with its filters in the lanes.
BufferId transpose_lanes(Builder& builder, const WeightsProblem& problem, const WeightsTile& tile,
                         ValueId gradient) {
  const Shape& shape = problem.product.output;
  const int columns = column_limit(problem, tile);
  const BufferId transposed = builder.tensor_buffer(shape, columns, Format::Real);
  const bool fused = problem.product.fused;
  Task task{.label = "transpose",
            .fused = fused,
            .count = builder.rows(shape, fused) * columns / problem.target.width};
  task.instance.files = {"transpose_lanes.cl"};
  task.instance.loaded = gradient;
  task.instance.writes("Y", transposed)
      .define("CHANNELS", shape.channels)
      .define("POSITIONS", shape.positions())
      .define("TILE_WIDTH", tile_width(problem, tile))
      .define("TILES", columns / tile_width(problem, tile));
  builder.add(std::move(task));
  return transposed;
}

}  // namespace

Parts direct_weight_gradient(Builder& builder, const Product& product, BufferId x, ValueId gradient,
                             const PartsSink& sink) {
  const Target& target = builder.target();
  const bool fused = fuses_weight_gradient(target, product);
  const WeightsProblem problem{target, product, fused, builder.rows(product.output, fused)};
  const WeightsTile tile = pick(builder, "weights", candidates(problem));
  const BufferId dy = target.lanes > 1 && !tile.dot ? transpose_lanes(builder, problem, tile, gradient)
                                                    : builder.stored(gradient);
  const bool folds = fused && tile.parts > 1;
  const int unroll = rows_unrolled(problem, tile);
  const int line = product.geometry.line();

  Task task{.instance = product_instance(product, Pass::WeightGradient),
            .fused = fused,
            .count = item_count(problem, tile),
            .registers = tile.taps * tile.depth * tile.columns * target.width + 56,
            .heavy = is_heavy(target, product)};
  task.instance.files.emplace_back("direct_weights.cl");
  task.instance.reads("X", x)
      .reads("DY", dy)
      .define("DOT", tile.dot)
      .define("SHARED", problem.shared())
      .define("DEPTHWISE", product.depthwise())
      .define("WIDE_READS", reads_wide(problem, tile))
      .define("ROWS", problem.rows)
      .define("POSITIONS", product.output.positions())
      .define("COLUMN_LIMIT", column_limit(problem, tile))
      .define("GROUP_COLUMNS", product.group_filters())
      .define("DEPTH", product.depth)
      .define("DEPTH_LIMIT", depth_limit(problem, tile))
      .define("X_PITCH", product.x_pitch)
      .define("DY_PITCH", builder.pitch(product.output.channels))
      .define("TILE_TAPS", tile.taps)
      .define("TILE_DEPTH", tile.depth)
      .define("TILE_COLUMNS", tile.columns)
      .define("PARTS", tile.parts)
      .define("ROW_UNROLL", ceil_div(line, ceil_div(line, unroll)))
      .define("LINE_UNROLL", std::max(1, unroll / line));
  const Parts parts = add_weight_gradient(builder, product, std::move(task), tile.parts, !tile.dot,
                                          folds ? builder.temporary_parts(product.layout.size()) : sink);
  return folds ? fold_parts(builder, parts, product.layout.size(), 1, true, sink) : parts;
}

}  // namespace clcnn
