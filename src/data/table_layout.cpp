#include "data/table_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "support/text.h"

namespace clcnn {
namespace {

using Indices = std::vector<std::size_t>;

constexpr std::array<std::string_view, 5> kTargetNames = {"label", "labels", "class", "target", "category"};
constexpr std::array<std::string_view, 5> kRowNumberNames = {"", "id", "imageid", "sample", "unnamed: 0"};
constexpr std::size_t kFewestPixels = 64;

std::size_t usual_width(std::span<const CsvRow> rows) {
  std::map<std::size_t, std::size_t, std::greater<>> counts;
  for (const CsvRow& row : rows) counts[row.cells.size()] += is_heading(row, 0) ? 0 : 1;
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

// A header such as "label,0,1,2", which pandas writes for columns that have no names.
bool counts_columns(const CsvRow& row, const CsvRow& next) {
  std::vector<int> numbers;
  bool names_a_number = false;
  for (std::size_t column = 0; column < std::min(row.cells.size(), next.cells.size()); ++column) {
    if (const std::optional number = parse_number<int>(row.cells[column])) {
      if (numbers.empty() ? *number != 0 && *number != 1 : *number != numbers.back() + 1) return false;
      numbers.push_back(*number);
    } else if (is_text(row.cells[column])) {
      names_a_number = names_a_number || !is_text(next.cells[column]);
    } else {
      return false;
    }
  }
  return numbers.size() >= (names_a_number ? 2 : 5);
}

bool names_row_numbers(const std::string& name) {
  const std::string lower = lower_case(name);
  return std::ranges::contains(kRowNumberNames, lower) || name.ends_with("Id") || lower.ends_with("_id") ||
         lower.ends_with(" id");
}

class LayoutFinder {
 public:
  LayoutFinder(const CsvFile& file, std::span<const CsvRow> head, const ReadOptions& options)
      : file_(file), rows_(head), options_(options) {}

  TableLayout find(bool labelled) {
    find_header();
    for (std::size_t column = 0; column < layout_.width; ++column) layout_.inputs.push_back(column);
    if (!take_known_inputs()) drop_row_numbers();
    if (labelled || surplus() > 0) layout_.targets = targets();
    std::erase_if(layout_.inputs, [&](std::size_t at) { return std::ranges::contains(layout_.targets, at); });
    if (layout_.inputs.empty()) {
      fail(
          "has no column left for inputs; give each row its values and a label, separated by commas, "
          "semicolons or tabs");
    }
    refuse_text_inputs();
    return layout_;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const { file_.fail(rows_.front().line, problem); }

  void find_header() {
    layout_.width = usual_width(rows_);
    for (; is_heading(rows_[0], layout_.width) || (rows_.size() > 1 && counts_columns(rows_[0], rows_[1]));
         rows_ = rows_.subspan(1)) {
      if (rows_.size() == 1) fail("the table holds no row of numbers; give a sample per row");
      if (rows_[0].cells.size() == layout_.width) layout_.names = rows_[0].cells;
      if (rows_[0].cells.size() == layout_.width + 1) unfilled_header_ = rows_[0].cells;
      ++layout_.first_row;
    }
    // The last column is named, but empty.
    if (layout_.names.empty() && !unfilled_header_.empty()) layout_.names = unfilled_header_;
    layout_.has_header = !layout_.names.empty();
    layout_.width = std::max(layout_.width, layout_.names.size());
    while (layout_.names.size() < layout_.width)
      layout_.names.push_back(std::to_string(layout_.names.size() + 1));
  }

  [[nodiscard]] std::optional<std::size_t> column_named(std::string_view name) const {
    const std::string wanted = lower_case(name);
    auto found = std::ranges::find(layout_.names, name);
    if (found == layout_.names.end()) found = std::ranges::find(layout_.names, wanted, lower_case);
    if (found == layout_.names.end()) return std::nullopt;
    return found - layout_.names.begin();
  }

  // A model finds its inputs by name, in any order.
  bool take_known_inputs() {
    const std::vector<std::string>& known = options_.columns.inputs;
    if (known.empty() || !layout_.has_header) return false;
    Indices found;
    for (const std::string& name : known) {
      const std::optional column = column_named(name);
      if (column && std::ranges::contains(found, *column)) return false;  // repeated names tell nothing
      if (column) found.push_back(*column);
    }
    if (found.empty()) {
      options_.note("the header has none of the model's column names, so the columns are taken in order");
      return false;
    }
    for (const std::string& name : known) {
      if (!column_named(name)) fail(fmt::format("has no column '{}', which the model reads; add it", name));
    }
    layout_.inputs = found;
    inputs_known_ = true;
    return true;
  }

  // Row numbers often follow the classes, and a network would learn that.
  void drop_row_numbers() {
    if (!layout_.has_header || !names_row_numbers(layout_.names[0])) return;
    layout_.inputs.erase(layout_.inputs.begin());
    options_.note("the first column is taken for row numbers, and left out");
  }

  // How many more columns there are than the network takes; 0 if that is not known.
  [[nodiscard]] std::int64_t surplus() const {
    const std::size_t columns = layout_.inputs.size();
    if (!options_.input || columns == 0 || row_shape(options_, columns)) return 0;
    if (row_shape(options_, columns - 1)) return 1;
    if (!options_.input->sizes.empty()) {  // a picture of any size is fitted
      if (picture_side(columns) > 0) return 0;
      if (picture_side(columns - 1) > 0) return 1;
    }
    return std::ssize(layout_.inputs) - options_.input->elements();
  }

  [[nodiscard]] Indices named_targets() const {
    Indices columns;
    for (const std::string& name : options_.columns.targets) {
      std::optional column = column_named(name);
      const std::size_t number = parse_number<std::size_t>(name).value_or(0);
      if (!column && number >= 1 && number <= layout_.width) column = number - 1;
      if (!column && options_.for_model && !inputs_known_) return {};
      if (!column)
        fail(fmt::format("has no column '{}' for the target; mend the header or data.target", name));
      columns.push_back(*column);
    }
    return columns;
  }

  [[nodiscard]] Indices targets() const {
    if (Indices named = named_targets(); !named.empty()) return named;
    const Indices& free = layout_.inputs;
    if (surplus() > 1 && options_.real_targets) return {free.end() - surplus(), free.end()};
    for (const std::string_view name : kTargetNames) {
      if (const std::optional column = column_named(name)) return {*column};
    }
    if (const std::optional column = first_text_input()) return {*column};
    if (free.empty()) return {};
    const bool leads = picture_side(free.size() - 1) > 0 && looks_like_labels(free.front()) &&
                       !looks_like_labels(free.back());
    return {leads ? free.front() : free.back()};
  }

  [[nodiscard]] std::optional<std::size_t> first_text_input() const {
    for (const std::size_t column : layout_.inputs) {
      const auto holds_text = [&](const CsvRow& row) {
        return column < row.cells.size() && !row.cells[column].empty() && is_text(row.cells[column]);
      };
      if (std::ranges::all_of(rows_, holds_text)) return column;
    }
    return std::nullopt;
  }

  // Of two columns of text, such as names and labels, the wrong one may have been taken for the target.
  void refuse_text_inputs() const {
    const std::optional column = first_text_input();
    if (!column || layout_.targets.empty()) return;
    fail(
        fmt::format("column {:?} holds text, but inputs must be numbers and the target is column {:?}; "
                    "remove every column of text but the target, or write numbers in it",
                    layout_.names[*column], layout_.names[layout_.targets.front()]));
  }

  // A corner pixel has one value nearly always, or else very many.
  [[nodiscard]] bool looks_like_labels(std::size_t column) const {
    std::map<std::string_view, std::size_t> counts;
    std::size_t most = 0;
    for (const CsvRow& row : rows_) {
      if (column < row.cells.size()) most = std::max(most, ++counts[row.cells[column]]);
    }
    return counts.size() <= 100 && 10 * most <= 7 * rows_.size();
  }

  const CsvFile& file_;
  std::span<const CsvRow> rows_;
  const ReadOptions& options_;
  TableLayout layout_;
  std::vector<std::string> unfilled_header_;
  bool inputs_known_ = false;
};

}  // namespace

TableLayout find_layout(const CsvFile& file, std::span<const CsvRow> head, const ReadOptions& options,
                        bool labelled) {
  if (head.empty()) file.fail(1, "the table is empty; give a sample per row");
  return LayoutFinder(file, head, options).find(labelled);
}

std::optional<Shape> row_shape(const ReadOptions& options, std::size_t values) {
  if (!options.input) return std::nullopt;
  for (const int border : {0, options.border}) {
    Shape shape = *options.input;
    for (int& size : shape.sizes) size = std::max(size - border, 0);
    if (shape.elements() == static_cast<std::int64_t>(values)) return shape;
  }
  return std::nullopt;
}

int picture_side(std::size_t values) {
  const auto side = static_cast<std::size_t>(std::lround(std::sqrt(values)));
  return values >= kFewestPixels && side * side == values ? static_cast<int>(side) : 0;
}

}  // namespace clcnn
