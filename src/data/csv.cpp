#include "data/csv.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>
#include <utility>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace clcnn {
namespace {

constexpr std::uintmax_t kMaxCsvBytes = std::uintmax_t{4} << 30;
constexpr std::size_t kShownLength = 40;

// The last row is the one least likely to be a title. Commas come last because they may be decimal.
char find_separator(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n,;|\"") + 1);
  text.remove_prefix(text.find_last_of("\r\n") + 1);
  std::string unquoted;
  bool quoted = false;
  for (const char letter : trimmed(text)) {
    if (letter == '"') quoted = !quoted;
    if (!quoted) unquoted += letter;
  }
  for (const char separator : {';', '|', '\t'}) {
    if (unquoted.contains(separator)) return separator;
  }
  return ',';
}

std::optional<double> parse_cell(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  const char* const end = cell.data() + cell.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(cell.data() + (cell.starts_with('+') ? 1 : 0), end, value);
  if (error == std::errc::invalid_argument || stop != end) return std::nullopt;
  return error == std::errc() ? value : std::nan("");  // out of range
}

// True for 1,234 and 12.345, but not for 0,123 or 1,25.
bool may_group_thousands(std::string_view cell, std::size_t mark) {
  const std::size_t lead = cell.find_first_not_of("+-");
  return cell[lead] != '0' && mark > lead && mark - lead <= 3 && cell.size() == mark + 4 &&
         cell.find_first_of("eE") == std::string_view::npos;
}

std::string shown(std::string cell) {
  std::ranges::replace_if(cell, [](unsigned char letter) { return letter < ' '; }, ' ');
  return cell.size() > kShownLength ? cell.substr(0, kShownLength) + "..." : cell;
}

// What libcsv's callbacks collect. They cannot throw through C, so rows are visited between its calls.
struct RowCollector {
  CsvRow row;
  bool complete = false;

  static void end_cell(void* text, std::size_t size, void* self) {
    static_cast<RowCollector*>(self)->row.cells.emplace_back(
        std::string_view(static_cast<char*>(text), size));
  }
  static void end_row(int /*terminator*/, void* self) { static_cast<RowCollector*>(self)->complete = true; }

  void hand_over(const std::function<void(const CsvRow&)>& visit) {
    if (!std::exchange(complete, false)) return;
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) visit(row);
    row.cells.clear();
  }
};

// The header that pandas writes for unnamed columns: 0, 1, 2 and so on.
bool numbers_its_columns(const CsvRow& row) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (row.cells[column] != std::to_string(column)) return false;
  }
  return row.cells.size() > 2;
}

}  // namespace

bool is_text(const std::string& cell) {
  return !parse_cell(cell);
}

bool is_heading(const CsvRow& row, std::size_t width) {
  return std::ranges::all_of(row.cells, is_text) ||
         (row.cells.size() < width && !row.cells[0].empty() && is_text(row.cells[0]));
}

CsvFile::CsvFile(std::filesystem::path path) : path_(std::move(path)), file_(path_, kMaxCsvBytes) {
  if (file_.text().contains('\0')) fail(1, "is UTF-16 or not text at all; save it as CSV in UTF-8");
  separator_ = find_separator(without_bom(file_.text()));
}

void CsvFile::for_each_row(const std::function<void(const CsvRow&)>& visit, std::size_t most_lines) const {
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> release(&parser, csv_free);
  csv_set_delim(&parser, separator_);
  RowCollector collector;
  for (std::string_view rest = without_bom(file_.text()); !rest.empty();) {
    auto length = static_cast<std::size_t>(
        std::ranges::find_if(rest, [](char letter) { return letter == '\r' || letter == '\n'; }) -
        rest.begin());
    length = std::min(rest.size(), length + (rest.substr(length).starts_with("\r\n") ? 2 : 1));
    if (++collector.row.line > most_lines) return;
    if (csv_parse(&parser, rest.data(), length, RowCollector::end_cell, RowCollector::end_row, &collector) !=
        length) {
      fail(collector.row.line, csv_strerror(csv_error(&parser)));
    }
    collector.hand_over(visit);
    rest.remove_prefix(length);
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&parser, RowCollector::end_cell, RowCollector::end_row, &collector) != 0) {
    fail(collector.row.line, "the file ends inside a quoted cell; close the quote");
  }
  collector.hand_over(visit);
}

std::optional<double> CsvFile::number(const CsvRow& row, std::size_t column) {
  const std::string& cell = row.cells[column];
  const std::optional<double> value = parse_cell(cell);
  const std::size_t mark = cell.find_first_of(".,");
  if (!value || mark == std::string::npos) return value;
  if (decimal_mark_ == 0) {
    decimal_mark_ = cell[mark];
    first_marked_line_ = row.line;
    first_marked_cell_ = cell;
  } else if (decimal_mark_ != cell[mark]) {
    fail(row.line, fmt::format("'{}' and line {}'s '{}' have different decimal marks; use one, without "
                               "thousands separators",
                               shown(cell), first_marked_line_, shown(first_marked_cell_)));
  }
  mark_is_certain_ = mark_is_certain_ || !may_group_thousands(cell, mark);
  return value;
}

double CsvFile::finite_number(const CsvRow& row, std::size_t column) {
  const std::optional<double> value = number(row, column);
  if (!value || !std::isfinite(*value)) {
    fail(row.line, fmt::format("column {} holds '{}'; write a plain, finite number there", column + 1,
                               shown(row.cells[column])));
  }
  return *value;
}

void CsvFile::check_decimal_marks() const {
  const char usual = separator_ == ';' ? ',' : '.';
  if (decimal_mark_ == 0 || decimal_mark_ == usual || mark_is_certain_) return;
  fail(first_marked_line_, fmt::format("'{}' may be a fraction or thousands; write fractions with '{}', and "
                                       "thousands without a separator",
                                       first_marked_cell_, usual));
}

void CsvFile::fail(std::size_t line, std::string_view problem) const {
  throw InputError(fmt::format("{}: line {}: {}", path_.string(), line, problem));
}

InputRows read_input_rows(const std::filesystem::path& path, const Shape& shape) {
  const auto width = static_cast<std::size_t>(shape.elements());
  InputRows rows{{shape}, {}};
  auto& values = rows.samples.values.emplace<std::vector<double>>();
  std::size_t last_heading = 0;
  CsvFile file(path);
  file.for_each_row([&](const CsvRow& row) {
    if (values.empty() && is_heading(row, width)) {
      last_heading = row.line;
      return;
    }
    if (row.cells.size() != width) {
      file.fail(row.line, fmt::format("has {} value(s), but the network takes {}; give one sample per row, "
                                      "separated by commas, semicolons or tabs",
                                      row.cells.size(), width));
    }
    for (std::size_t column = 0; column < width; ++column) values.push_back(file.finite_number(row, column));
    if (++rows.samples.count == 1 && numbers_its_columns(row)) {
      rows.notes.push_back(fmt::format("{}: line {} is read as a sample; remove it if it numbers the columns",
                                       path.string(), row.line));
    }
  });
  file.check_decimal_marks();
  if (values.empty()) {
    throw InputError(
        fmt::format("{}: holds no row of numbers; give {} per row, separated by commas, "
                    "semicolons or tabs",
                    path.string(), width));
  }
  if (last_heading != 0) {
    rows.notes.push_back(
        fmt::format("{}: the text up to line {} is taken for a header", path.string(), last_heading));
  }
  return rows;
}

}  // namespace clcnn
