#include "network/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "network/limits.h"
#include "support/error.h"

namespace clcnn {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

// Letters that only make up a difference in length count half, so that "kernel_size" is near "size".
std::string_view nearest(const std::string& name, const Names& known) {
  const auto distance = [&](std::string_view other) {
    const std::size_t gap = std::max(name.size(), other.size()) - std::min(name.size(), other.size());
    return 2 * edit_distance(name, other) - gap;
  };
  return *std::ranges::min_element(
      known, [&](std::string_view a, std::string_view b) { return distance(a) < distance(b); });
}

std::string describe(const Range& range) {
  std::string text = "a number";
  if (range.low != Range{}.low)
    text += fmt::format(" {} {}", range.open_low ? "above" : "of at least", range.low);
  if (range.high != Range{}.high)
    text += fmt::format(" and {} {}", range.open_high ? "below" : "at most", range.high);
  return text;
}

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace

Keys::Keys(const Json& object, std::string prefix) : object_(&object), prefix_(std::move(prefix)) {}

void Keys::allow(const Names& known, std::string_view owner) const {
  for (auto item = object_->begin(); item != object_->end(); ++item) {
    if (std::ranges::contains(known, item.key())) continue;
    const std::string key = excerpt(item.key());
    fail(key, fmt::format("unknown key; the nearest is \"{}\" ({} takes {})", nearest(key, known), owner,
                          fmt::join(known, ", ")));
  }
}

bool Keys::has(std::string_view key) const {
  return object_->contains(std::string(key));
}

const Json& Keys::peek(std::string_view key) const {
  static const Json kAbsent;
  return has(key) ? object_->at(std::string(key)) : kAbsent;
}

void Keys::fail(std::string_view key, std::string_view problem) const {
  throw InputError(fmt::format("{}{}: {}", prefix_, key, problem));
}

void Keys::expect(std::string_view key, const Json& value, std::string_view expected) const {
  if (!has(key)) fail(key, fmt::format("missing; set it to {}", expected));
  fail(key, fmt::format("must be {}, not {}", expected, excerpt(json_text(value))));
}

Json Keys::take(std::string_view key, const Json& fallback) {
  Json value = has(key) ? object_->at(std::string(key)) : fallback;
  if (!value.is_null()) settings_.push_back({std::string(key), json_text(value), value == fallback});
  return value;
}

std::int64_t Keys::whole(std::string_view key, const Json& value, std::int64_t low, std::int64_t high) const {
  const double number = value.is_number() ? value.get<double>() : std::nan("");
  if (number != std::floor(number) || number < static_cast<double>(low) ||
      number > static_cast<double>(high)) {
    expect(key, value, fmt::format("a whole number from {} to {}", low, high));
  }
  return static_cast<std::int64_t>(number);
}

std::vector<int> Keys::wholes(std::string_view key, const Json& list, int low) const {
  std::vector<int> result;
  for (const Json& item : list) result.push_back(static_cast<int>(whole(key, item, low, kMaxElements)));
  return result;
}

double Keys::real(std::string_view key, const Json& value, const Range& range) const {
  const double number = value.is_number() ? value.get<double>() : std::nan("");
  const bool above = range.open_low ? number > range.low : number >= range.low;
  const bool below = range.open_high ? number < range.high : number <= range.high;
  if (!above || !below) expect(key, value, describe(range));
  return number;
}

Keys Keys::object(std::string_view key) const {
  static const Json kNone = Json::object();
  const Json& value = has(key) ? object_->at(std::string(key)) : kNone;
  if (!value.is_object()) expect(key, value, "an object, {...}");
  return {value, fmt::format("{}{}.", prefix_, key)};
}

std::vector<Keys> Keys::objects(std::string_view key) const {
  const std::string expected = fmt::format("a list of 1 to {} objects", kMaxLayers);
  if (!has(key)) expect(key, {}, expected);
  const Json& list = object_->at(std::string(key));
  if (!list.is_array() || list.empty() || list.size() > kMaxLayers) expect(key, list, expected);
  std::vector<Keys> result;
  for (const Json& item : list) {
    if (!item.is_object()) expect(key, item, expected);
    result.emplace_back(item, fmt::format("{}{}.{}.", prefix_, key, result.size()));
  }
  return result;
}

bool Keys::boolean(std::string_view key, bool fallback) {
  const Json value = take(key, fallback);
  if (!value.is_boolean()) expect(key, value, "true or false");
  return value.get<bool>();
}

int Keys::integer(std::string_view key, int low, std::optional<int> fallback) {
  return static_cast<int>(whole(key, take(key, or_null(fallback)), low, kMaxElements));
}

std::uint32_t Keys::unsigned_integer(std::string_view key, std::uint32_t fallback) {
  return whole(key, take(key, fallback), 0, std::numeric_limits<std::uint32_t>::max());
}

double Keys::number(std::string_view key, const Range& range, std::optional<double> fallback) {
  return real(key, take(key, or_null(fallback)), range);
}

std::vector<double> Keys::numbers(std::string_view key, const Range& range,
                                  const std::vector<double>& fallback) {
  const Json list = take(key, fallback);
  if (!list.is_array()) expect(key, list, "a list of numbers");
  std::vector<double> result;
  for (const Json& item : list) result.push_back(real(key, item, range));
  return result;
}

double Keys::learning_rate(std::optional<double> fallback, std::string_view key) {
  const double rate = number(key, kNonNegative, fallback);
  if (rate != 0 && (rate < 1e-37 || rate > 1e38)) expect(key, rate, "0, or from 1e-37 to 1e38");
  return rate;
}

std::string Keys::text(std::string_view key) {
  const Json value = take(key, {});
  if (!value.is_string() || value.get<std::string>().empty()) expect(key, value, "some text in quotes");
  return value.get<std::string>();
}

std::vector<std::string> Keys::texts(std::string_view key) {
  if (!has(key)) return {};
  const Json value = take(key, {});
  std::vector<std::string> result;
  for (const Json& item : value.is_array() ? value : Json::array({value})) {
    if (!item.is_string()) expect(key, value, "a name in quotes, or a list of them");
    result.push_back(item.get<std::string>());
  }
  return result;
}

std::size_t Keys::choice(std::string_view key, std::span<const std::string_view> names,
                         std::optional<std::size_t> fallback) {
  const Json value = take(key, fallback ? Json(names[*fallback]) : Json());
  const auto found = std::ranges::find(names, value.is_string() ? value.get<std::string>() : "");
  if (found == names.end()) expect(key, value, fmt::format("one of {}", fmt::join(names, ", ")));
  return found - names.begin();
}

std::vector<int> Keys::sizes(std::string_view key, int low, std::optional<int> fallback,
                             std::string_view word) {
  const Json value = take(key, or_null(fallback));
  if (!word.empty() && value == Json(word)) return {};
  if (value.is_number()) return wholes(key, Json::array({value}), low);
  if (!value.is_array() || value.empty() || value.size() > kMaxAxes) {
    expect(key, value,
           fmt::format("{}a number or a list with one per axis, such as [height, width]",
                       word.empty() ? "" : fmt::format("\"{}\", ", word)));
  }
  return wholes(key, value, low);
}

std::optional<Shape> Keys::shape(std::string_view key) {
  if (!has(key)) return {};
  const Json list = take(key, {});
  if (!list.is_array() || list.empty() || list.size() > 1 + kMaxAxes) {
    expect(key, list, fmt::format("a list of the channels and 0 to {} sizes, such as [1, 28, 28]", kMaxAxes));
  }
  const std::vector<int> dims = wholes(key, list, 1);
  if (!within_element_limit(1, dims)) expect(key, list, "a shape of under 2^31 elements");
  return Shape{dims.front(), {dims.begin() + 1, dims.end()}};
}

std::vector<std::vector<int>> Keys::table(std::string_view key) {
  if (!has(key)) return {};
  const Json list = take(key, {});
  constexpr std::string_view kExpected = "a list of lists, such as [[0, 1], [1, 2]]";
  if (!list.is_array() || list.empty()) expect(key, list, kExpected);
  std::vector<std::vector<int>> rows;
  for (const Json& row : list) {
    if (!row.is_array()) expect(key, list, kExpected);
    rows.push_back(wholes(key, row, 0));
  }
  return rows;
}

}  // namespace clcnn
