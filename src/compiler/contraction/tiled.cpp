// All three passes as tiled matrix products in local memory: kernels/tiled.cl.

#include <algorithm>

#include "compiler/arithmetic.h"
#include "compiler/contraction/candidates.h"
#include "compiler/contraction/tile.h"

namespace clcnn {
namespace {

void define_unit(Instance& instance, const MatrixProduct& problem, const MatrixTile& tile) {
  if (tile.unit == MatrixUnit::Fma) {
    instance.files.emplace_back("tile_fma.cl");
    instance.define("THREAD_N", tile.own_n).define("THREAD_M", tile.sums_per_thread() / tile.own_n);
  } else {
    instance.files.emplace_back("tile_matrix.cl");
    instance.files.emplace_back(tile.unit == MatrixUnit::Mma ? "tile_mma.cl" : "tile_wgmma.cl");
    instance.define("WARP_N", tile.own_n).define("A_PANEL_WORDS", tile.a_panel(problem) / 8);
  }
  // A group that has a unit to itself must overlap one product with the start of the next.
  const bool alone = tile.unit == MatrixUnit::Wgmma && tile.stages >= 4 && tile.threads > 128;
  instance.define("PRODUCTS_IN_FLIGHT", alone || tile.boxes);
}

void define_boxes(Builder& builder, Instance& instance, const Product& product, const MatrixProduct& problem,
                  const MatrixTile& tile, const Boxes& boxes, BufferId a, BufferId b) {
  const int samples = problem.target.blocks;
  const WeightLayout& layout = product.layout;
  const int b_panel = std::min(tile.n, 64);
  TensorMap b_map{b,
                  {layout.padded_filters, layout.padded_channels, layout.taps, 1},
                  {1, layout.padded_filters, layout.padded_filters * layout.padded_channels,
                   static_cast<int>(layout.size())},
                  {b_panel, tile.k, 1, 1}};
  if (problem.pass == Pass::InputGradient) b_map.box = {tile.k, tile.n, 1, 1};
  if (problem.pass == Pass::WeightGradient)
    b_map = row_map(b, layout.padded_filters, problem.geometry.transposed(), samples, boxes, b_panel);
  instance
      .reads("A_MAP", add_tensor_map(builder, row_map(a, problem.depth, problem.geometry, samples, boxes,
                                                      tile.a_panel(problem))))
      .reads("B_MAP", add_tensor_map(builder, b_map))
      .define("SAMPLES", samples)
      .define("BOX_SAMPLES", boxes.samples)
      .define("BOX_DOWN", boxes.down)
      .define("BOX_ACROSS", boxes.across)
      .define("HALO_ROWS", boxes.halo * boxes.samples)
      .define("SHARED_TAPS", boxes.shared_taps)
      .define("A_STAGES", tile.a_stages());
}

// Whether some lines of some tiles have no row in the result. Sparse rows are counted only at run time.
bool is_ragged(const Product& product, const MatrixProduct& problem, const MatrixTile& tile) {
  const std::int64_t rows = problem.pass == Pass::InputGradient && problem.geometry.phases() > 1
                                ? product.input.positions() * problem.target.blocks
                                : problem.m;
  return product.geometry.rule_book() || tile.m_tiles(problem) * tile.m * problem.geometry.phases() != rows;
}

Task tiled_task(Builder& builder, const Product& product, const MatrixProduct& problem,
                const MatrixTile& tile, BufferId a, BufferId b) {
  constexpr std::size_t kArrivalBytes = 128;
  const Target& target = problem.target;
  Task task{.instance = product_instance(product, problem.pass),
            .count = tile.groups(problem),
            .threads = tile.threads,
            .scratch = tile.operand_bytes(problem) + (tile.boxes ? kArrivalBytes : 0),
            .registers = tile.sums_per_thread() + (tile.sums_per_thread() <= 16 ? 48 : 56),
            .heavy = is_heavy(target, product)};
  const auto column_threads = static_cast<int>(std::min<std::int64_t>(tile.n, problem.n)) / target.width;
  Instance& instance = task.instance;
  define_unit(instance, problem, tile);
  if (tile.boxes) define_boxes(builder, instance, product, problem, tile, *tile.boxes, a, b);
  instance.files.insert(instance.files.end(),
                        {"sums.cl", tile.boxes ? "tiled_boxes.cl" : "tiled.cl", "tile_run.cl"});
  instance.reads("A", a)
      .reads("B", b)
      .define("WEIGHT_GRADIENT", problem.pass == Pass::WeightGradient)
      .define("A_K_MAJOR", problem.pass != Pass::WeightGradient)
      .define("B_K_MAJOR", problem.pass == Pass::InputGradient)
      .define("A_REREAD", product.geometry.taps() > 1 && tile.operand_bytes(problem) <= (64 << 10))
      .define("B_REREAD", 0)
      .define("ASYNC_COPY", problem.asynchronous())
      .define_text("WORD", target.precision == Precision::Bf16 ? "uint4" : "vec")
      .define("M", problem.m)
      .define("N", problem.n)
      .define("K", problem.k)
      .define("DEPTH", problem.depth)
      .define("A_PITCH",
              problem.pass == Pass::InputGradient ? builder.pitch(product.output.channels) : product.x_pitch)
      .define("TILE_M", tile.m)
      .define("TILE_N", tile.n)
      .define("TILE_K", tile.k)
      .define("PARTS", tile.parts)
      .define("POOLS", tile.pools)
      .define("RAGGED", is_ragged(product, problem, tile))
      .define("STAGES", tile.stages)
      .define("STAGE_WORDS", tile.stage_words(problem))
      .define("RESULT_PITCH", tile.result_pitch())
      .define("PASS_ROWS", tile.pass_rows(problem))
      .define("COLUMN_THREADS", column_threads)
      .define("ROW_THREADS", tile.threads / column_threads);
  return task;
}

// A tile that reads only rows near its own can compute them first, which saves their map a launch. Several
// groups then write the same numbers to one place, which OpenCL does not allow but NVIDIA's GPUs do.
void offer_mapping(const Product& product, const MatrixProduct& problem, const MatrixTile& tile, BufferId a,
                   Task& task) {
  constexpr int kMostRepeats = 2;
  const std::optional<int> margin = problem.geometry.margin();
  if (!margin || tile.boxes || tile.pools || product.folded_positions > 1 ||
      tile.groups(problem) * (tile.m + 2 * *margin) > kMostRepeats * round_up(problem.m, tile.m))
    return;
  task.mappable = a;
  task.instance.define("MARGIN", *margin);
}

}  // namespace

ValueId tiled_product(Builder& builder, const Product& product, Pass pass, BufferId x, BufferId weights) {
  const MatrixProduct problem(builder.target(), product, pass);
  const MatrixTile tile = pick(builder, "", tile_candidates(problem));
  Task task = tiled_task(builder, product, problem, tile, x, weights);
  if (problem.target.abilities.ptx || builder.options().always_absorb)
    offer_mapping(product, problem, tile, x, task);
  task.folded_positions = pass == Pass::InputGradient ? product.folded_positions : 1;
  if (task.folded_positions == 1) {
    task.sum_parts = static_cast<int>(tile.m_tiles(problem)) * problem.geometry.phases();
    task.scratch_per_sum =
        static_cast<std::size_t>(tile.threads) * problem.target.width * problem.target.real_bytes();
  }
  if (tile.pools) {
    if (const BufferId winners = product.pool_winners.value_or(kNone); winners != kNone)
      task.instance.writes("WINNERS", winners);
    return builder.add_producer(std::move(task), product.pooled_output(), 1);
  }
  return builder.add_producer(std::move(task), pass == Pass::InputGradient ? product.input : product.output,
                              tile.parts);
}

Parts tiled_weight_gradient(Builder& builder, const Product& product, BufferId x, ValueId gradient,
                            const PartsSink& sink) {
  const MatrixProduct problem(builder.target(), product, Pass::WeightGradient);
  const MatrixTile tile = pick(builder, "weights", tile_candidates(problem));
  Task task = tiled_task(builder, product, problem, tile, x, builder.stored(gradient));
  return add_weight_gradient(builder, product, std::move(task), tile.parts, true, sink);
}

}  // namespace clcnn
