#pragma once

// The shapes that a tiled product can take, and what each would cost.

#include <optional>
#include <string>
#include <vector>

#include "compiler/contraction/boxes.h"
#include "compiler/contraction/product.h"

namespace clcnn {

enum class MatrixUnit { Fma, Mma, Wgmma };

// One pass as a matrix product.
struct MatrixProduct {
  MatrixProduct(const Target& own_target, const Product& product, Pass own_pass);

  [[nodiscard]] bool asynchronous() const {
    return target.abilities.ptx && target.width * element_bytes == 16;
  }

  const Target& target;
  Pass pass;
  Geometry geometry;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  int depth = 0;    // the channels that each tap reads, with their padding
  int repeats = 1;  // groups and phases
  int element_bytes = 4;
  bool has_boxes = false;
  bool is_pooled = false;  // by a pass of its own, unless the tile does it
};

struct MatrixTile {
  int m = 0;
  int n = 0;
  int k = 0;
  int threads = 0;
  int own_n = 0;     // the columns of a thread, or with matrix units of a warp
  double speed = 1;  // the share of the unit's peak that its main loop reaches
  int stages = 2;
  MatrixUnit unit = MatrixUnit::Fma;
  std::optional<Boxes> boxes;  // if the copy engine fetches the operands
  bool pools = false;
  int parts = 1;
  double cost = 0;

  [[nodiscard]] int sums_per_thread() const { return m * n / threads; }
  [[nodiscard]] std::string describe() const;
  // The elements along a line of a panel of A: see kernels/tile_matrix.cl.
  [[nodiscard]] int a_panel(const MatrixProduct& product) const;
  [[nodiscard]] std::int64_t m_tiles(const MatrixProduct& product) const;
  [[nodiscard]] std::int64_t groups(const MatrixProduct& product) const;
  // The steps that can be dealt out to parts, and those that a group takes on average.
  [[nodiscard]] std::int64_t dealt_steps(const MatrixProduct& product) const;
  [[nodiscard]] double steps(const MatrixProduct& product) const;
  [[nodiscard]] int stage_words(const MatrixProduct& product) const;
  // A box of A lasts for as many steps as taps share it, and so needs fewer stages than B.
  [[nodiscard]] int a_stages() const;
  [[nodiscard]] int a_rows() const { return boxes ? m + boxes->halo * boxes->down * boxes->samples : m; }
  [[nodiscard]] std::size_t operand_bytes(const MatrixProduct& product) const;
  // The padding keeps the rows that a warp spills in different banks.
  [[nodiscard]] int result_pitch() const { return n + 8; }
  // The rows of sums that go through local memory at a time, in the room that the operands leave.
  [[nodiscard]] int pass_rows(const MatrixProduct& product) const;
};

// Roughly, in cycles of a unit that does 128 multiply-adds a cycle, or 2048 on its matrix units.
double tile_cost(const MatrixProduct& product, const MatrixTile& tile);

std::vector<MatrixTile> tile_candidates(const MatrixProduct& product);

// The group size of the launch that the product's weight gradient is best off in.
int shared_group_size(const Target& target, const Product& product);

}  // namespace clcnn
