#include "compiler/contraction/tile.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/arithmetic.h"

namespace clcnn {

MatrixProduct::MatrixProduct(const Target& own_target, const Product& product, Pass own_pass)
    : target(own_target),
      pass(own_pass),
      geometry(pass == Pass::InputGradient ? product.geometry.transposed() : product.geometry),
      repeats(product.groups * geometry.phases()),
      has_boxes(boxes_apply(target, product)),
      is_pooled(pass == Pass::Forward && product.pool_winners) {
  const bool bf16 = target.precision == Precision::Bf16;
  element_bytes = bf16 ? 2 : target.real_bytes();
  const int filters = product.layout.padded_filters / product.groups;
  const int channels = product.layout.padded_channels;
  depth = pass == Pass::InputGradient ? filters : channels;
  n = pass == Pass::InputGradient ? channels : filters;
  m = std::int64_t{geometry.grid_positions()} * target.blocks;
  k = std::int64_t{geometry.reached_taps()} * depth;
  if (pass == Pass::WeightGradient) std::swap(m, k);
}

std::string MatrixTile::describe() const {
  const std::string fetching = boxes ? fmt::format(", boxes {}x{}x{}{}", boxes->samples, boxes->down,
                                                   boxes->across, boxes->halo > 0 ? ", halo" : "")
                                     : "";
  return fmt::format("{}{}x{}x{} by {} in {} stages, {} parts{}{}", unit == MatrixUnit::Mma ? "mma " : "", m,
                     n, k, threads, stages, parts, fetching, pools ? ", pooling" : "");
}

int MatrixTile::a_panel(const MatrixProduct& product) const {
  return std::min(product.pass == Pass::WeightGradient ? m : k, 64);
}

std::int64_t MatrixTile::m_tiles(const MatrixProduct& product) const {
  if (!boxes) return ceil_div(product.m, m);
  if (product.pass != Pass::WeightGradient) return boxes->count;
  return ceil_div(product.geometry.taps() * round_up(product.depth, a_panel(product)), m);
}

std::int64_t MatrixTile::groups(const MatrixProduct& product) const {
  return m_tiles(product) * ceil_div(product.n, n) * product.repeats * parts;
}

std::int64_t MatrixTile::dealt_steps(const MatrixProduct& product) const {
  if (!boxes) return ceil_div(product.k, k);
  return product.pass == Pass::WeightGradient ? boxes->count : ceil_div(product.depth, k);
}

double MatrixTile::steps(const MatrixProduct& product) const {
  const double repeats = boxes && product.pass != Pass::WeightGradient ? boxes->taps : 1;
  return static_cast<double>(ceil_div(dealt_steps(product), parts)) * repeats;
}

int MatrixTile::stage_words(const MatrixProduct& product) const {
  return (m + n) * (k + (unit == MatrixUnit::Fma ? 1 : 0)) / product.target.width;
}

int MatrixTile::a_stages() const {
  return ceil_div(stages - 1, boxes ? boxes->shared_taps : 1) + 1;
}

std::size_t MatrixTile::operand_bytes(const MatrixProduct& product) const {
  const std::size_t elements =
      boxes ? (a_stages() * a_rows() + stages * n) * k : stages * stage_words(product) * product.target.width;
  return elements * product.element_bytes;
}

int MatrixTile::pass_rows(const MatrixProduct& product) const {
  const std::size_t row_bytes = static_cast<std::size_t>(result_pitch()) * product.target.real_bytes();
  int rows = m;
  while (rows % 32 == 0 && rows * row_bytes > operand_bytes(product)) rows /= 2;
  return rows;
}

}  // namespace clcnn
