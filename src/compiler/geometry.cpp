#include "compiler/geometry.h"

#include <algorithm>
#include <functional>

#include "compiler/arithmetic.h"

namespace clcnn {

Geometry::Geometry(std::vector<Axis> window, std::vector<int> input, std::vector<int> output)
    : window_(std::move(window)), from_(std::move(input)), to_(std::move(output)) {
  if (window_.empty()) window_.emplace_back();
  from_.resize(window_.size(), 1);
  to_.resize(window_.size(), 1);
}

// To the schedules, this is a window along the first of two axes.
Geometry::Geometry(const RuleBook& book)
    : Geometry({{.size = book.taps}, {}}, {book.backward.rows}, {book.forward.rows}) {
  book_ = book;
}

Geometry Geometry::transposed() const {
  Geometry reversed(window_, to_, from_);
  reversed.transposed_ = true;
  reversed.book_ = book_;
  return reversed;
}

int Geometry::grid_size(std::size_t axis) const {
  return ceil_div(to_[axis], phases_on(axis));
}

int Geometry::reach(std::size_t axis) const {
  if (book_ && transposed_ && axis == 0) return book_->backward.entries;
  return window_[axis].dilation == 1 ? ceil_div(size(axis), phases_on(axis)) : size(axis);
}

bool Geometry::checked(std::size_t axis) const {
  const Axis& own = window_[axis];
  if (own.padding > 0) return true;
  if (transposed_) return reach(axis) > 1 || grid_size(axis) > from_[axis];
  return (to_[axis] - 1) * own.stride + (own.size - 1) * own.dilation >= from_[axis];
}

bool Geometry::is_padded() const {
  for (std::size_t axis = 0; axis < window_.size(); ++axis) {
    if (checked(axis)) return true;
  }
  return false;
}

std::optional<int> Geometry::margin() const {
  if (book_ || from_ != to_) return std::nullopt;
  int rows = 0;
  for (std::size_t axis = 0; axis < window_.size(); ++axis) {
    const Axis& own = window_[axis];
    if (own.stride > 1) return std::nullopt;
    rows = rows * from_[axis] + std::max(own.padding, (own.size - 1) * own.dilation - own.padding);
  }
  return rows;
}

int Geometry::product(PerAxis factor) const {
  int result = 1;
  for (std::size_t axis = 0; axis < window_.size(); ++axis) result *= (this->*factor)(axis);
  return result;
}

int Geometry::taps() const {
  return product(&Geometry::size);
}

int Geometry::phases() const {
  return product(&Geometry::phases_on);
}

int Geometry::reached_taps() const {
  return product(&Geometry::reach);
}

int Geometry::grid_positions() const {
  return product(&Geometry::grid_size);
}

Geometry::Side Geometry::side(std::size_t from_last) const {
  if (from_last > last()) return {};
  const std::size_t axis = last() - from_last;
  return {grid_size(axis), from_[axis], transposed_ ? 1 : window_[axis].stride, window_[axis].dilation};
}

double Geometry::useful_taps(std::size_t from_last, int length) const {
  if (from_last > last()) return 1;
  const std::size_t axis = last() - from_last;
  const Axis& own = window_[axis];
  if (phases_on(axis) > 1) return static_cast<double>(own.size) / own.stride;
  const Side walk = side(from_last);
  double useful = 0;
  for (int first = 0; first < walk.grid; first += length) {
    for (int tap = 0; tap < own.size; ++tap) {
      const int shift = (tap * own.dilation - own.padding) * (transposed_ ? -1 : 1);
      const int end = std::min(first + length, walk.grid);
      useful += (end - 1) * walk.step + shift >= 0 && first * walk.step + shift < walk.from ? 1 : 0;
    }
  }
  return useful / ceil_div(walk.grid, length);
}

double Geometry::share_inside() const {
  double useful = 1;
  for (std::size_t axis = 0; axis < axes(); ++axis) useful *= useful_taps(axis, 1);
  return useful * phases() / taps();
}

void Geometry::define(Instance& instance) const {
  const auto define_each = [&](const std::string& name, const std::function<int(std::size_t)>& on_axis) {
    std::vector<int> values;
    for (std::size_t axis = 0; axis < window_.size(); ++axis) values.push_back(on_axis(axis));
    instance.define_axes(name, values);
  };
  instance.files.emplace_back(book_ ? "rule_book.cl" : "geometry.cl");
  if (book_) {
    const RuleBook::Side& side = transposed_ ? book_->backward : book_->forward;
    instance.limit_rows(side.used_rows)
        .reads("RULES", side.rules)
        .define("ENTRIES", side.entries)
        .define("PACKED", side.packed)
        .define("COMPLETE", side.complete);
  }
  instance.define("AXES", std::ssize(window_))
      .define("TRANSPOSED", transposed_)
      .define("TAPS", taps())
      .define("PHASES", phases())
      .define("REACHED_TAPS", reached_taps())
      .define_axes("FROM_SIZE", from_)
      .define_axes("TO_SIZE", to_);
  define_each("SIZE", [&](std::size_t axis) { return size(axis); });
  define_each("STRIDE", [&](std::size_t axis) { return window_[axis].stride; });
  define_each("PADDING", [&](std::size_t axis) { return window_[axis].padding; });
  define_each("DILATION", [&](std::size_t axis) { return window_[axis].dilation; });
  define_each("GRID_SIZE", [&](std::size_t axis) { return grid_size(axis); });
  define_each("REACH", [&](std::size_t axis) { return reach(axis); });
  define_each("CHECKED", [&](std::size_t axis) { return checked(axis) ? 1 : 0; });
}

}  // namespace clcnn
