#include "compiler/contraction/skipping.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/arithmetic.h"
#include "compiler/contraction/candidates.h"
#include "compiler/rewrite.h"

namespace clcnn {
namespace {

// A panel must stay in a first cache of 32 KiB, and a run's bits fill one integer.
constexpr int kPanelBytes = 24 << 10;
constexpr int kLongestRun = 64;
constexpr int kManyWeights = 4096;
// The share of the peak that register tiles reach.
constexpr double kDirectSpeed = 0.88;

// The share of the numbers that the op zeroes.
double zeroed_by(const Graph& graph, const Op& op, bool training) {
  if (const auto* dropout = std::get_if<Dropout>(&op.kind)) return training ? dropout->rate : 0;
  const auto* activation = std::get_if<Activation>(&op.kind);
  if (activation == nullptr || activation->name != "relu") return 0;
  // A maximum is seldom negative, nor is the sum of a residual block.
  const auto& before = graph.ops[op.inputs.front()].kind;
  return std::holds_alternative<Window>(before) || std::holds_alternative<Sum>(before) ? 0 : 0.5;
}

bool keeps_zeroes(const Graph& graph, const Op& op) {
  return std::holds_alternative<Dropout>(op.kind) || zeroed_by(graph, op, false) > 0;
}

bool is_pointwise(const Product& product) {
  return product.geometry.taps() == 1 && product.geometry.margin() == 0;
}

// One pass, in the template's terms.
struct SkippingPass {
  Pass pass;
  std::int64_t m = 0;
  int n = 0;
  std::int64_t k = 0;
  double zero_share = 0;  // of A
  bool pointwise = true;
};

struct SkippingTile {
  int vecs = 0;  // none if the pass does not skip
  int run = 0;
  int squares = 0;
  int parts = 1;
  double cost = 0;

  [[nodiscard]] std::string describe() const {
    return vecs == 0 ? "every product"
                     : fmt::format("skipping {}x{}x{} in {} parts", squares, vecs, run, parts);
  }
};

std::int64_t item_count(const Target& target, const SkippingPass& pass, const SkippingTile& tile) {
  return ceil_div(ceil_div(pass.m, target.width), tile.squares) * tile.parts *
         ceil_div(ceil_div(pass.n, target.width), tile.vecs);
}

std::int64_t part_runs(const SkippingPass& pass, const SkippingTile& tile) {
  return ceil_div(ceil_div(pass.k, tile.run), tile.parts);
}

std::size_t scratch_bytes(const Target& target, const SkippingPass& pass, const SkippingTile& tile) {
  const std::size_t rows = std::size_t{1} * (part_runs(pass, tile) > 1 ? tile.squares : 1) * target.width;
  return (tile.run + rows) * tile.vecs * target.width * target.real_bytes();
}

// In cycles, of which a core makes two loads in each.
double cost_of(const Target& target, const SkippingPass& pass, const SkippingTile& tile) {
  const auto runs = static_cast<double>(part_runs(pass, tile));
  const double depth = static_cast<double>(pass.k) / tile.parts;
  const double rows = 1.0 * tile.squares * target.width;
  const double copying = depth * (tile.vecs * (pass.pointwise ? 4 : 6) + tile.squares);
  const double adding = depth * (1 - pass.zero_share) * std::max(4.5, (tile.vecs + 1) / 2.0);
  const double item = copying + rows * (adding + runs * (6 + tile.vecs) + 2.0 * tile.vecs * tile.parts);
  const int units = target.device.compute_units;
  const double marking = 4.0 * static_cast<double>(pass.m * pass.k) / target.width / units;
  return marking + static_cast<double>(ceil_div(item_count(target, pass, tile), units)) * item;
}

std::vector<SkippingTile> skipping_tiles(const Target& target, const SkippingPass& pass) {
  const int units = target.device.compute_units;
  const double products = static_cast<double>(pass.m * pass.k) * pass.n / target.width;
  std::vector<SkippingTile> tiles{{.cost = products / 2 / kDirectSpeed / units}};
  const int most_vecs = std::min(ceil_div(pass.n, target.width), 14);
  const std::int64_t all_squares = ceil_div(pass.m, target.width);
  const int most_parts = pass.pass == Pass::WeightGradient ? units : 1;
  for (int vecs = std::min(most_vecs, 6); vecs <= most_vecs; ++vecs) {
    const int fitting_rows = kPanelBytes / (vecs * target.width * target.real_bytes());
    const int run = std::min(kLongestRun, fitting_rows / target.width * target.width);
    std::optional<SkippingTile> best;
    for (const int parts : divisors(most_parts, static_cast<int>(ceil_div(pass.k, run)))) {
      for (std::int64_t tiles_down = 1; tiles_down <= all_squares; tiles_down += ceil_div(tiles_down, 4)) {
        SkippingTile tile{vecs, run, static_cast<int>(ceil_div(all_squares, tiles_down)), parts};
        if (part_runs(pass, tile) * (parts - 1) * run >= pass.k) continue;
        if (scratch_bytes(target, pass, tile) > target.local_memory() / 2) continue;
        tile.cost = cost_of(target, pass, tile);
        if (!best || tile.cost < best->cost) best = tile;
      }
    }
    if (best) tiles.push_back(*best);
  }
  return tiles;
}

// The pass's tile, if it gains from skipping.
std::optional<SkippingTile> choose_tile(Builder& builder, const Product& product, const SkippingPass& pass) {
  const Target& target = builder.target();
  const bool weights = pass.pass == Pass::WeightGradient;
  // Skipping takes the whole batch at once. Only a large weight gradient repays leaving its block's kernel.
  const bool is_large = pass.m * pass.n >= kManyWeights;
  const bool fused = weights ? fuses_weight_gradient(target, product) && !is_large : product.fused;
  if (target.lanes == 1 || fused || product.groups > 1 || !(pass.pointwise || weights) ||
      pass.zero_share == 0)
    return std::nullopt;
  const SkippingTile tile =
      pick(builder, weights ? "weights zeroes" : "zeroes", skipping_tiles(target, pass));
  return tile.vecs > 0 ? std::optional(tile) : std::nullopt;
}

// The task that multiplies, after the one that prepares A.
Task skipping_task(Builder& builder, const Product& product, const SkippingPass& pass,
                   const SkippingTile& tile, BufferId a, BufferId b) {
  const Target& target = builder.target();
  const bool weights = pass.pass == Pass::WeightGradient;
  const std::int64_t squares = ceil_div(pass.m, target.width);
  const BufferId factors = builder.add_buffer({.count = squares * round_up(pass.k, tile.run) * target.width});
  const BufferId marks =
      builder.add_buffer({.format = Format::Index, .count = squares * round_up(pass.k, target.width)});
  Instance both;
  both.define("WEIGHT_GRADIENT", weights).define("M_SQUARES", squares).define("RUN", tile.run);

  const std::int64_t channels = weights ? pass.m : pass.k;
  const bool fused = target.fuses(product.output);
  Task marking{.instance = {.files = {"skipping_marks.cl"}},
               .label = weights ? "weights marks" : "marks",
               .fused = fused,
               .count = builder.rows(product.output, fused) * ceil_div(channels, target.width)};
  marking.instance.append(both)
      .reads("X", a)
      .writes("FACTORS", factors)
      .writes("MARKS", marks)
      .define("CHANNELS", channels)
      .define("POSITIONS", product.output.positions());
  builder.add(std::move(marking));

  Task task{.instance = product_instance(product, Pass::Forward),
            .count = item_count(target, pass, tile),
            .scratch = scratch_bytes(target, pass, tile),
            .heavy = is_heavy(target, product)};
  task.instance.files.emplace_back("skipping.cl");
  task.instance.append(both)
      .reads("FACTORS", factors)
      .reads("MARKS", marks)
      .reads("B", b)
      .define("POINTWISE", pass.pointwise)
      .define("DEPTH", product.depth)
      .define("TURNED", pass.pass != Pass::Forward)
      .define("N", pass.n)
      .define("K", pass.k)
      .define("TILE_VECS", tile.vecs)
      .define("ITEM_SQUARES", tile.squares)
      .define("PARTS", tile.parts);
  return task;
}

}  // namespace

double zero_share(const Graph& graph, TensorId id, bool training) {
  double kept = 1;
  for (; keeps_zeroes(graph, graph.ops[id]); id = graph.ops[id].inputs.front())
    kept *= 1 - zeroed_by(graph, graph.ops[id], training);
  return 1 - kept;
}

double gradient_zero_share(const Graph& graph, TensorId id) {
  double kept = 1;
  while (has_one_reader(graph, id)) {
    const auto inputs = static_cast<double>(graph.ops[id].shape.positions());
    id = first_reader(graph, id);
    // Only a maximum's winners get a gradient.
    if (const auto* window = std::get_if<Window>(&graph.ops[id].kind);
        window != nullptr && window->kind == Window::Kind::Max)
      return 1 - kept * std::min(1.0, static_cast<double>(graph.ops[id].shape.positions()) / inputs);
    if (!keeps_zeroes(graph, graph.ops[id])) break;
    kept *= 1 - zeroed_by(graph, graph.ops[id], true);
  }
  return 1 - kept;
}

std::optional<ValueId> skipping_product(Builder& builder, const Product& product, Pass pass, BufferId x,
                                        BufferId weights) {
  const bool forward = pass == Pass::Forward;
  const SkippingPass own{.pass = pass,
                         .m = builder.rows(product.output, false) * builder.target().lanes,
                         .n = forward ? product.output.channels : product.depth,
                         .k = forward ? product.depth : product.output.channels,
                         .zero_share = forward ? product.input_zeroes : product.gradient_zeroes,
                         .pointwise = is_pointwise(product)};
  const std::optional<SkippingTile> tile = choose_tile(builder, product, own);
  if (!tile) return std::nullopt;
  Task task = skipping_task(builder, product, own, *tile, x, weights);
  task.folded_positions = forward ? 1 : product.folded_positions;
  return builder.add_producer(std::move(task), forward ? product.output : product.input, 1);
}

std::optional<Parts> skipping_weight_gradient(Builder& builder, const Product& product, BufferId x,
                                              ValueId gradient, const PartsSink& sink) {
  // A is the operand with more zeroes, or else the one that leaves B the longer rows.
  const bool of_input = is_pointwise(product) && std::pair(product.input_zeroes, product.output.channels) >
                                                     std::pair(product.gradient_zeroes, product.depth);
  const SkippingPass own{.pass = Pass::WeightGradient,
                         .m = of_input ? product.depth : product.output.channels,
                         .n = of_input ? product.output.channels : product.depth * product.geometry.taps(),
                         .k = builder.rows(product.output, false) * builder.target().lanes,
                         .zero_share = of_input ? product.input_zeroes : product.gradient_zeroes,
                         .pointwise = is_pointwise(product)};
  const std::optional<SkippingTile> tile = choose_tile(builder, product, own);
  if (!tile) return std::nullopt;
  const BufferId dy = builder.stored(gradient);
  Task task = skipping_task(builder, product, own, *tile, of_input ? x : dy, of_input ? dy : x);
  task.instance.define("FILTERS_ARE_N", of_input);
  return add_weight_gradient(builder, product, std::move(task), tile->parts, true, sink);
}

}  // namespace clcnn
