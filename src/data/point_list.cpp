#include "data/point_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "data/formats.h"
#include "data/table_layout.h"
#include "network/limits.h"
#include "support/text.h"

namespace clcnn {
namespace {

constexpr std::size_t kHeadLines = 100;  // the layout is judged by these
constexpr std::array<std::string_view, 5> kCoordinateNames = {"x", "y", "z", "t", "w"};

struct PointLayout {
  std::size_t first_line = 0;
  std::size_t first_coordinate = 2;  // 1 where the label is left out
  std::size_t axes = 0;
  std::size_t features = 0;  // with none, a point is 1

  [[nodiscard]] std::size_t width() const { return first_coordinate + axes + features; }
};

bool is_coordinate_name(const std::string& name) {
  return std::ranges::contains(kCoordinateNames, lower_case(name));
}

// The sample and the label may be text. So may a damaged cell, which must not turn a point into a header.
bool is_point(const CsvRow& row) {
  if (row.cells.size() < 2) return false;
  return !std::all_of(row.cells.begin() + std::min<int>(2, std::ssize(row.cells) - 1), row.cells.end(),
                      is_text);
}

bool is_header(const std::vector<std::string>& cells) {
  return cells.size() >= 2 && lower_case(cells.front()) == "sample";
}

std::optional<PointLayout> point_layout(const CsvFile& file, const ReadOptions& options, bool labelled) {
  const std::optional<Shape>& input = options.input;
  std::vector<std::string> header;
  std::optional<CsvRow> first;
  std::set<std::string> samples;
  bool repeats = false;
  file.for_each_row(
      [&](const CsvRow& row) {
        if (!first && !is_point(row) && !is_header(header)) header = row.cells;
        if (!first && is_point(row)) first = row;
        if (first) repeats |= !samples.insert(row.cells.front()).second;
      },
      kHeadLines);
  if (!first) return std::nullopt;
  const bool named = is_header(header);
  const std::size_t width = std::max(first->cells.size(), named ? header.size() : 0);
  PointLayout layout{.first_line = first->line};
  if (named && lower_case(header[1]) != "label" && !labelled) layout.first_coordinate = 1;
  if (input) {
    layout.axes = input->sizes.size();
    layout.features = width == layout.width() && input->channels == 1 ? 0 : input->channels;
    const bool holds_samples = static_cast<std::int64_t>(width) >= input->elements() ||
                               row_shape(options, width) || row_shape(options, width - 1);
    if (layout.axes == 0 || holds_samples || (!named && width != layout.width())) return std::nullopt;
    return layout;
  }
  if (!named || !repeats || header.size() != width) return std::nullopt;
  const auto coordinates = header.begin() + static_cast<int>(layout.first_coordinate);
  layout.axes = std::min<std::size_t>(
      std::find_if_not(coordinates, header.end(), is_coordinate_name) - coordinates, kMaxAxes);
  layout.features = width - layout.width();
  return layout.axes == 0 ? std::nullopt : std::optional(layout);
}

class PointList final : public Dataset {
 public:
  PointList(std::filesystem::path path, CsvFile& file, const PointLayout& layout,
            const std::optional<Shape>& input, bool labelled)
      : path_(std::move(path)), layout_(layout), sized_(input.has_value()), labelled_(labelled) {
    samples_.shape = input.value_or(
        Shape{static_cast<int>(std::max<std::size_t>(layout.features, 1)), std::vector<int>(layout.axes)});
    Rows rows;
    file.for_each_row([&](const CsvRow& row) {
      if (row.line >= layout.first_line) add(file, row, rows);
    });
    file.check_decimal_marks();
    samples_.count = rows.labels.size();
    list(file, rows);
    if (!labelled) return;
    classes_ = in_class_order(rows.labels);
    std::map<std::string_view, std::int32_t> numbers;
    for (const std::string& name : classes_) numbers.emplace(name, numbers.size());
    for (const std::string& label : rows.labels) samples_.labels.push_back(numbers.at(label));
  }

  [[nodiscard]] Samples read(Part /*part*/) const override { return samples_; }
  [[nodiscard]] Shape shape(Part /*part*/) const override { return samples_.shape; }
  [[nodiscard]] bool has_test_part() const override { return false; }
  [[nodiscard]] std::vector<std::string> class_names() const override { return classes_; }
  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {path_}; }

 private:
  struct Point {
    std::uint32_t sample = 0;
    std::array<int, kMaxAxes> at{};
    std::uint32_t line = 0;
    std::uint32_t row = 0;  // among the features
  };

  struct Rows {
    std::map<std::string, std::uint32_t> samples;  // numbered as they first appear
    std::vector<std::string> labels;
    std::vector<Point> points;
    std::vector<double> features;
  };

  void add(CsvFile& file, const CsvRow& row, Rows& rows) {
    if (row.cells.size() != layout_.width() || row.cells.front().empty()) {
      file.fail(row.line, fmt::format("is not a point; give a sample, {}{} coordinate(s) and {} feature(s)",
                                      layout_.first_coordinate == 2 ? "a label, " : "", layout_.axes,
                                      layout_.features));
    }
    Point point{.sample = sample_of(file, row, rows),
                .line = static_cast<std::uint32_t>(row.line),
                .row = static_cast<std::uint32_t>(rows.points.size())};
    for (std::size_t axis = 0; axis < layout_.axes; ++axis) point.at.at(axis) = coordinate(file, row, axis);
    rows.points.push_back(point);
    if (layout_.features == 0) rows.features.push_back(1);
    for (std::size_t column = layout_.width() - layout_.features; column < layout_.width(); ++column)
      rows.features.push_back(file.finite_number(row, column));
  }

  std::uint32_t sample_of(CsvFile& file, const CsvRow& row, Rows& rows) const {
    const auto [entry, is_new] = rows.samples.try_emplace(row.cells.front(), rows.samples.size());
    std::string label = labelled_ ? row.cells[1] : "";
    // 1.0 and 1 are one class.
    if (labelled_ && (label.empty() || !is_text(label)))
      label = fmt::format("{}", file.finite_number(row, 1) + 0.0);
    if (is_new) {
      rows.labels.push_back(std::move(label));
    } else if (label != rows.labels[entry->second]) {
      file.fail(row.line,
                "has another label than an earlier point of its sample; give each sample one label");
    }
    return entry->second;
  }

  int coordinate(CsvFile& file, const CsvRow& row, std::size_t axis) {
    const std::size_t column = layout_.first_coordinate + axis;
    const double at = file.finite_number(row, column);
    int& size = samples_.shape.sizes[axis];
    const int limit = sized_ ? size : kMaxElements;
    if (at < 0 || at >= limit || at != std::floor(at)) {
      file.fail(row.line, fmt::format("column {} holds {}; a coordinate is a whole number from 0 to {}, "
                                      "within the network's input",
                                      column + 1, at, limit - 1));
    }
    size = std::max(size, static_cast<int>(at) + 1);
    if (!within_element_limit(samples_.shape.channels, samples_.shape.sizes))
      file.fail(row.line, "makes a volume of 2^31 elements or more; scale the coordinates down");
    return static_cast<int>(at);
  }

  // Orders the points, and drops those that repeat another or equal the background.
  void list(const CsvFile& file, Rows& rows) {
    std::ranges::stable_sort(rows.points, {},
                             [](const Point& point) { return std::tie(point.sample, point.at); });
    const auto channels = static_cast<std::size_t>(samples_.shape.channels);
    const auto features = [&](const Point& point) {
      return std::span(rows.features).subspan(point.row * channels, channels);
    };
    Points& points = samples_.points.emplace();
    points.starts.resize(samples_.count + 1);
    std::vector<double> values;
    const Point* last = nullptr;
    for (const Point& point : rows.points) {
      if (last != nullptr && last->sample == point.sample && last->at == point.at) {
        if (std::ranges::equal(features(*last), features(point))) continue;
        file.fail(point.line,
                  fmt::format("gives line {}'s point other features; keep one of them", last->line));
      }
      last = &point;
      if (std::ranges::any_of(features(point), [](double value) { return value != 0; })) {
        points.positions.push_back(position_of(point));
        values.insert(values.end(), features(point).begin(), features(point).end());
      }
      points.starts[point.sample + 1] = points.positions.size();
    }
    samples_.values = std::move(values);
  }

  [[nodiscard]] std::uint32_t position_of(const Point& point) const {
    std::uint32_t position = 0;
    for (std::size_t axis = 0; axis < layout_.axes; ++axis)
      position = position * samples_.shape.sizes[axis] + point.at.at(axis);
    return position;
  }

  std::filesystem::path path_;
  PointLayout layout_;
  bool sized_;
  bool labelled_;
  Samples samples_;
  std::vector<std::string> classes_;
};

}  // namespace

std::unique_ptr<Dataset> open_point_list(const std::filesystem::path& path, CsvFile& file,
                                         const ReadOptions& options, bool labelled) {
  const std::optional<PointLayout> layout = point_layout(file, options, labelled);
  return layout ? std::make_unique<PointList>(path, file, *layout, options.input, labelled) : nullptr;
}

}  // namespace clcnn
