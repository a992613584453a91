// The forward pass and the input gradient in register tiles: kernels/direct.cl.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/arithmetic.h"
#include "compiler/contraction/candidates.h"
#include "compiler/contraction/item_cost.h"
#include "compiler/contraction/product.h"

namespace clcnn {
namespace {

// A CPU keeps this many addresses of weights in registers.
constexpr int kMostAddresses = 6;
constexpr int kMostStreamedTaps = 9;
constexpr int kMostStreamedColumns = 8;

// One pass, in the template's terms.
struct Problem {
  const Target& target;
  const Product& product;
  bool swapped;
  Geometry geometry;
  std::int64_t rows;
  int columns;
  int group_columns;
  int depth;
  int x_pitch;
  int column_limit = 0;
  int depth_step = 1;
  bool shared = false;
  bool wide_reads = false;

  [[nodiscard]] bool blocked() const { return product.layout.filter_block < product.layout.padded_filters; }
  [[nodiscard]] int outer_taps() const { return geometry.reached_taps() / geometry.line_reach(); }
};

struct Tile {
  int rows = 1;
  int columns = 1;  // vecs
  int tap_parts = 1;
  int depth_parts = 1;
  bool slides = false;
  double cost = 0;

  [[nodiscard]] int parts() const { return tap_parts * depth_parts; }
  [[nodiscard]] std::string describe() const {
    return fmt::format("{}{}x{} in {}x{} parts", slides ? "sliding " : "", rows, columns, tap_parts,
                       depth_parts);
  }
};

struct Unrolling {
  int depth = 1;
  int inner = 1;
  int outer = 1;
};

// The product's weights may be `turned` already for the input gradient.
Problem describe(const Builder& builder, const Product& product, Pass pass, bool turned) {
  const Target& target = builder.target();
  const bool backward = pass == Pass::InputGradient;
  const bool swapped = backward && !turned;
  const Geometry geometry = backward ? product.geometry.transposed() : product.geometry;
  Problem problem{.target = target,
                  .product = product,
                  .swapped = swapped,
                  .geometry = geometry,
                  .rows = std::int64_t{geometry.grid_positions()} * target.blocks_in(product.fused),
                  .columns = backward ? product.depth * product.groups : product.output.channels,
                  .group_columns = backward ? product.depth : product.group_filters(),
                  .depth = backward ? product.group_filters() : product.depth,
                  .x_pitch = backward ? builder.pitch(product.output.channels) : product.x_pitch};
  const int vec_channels = target.vec_channels();
  const bool aligned_depth = product.groups == 1 || problem.depth % vec_channels == 0;
  problem.shared =
      !product.depthwise() &&
      (product.groups == 1 || (problem.group_columns % vec_channels == 0 && (aligned_depth || !swapped)));
  problem.column_limit =
      !swapped && problem.blocked() ? product.layout.padded_filters : builder.pitch(problem.columns);
  if (!problem.shared) return problem;
  problem.wide_reads = !target.on_cpu() && aligned_depth && problem.x_pitch % target.width == 0;
  if (target.lanes == 1) {
    problem.depth_step = swapped || problem.wide_reads ? target.width : 1;
  } else if (!swapped || !problem.blocked()) {
    problem.depth_step = problem.depth;
  } else if (product.groups == 1 || problem.depth % product.layout.filter_block == 0) {
    problem.depth_step = product.layout.filter_block;
  }
  return problem;
}

// What a sliding tile reads of a line.
int span(const Problem& problem, const Tile& tile) {
  const Geometry::Side line = problem.geometry.side(0);
  return (tile.rows - 1) * line.step + (problem.geometry.line_reach() - 1) * line.dilation + 1;
}

bool can_slide(const Problem& problem, const Tile& tile) {
  const Geometry& geometry = problem.geometry;
  const bool depthwise = problem.product.depthwise();
  if (geometry.phases() > 1 || geometry.line_reach() == 1 || geometry.line_reach() > 11 || tile.rows == 1 ||
      tile.rows > geometry.line())
    return false;
  if (depthwise ? tile.columns > 1 : !problem.shared) return false;
  const Target& target = problem.target;
  if (target.on_cpu()) {
    // It holds the sums, a line of weights and one vec of the input. The whole span is unrolled, which is
    // pointless, and slow to compile, where the taps lie too far apart to share anything.
    return depthwise && tile.rows + geometry.line_reach() < target.vector_registers() &&
           span(problem, tile) < tile.rows * geometry.line_reach();
  }
  // Wide reads hold a vec of each, and the weights of a step stay in registers too.
  const bool wide = depthwise || problem.wide_reads;
  if (problem.swapped && !wide) return false;
  const double vecs = tile.rows * tile.columns +
                      std::min(span(problem, tile), geometry.side(0).from) * (wide ? 1 : 0.25) +
                      problem.depth_step;
  return vecs * target.width * target.real_bytes() <= 400;
}

// With samples in the lanes a row is long, so those of a tile compete for a few sets of the first cache. A
// small depthwise filter reuses too little of them to make up for that, and streams along a single row.
bool breaks_stream(const Problem& problem, const Tile& tile) {
  const bool streams = problem.product.depthwise() && problem.target.lanes > 1 &&
                       problem.geometry.phases() == 1 && problem.geometry.taps() <= kMostStreamedTaps;
  return streams && (tile.rows > 1 || tile.columns > kMostStreamedColumns);
}

bool fits(const Problem& problem, const Tile& tile) {
  const Target& target = problem.target;
  const int width = tile.columns * target.vec_channels();
  if (tile.rows > problem.rows || width > problem.column_limit) return false;
  if (problem.shared) {
    if (problem.product.groups > 1 && problem.group_columns % width != 0) return false;
    // A tile that straddles blocks of filters needs an address for each column.
    const bool straddles = problem.blocked() && problem.product.layout.filter_block % width != 0;
    if (!problem.swapped && straddles && (target.lanes == 1 || width > kMostAddresses)) return false;
  } else if (!problem.product.depthwise() && tile.columns > 1) {
    return false;
  }
  if (breaks_stream(problem, tile)) return false;
  if (tile.slides) return can_slide(problem, tile);
  const int sums = tile.rows * tile.columns;
  const bool transposes = problem.shared && problem.swapped && target.lanes == 1;
  if (!target.on_cpu()) {
    // A depthwise tile's vecs share little, and only a single column can sum what it stores.
    if (problem.product.depthwise()) return tile.columns == 1 && tile.rows <= 4;
    return sums * target.width * target.real_bytes() <= 256 && tile.rows <= 8 &&
           tile.columns * target.width <= (transposes ? 12 : 20);
  }
  if (transposes) return tile.columns == 1 && sums + target.width + 2 <= target.vector_registers() + 4;
  // Wide tiles of several rows spill.
  if (tile.rows > 1 && tile.columns > 10) return false;
  return tile.rows <= 12 && sums + std::min(tile.rows, tile.columns) + 1 <= target.vector_registers();
}

std::int64_t item_count(const Problem& problem, const Tile& tile) {
  const int line = problem.geometry.line();
  const std::int64_t row_tiles =
      tile.slides ? problem.rows / line * ceil_div(line, tile.rows) : ceil_div(problem.rows, tile.rows);
  return row_tiles * ceil_div(problem.columns, tile.columns * problem.target.vec_channels()) *
         problem.geometry.phases() * tile.parts();
}

// A GPU thread needs many loads in flight, so loops unroll, innermost first, up to a bound on the code.
Unrolling unrolling(const Problem& problem, const Tile& tile) {
  const int steps = std::max(1, ceil_div(problem.depth / problem.depth_step, tile.depth_parts));
  const int reach = problem.geometry.line_reach();
  const int outer_taps = problem.outer_taps() / tile.tap_parts;
  const int step_products = tile.rows * tile.columns * problem.depth_step;
  if (problem.target.on_cpu()) {
    const bool shallow = problem.depth * reach <= 16;
    return {.depth = problem.depth_step == 1 ? std::min(steps, shallow ? 16 : 2) : 1,
            .inner = shallow ? reach : 1};
  }
  const int room = std::max(1, std::min(192 / step_products, 48 / (tile.columns * problem.depth_step)));
  if (tile.slides) {
    return {.depth = std::clamp(room / reach, 1, steps),
            .inner = reach,
            .outer = steps * reach * outer_taps <= room ? outer_taps : 1};
  }
  Unrolling unroll{.depth = ceil_div(steps, ceil_div(steps, room))};
  if (steps * reach <= room * 3 / 2) unroll.inner = reach;
  if (steps * reach * outer_taps <= room) unroll.outer = outer_taps;
  return unroll;
}

ItemWork work_of(const Problem& problem, const Tile& tile) {
  const Target& target = problem.target;
  const Geometry& geometry = problem.geometry;
  const double taps = static_cast<double>(geometry.reached_taps()) / tile.tap_parts;
  const int steps = ceil_div(ceil_div(problem.depth, problem.depth_step), tile.depth_parts);
  const Unrolling unroll = unrolling(problem, tile);
  // What the tile reads of X for each tap.
  const double reads =
      tile.slides ? 1.0 * std::min(span(problem, tile), geometry.side(0).from) / geometry.line_reach()
                  : tile.rows;
  // A CPU checks the padding of unrolled taps together.
  const double checking = !geometry.line_is_padded() ? 0.5 : target.on_cpu() && unroll.inner > 1 ? 1.5 : 5;
  ItemWork work{.items = static_cast<double>(item_count(problem, tile)),
                .steps = taps * std::min(problem.depth, steps * problem.depth_step),
                .products = static_cast<double>(tile.rows * tile.columns),
                .overhead = taps * (3 + reads * checking) + 30 + tile.rows * (15 + 12 * tile.columns),
                .waits = 1 + taps * ceil_div(steps, unroll.depth) / unroll.inner / unroll.outer};
  if (tile.slides && tile.rows == geometry.line())
    work.products *= geometry.useful_taps(0, 1) / geometry.line_reach();
  if (!problem.shared) {
    work.vec_loads = (reads + 1) * tile.columns;
  } else if (target.lanes > 1) {
    // Vecs cost less where all the rows stay in the nearer caches.
    const double row_bytes = 1.0 * problem.x_pitch * target.lanes * target.real_bytes();
    work.vec_loads =
        reads * (static_cast<double>(problem.rows) * row_bytes <= static_cast<double>(target.local_memory())
                     ? 0.7
                     : 1);
    work.scalar_loads = tile.columns;
  } else {
    // A GPU's neighbours read whole lines of the cache only if each takes a single vec.
    work.vec_loads = tile.columns * (target.on_cpu() || tile.columns == 1 ? 1 : 1.6);
    // A CPU fetches the whole block of filters, whatever part of it the tile uses.
    if (target.on_cpu() && !problem.swapped)
      work.vec_loads = std::max(tile.columns, problem.product.layout.filter_block / target.width);
    work.scalar_loads = reads * (problem.wide_reads ? 0.5 : 1);
  }
  return work;
}

double cost_of(const Problem& problem, const Tile& tile) {
  const Target& target = problem.target;
  double cycles = estimated_cycles(target, problem.product.fused, work_of(problem, tile));
  if (target.on_cpu() && problem.geometry.line_is_padded() && !tile.slides) {
    // Tiles that touch the padding go row by row, with too few sums to keep the processor busy.
    const double slow_share = std::min(1.0, 0.8 * (tile.rows - 1) / problem.geometry.line());
    cycles *= 1 + slow_share * std::max(0.15, 8.0 / tile.columns - 1);
  }
  // Beside its sums a tile holds a vec of each row and a weight, and unrolled taps take one more register.
  const int registers = tile.rows * (tile.columns + 1) + (unrolling(problem, tile).inner > 1 ? 2 : 1);
  if (target.lanes > 1 && problem.shared && registers > target.vector_registers()) cycles *= 1.2;
  if (tile.parts() == 1) return cycles;
  const double results = static_cast<double>(problem.rows) * ceil_div(problem.columns, target.width);
  return cycles + (problem.product.fused ? 200 : 5000) +
         estimated_cycles(target, problem.product.fused,
                          {.items = results, .steps = 2.0 * tile.parts(), .vec_loads = 1});
}

// Parts give a GPU more threads than there are tiles, if they fit in local memory.
void add_splits(const Problem& problem, Tile tile, std::vector<Tile>& tiles) {
  const Target& target = problem.target;
  const auto result_bytes =
      static_cast<std::size_t>(problem.rows * problem.column_limit * target.real_bytes());
  const int room = problem.product.fused ? static_cast<int>(target.local_memory() / 2 / result_bytes) : 32;
  const int most_parts = target.on_cpu() ? 1 : std::clamp(room, 1, 32);
  const int steps = problem.depth / problem.depth_step;
  for (const int tap_parts : divisors(problem.outer_taps(), most_parts)) {
    for (int depth_parts = 1; depth_parts * tap_parts <= most_parts && depth_parts <= std::max(steps, 1);
         ++depth_parts) {
      const int all_steps = ceil_div(problem.depth, problem.depth_step);
      if (depth_parts > 1 && ceil_div(all_steps, depth_parts) == ceil_div(all_steps, depth_parts - 1))
        continue;
      tile.tap_parts = tap_parts;
      tile.depth_parts = depth_parts;
      tile.cost = cost_of(problem, tile);
      tiles.push_back(tile);
    }
  }
}

std::vector<Tile> candidates(const Problem& problem) {
  std::vector<Tile> tiles;
  for (const bool slides : {false, true}) {
    for (int rows = 1; rows <= 16; ++rows) {
      for (int columns = 1; columns <= 28; ++columns) {
        const Tile tile{.rows = rows, .columns = columns, .slides = slides};
        if (fits(problem, tile)) add_splits(problem, tile, tiles);
      }
    }
  }
  return tiles;
}

// As many column tiles as have their weights in a CPU's second cache together, and share their input.
int panel_tiles(const Problem& problem, const Tile& tile, int column_tiles) {
  if (!problem.target.on_cpu() || !problem.shared) return column_tiles;
  const int width = tile.columns * problem.target.vec_channels();
  const std::int64_t tile_bytes =
      std::int64_t{width} * problem.depth * problem.geometry.taps() * problem.target.real_bytes();
  const int most = static_cast<int>(std::max<std::int64_t>(8, std::int64_t{384} * 1024 / tile_bytes));
  return divisors(column_tiles / problem.product.groups, most).back();
}

// With channels in a CPU's lanes, the input gradient must transpose each square of weights that it reads.
// Unless it has very few rows, doing that once is cheaper.
bool turns_weights(const Builder& builder, const Product& product) {
  const Target& target = builder.target();
  return target.on_cpu() && target.lanes == 1 && product.output.positions() * target.blocks > 4 &&
         describe(builder, product, Pass::InputGradient, false).shared;
}

BufferId turn_weights(Builder& builder, Product& product, BufferId weights) {
  const WeightLayout layout = product.layout;
  const int width = builder.target().width;
  const int columns = layout.padded_channels * product.groups;
  product.layout = {.taps = layout.taps,
                    .padded_filters = columns,
                    .padded_channels = layout.padded_filters / product.groups,
                    .filter_block = filter_block(builder.target(), columns)};
  const BufferId turned = builder.add_buffer({.count = layout.size()});
  Task task{.label = "turn", .count = layout.size() / width / width};
  task.instance.files = {"weights.cl", "turn_weights.cl"};
  define_layout(task.instance, layout);
  task.instance.reads("X", weights)
      .writes("Y", turned)
      .define("TAPS", layout.taps)
      .define("GROUPS", product.groups)
      .define("TURNED_BLOCK", product.layout.filter_block);
  builder.add(std::move(task));
  return turned;
}

// Deals the items out to groups that can sum their results, if a group is wide enough for all columns.
void offer_sums(const Target& target, int columns, Task& task) {
  const int row_threads = target.group_size / columns;
  if (row_threads == 0) return;
  task.instance.files.emplace_back("sums.cl");
  // Each group leaves a part of the sums, so there are no more than fill the device.
  constexpr int kGroupsPerUnit = 4;
  const std::int64_t turns = ceil_div(task.count, row_threads * columns * target.units * kGroupsPerUnit);
  task.instance.define("ITEMS", task.count)
      .define("TURNS", turns)
      .define("COLUMN_THREADS", columns)
      .define("ROW_THREADS", row_threads);
  task.threads = target.group_size;
  task.count = ceil_div(task.count, turns * row_threads * columns);
  task.sum_parts = static_cast<int>(task.count);
  task.scratch_per_sum = static_cast<std::size_t>(task.threads) * target.width * target.real_bytes();
}

}  // namespace

ValueId direct_product(Builder& builder, const Product& original, Pass pass, BufferId x, BufferId weights) {
  const bool backward = pass == Pass::InputGradient;
  const bool turned = backward && turns_weights(builder, original);
  Product product = original;
  if (turned) weights = turn_weights(builder, product, weights);
  const Problem problem = describe(builder, product, pass, turned);
  const Tile tile = pick(builder, "", candidates(problem));
  const Unrolling unroll = unrolling(problem, tile);
  const int column_tiles = ceil_div(problem.columns, tile.columns * problem.target.vec_channels());
  const int panel = panel_tiles(problem, tile, column_tiles);

  Task task{.instance = product_instance(product, pass),
            .fused = product.fused,
            .count = item_count(problem, tile),
            .registers = tile.rows * tile.columns * problem.target.width + 56,
            .heavy = is_heavy(problem.target, product)};
  task.folded_positions = backward ? product.folded_positions : 1;
  const bool whole_vecs = tile.columns == 1 && tile.parts() == 1 && task.folded_positions == 1;
  if (!problem.target.on_cpu() && !product.fused && !product.geometry.rule_book() && whole_vecs)
    offer_sums(problem.target, column_tiles, task);
  task.instance.files.emplace_back("direct.cl");
  task.instance.reads("X", x)
      .reads("W", weights)
      .define("SWAPPED", problem.swapped)
      .define("SHARED", problem.shared)
      .define("DEPTHWISE", product.depthwise())
      .define("WIDE_READS", problem.wide_reads)
      .define("SLIDES", tile.slides)
      .define("ROWS", problem.rows)
      .define("COLUMNS", problem.columns)
      .define("COLUMN_LIMIT", problem.column_limit)
      .define("GROUP_COLUMNS", problem.group_columns)
      .define("DEPTH", problem.depth)
      .define("DEPTH_STEP", problem.depth_step)
      .define("X_PITCH", problem.x_pitch)
      .define("TILE_ROWS", tile.rows)
      .define("TILE_COLUMNS", tile.columns)
      .define("TAP_PARTS", tile.tap_parts)
      .define("DEPTH_PARTS", tile.depth_parts)
      .define("PANEL_TILES", panel)
      .define("PANELS", column_tiles / panel)
      .define("DEPTH_UNROLL", unroll.depth)
      .define("INNER_UNROLL", unroll.inner)
      .define("OUTER_UNROLL", unroll.outer);
  return builder.add_producer(std::move(task), backward ? product.input : product.output, tile.parts());
}

}  // namespace clcnn
