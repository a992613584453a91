#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/tasks.h"

namespace clcnn {

// A window from a sparse tensor, listed row by row as kernels/rule_book.cl reads it.
struct RuleBook {
  struct Side {
    BufferId rules = kNone;
    BufferId used_rows = kNone;  // kNone where the rows are a dense tensor's
    int rows = 0;                // per block
    int entries = 0;             // per row
    bool packed = false;
    bool complete = false;  // no entry is -1
  };

  Side forward;   // for the outputs
  Side backward;  // for the inputs
  int taps = 1;
  int backgrounds = 0;  // the input's first rows
};

// A window between two tensors, as kernels/geometry.cl walks it. It always has at least one axis.
class Geometry {
 public:
  Geometry(std::vector<Axis> window, std::vector<int> input, std::vector<int> output);
  explicit Geometry(const RuleBook& book);

  [[nodiscard]] const std::optional<RuleBook>& rule_book() const { return book_; }
  // The same window from its outputs to its inputs.
  [[nodiscard]] Geometry transposed() const;

  [[nodiscard]] int taps() const;
  [[nodiscard]] int phases() const;
  [[nodiscard]] int reached_taps() const;     // of each phase
  [[nodiscard]] int grid_positions() const;   // of each phase
  [[nodiscard]] double share_inside() const;  // of all taps, those that do not read padding
  [[nodiscard]] bool is_padded() const;
  // If a row reads only rows within so many of its own number.
  [[nodiscard]] std::optional<int> margin() const;
  // On the last axis:
  [[nodiscard]] int line() const { return grid_size(last()); }
  [[nodiscard]] int line_reach() const { return reach(last()); }
  [[nodiscard]] bool line_is_padded() const { return checked(last()); }

  // An axis, counted from the last. Those that the window does not have are one long.
  struct Side {
    int grid = 1;
    int from = 1;
    int step = 1;  // in the tensor read, from one place of the grid to the next
    int dilation = 1;
  };
  [[nodiscard]] std::size_t axes() const { return window_.size(); }
  [[nodiscard]] Side side(std::size_t from_last) const;
  // Along that axis, the mean number of taps at which a run of `length` places reads more than padding.
  [[nodiscard]] double useful_taps(std::size_t from_last, int length) const;

  // Adds geometry.cl and its constants.
  void define(Instance& instance) const;

 private:
  using PerAxis = int (Geometry::*)(std::size_t) const;

  [[nodiscard]] std::size_t last() const { return window_.size() - 1; }
  [[nodiscard]] int size(std::size_t axis) const { return window_[axis].size; }
  [[nodiscard]] int phases_on(std::size_t axis) const { return transposed_ ? window_[axis].stride : 1; }
  [[nodiscard]] int grid_size(std::size_t axis) const;
  [[nodiscard]] int reach(std::size_t axis) const;
  [[nodiscard]] bool checked(std::size_t axis) const;
  [[nodiscard]] int product(PerAxis factor) const;

  std::vector<Axis> window_;
  std::vector<int> from_;
  std::vector<int> to_;
  bool transposed_ = false;
  std::optional<RuleBook> book_;
};

}  // namespace clcnn
