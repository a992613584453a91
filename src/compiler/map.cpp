#include "compiler/map.h"

#include <algorithm>

#include "compiler/arithmetic.h"

namespace clcnn {
namespace {

// A little more than `share` if that divides the rows: a loop of known length can start all its loads at
// once.
std::int64_t even_share(std::int64_t rows, std::int64_t share, std::int64_t multiple) {
  for (std::int64_t larger = share; larger <= share * 3 / 2; larger += multiple) {
    if (rows % larger == 0) return larger;
  }
  return share;
}

// How a map is spread over a device.
struct Spread {
  bool fused = false;
  int threads = 1;
  int groups_per_unit = 1;
  int unroll = 1;
};

Task spread_map(const Target& target, const Shape& shape, const Spread& spread, BufferId used_rows) {
  const auto [fused, threads, groups_per_unit, unroll] = spread;
  const std::int64_t rows = shape.positions() * target.blocks_in(fused);
  const int columns = ceil_div(shape.channels, target.vec_channels());

  // A CPU streams through its rows, with sums that fit in its first cache.
  const int own_columns = target.on_cpu() ? ceil_div(columns, ceil_div(columns, 128)) : 1;
  const int column_threads = std::min(threads, ceil_div(columns, own_columns));
  const int column_tiles = ceil_div(columns, column_threads * own_columns);
  const auto row_threads = std::min<std::int64_t>(threads / column_threads, rows);
  const int wanted_parts = fused ? 1 : ceil_div(target.units * groups_per_unit, column_tiles);
  std::int64_t group_rows = round_up(ceil_div(rows, wanted_parts), row_threads);
  if (!target.on_cpu()) group_rows = even_share(rows, group_rows, row_threads);
  const auto parts = static_cast<int>(ceil_div(rows, group_rows));

  Task task{.fused = fused, .count = std::int64_t{parts} * column_tiles, .threads = threads};
  task.has_hook = true;
  task.sum_parts = parts;
  task.scratch_per_sum =
      row_threads > 1 ? static_cast<std::size_t>(threads) * target.width * target.real_bytes() : 0;
  task.instance.files = {"sums.cl", "map.cl"};
  if (used_rows == kNone) {
    task.instance.define("ROWS", rows).define("GROUP_ROWS", group_rows);
  } else {
    task.instance.limit_rows(used_rows)
        .define_text("ROWS", "USED_ROWS")
        .define_text("GROUP_ROWS", "CEIL_DIV(USED_ROWS, " + std::to_string(parts) + ")");
  }
  task.instance.define("COLUMNS", columns)
      .define("OWN_COLUMNS", own_columns)
      .define("COLUMN_THREADS", column_threads)
      .define("ROW_THREADS", row_threads)
      .define("ROW_UNROLL", unroll)
      .define("EVEN", !target.on_cpu() && used_rows == kNone && rows % group_rows == 0);
  return task;
}

}  // namespace

bool is_heavy_pass(const Target& target, const Shape& shape) {
  return shape.elements() * target.blocks * target.lanes > std::int64_t{1} << 21;
}

Task map_task(const Target& target, const Shape& shape, std::string label, BufferId used_rows) {
  const bool heavy = is_heavy_pass(target, shape);
  Spread spread{.threads = target.group_size, .groups_per_unit = 8};
  if (used_rows == kNone && target.fuses(shape)) {
    spread = {.fused = true, .threads = target.fused_group_size};
  } else if (!target.on_cpu() && heavy) {
    spread = {.threads = std::min(256, target.device.max_group_size), .groups_per_unit = 8, .unroll = 2};
  } else if (!target.on_cpu()) {
    spread = {.threads = target.group_size, .groups_per_unit = 4, .unroll = 4};
  }
  Task task = spread_map(target, shape, spread, used_rows);
  task.label = std::move(label);
  task.heavy = heavy;
  task.is_map = true;
  return task;
}

}  // namespace clcnn
