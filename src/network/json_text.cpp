#include "network/json_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "network/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace clcnn {
namespace {

// A pass that builds nothing, to find what the library would accept silently or explain badly.
class Checker final : public Json::json_sax_t {
 public:
  Checker(std::string_view text, const std::string& source, std::size_t most_keys)
      : text_(text), source_(source), most_keys_(most_keys) {}

  bool null() override { return item(); }
  bool boolean(bool) override { return item(); }
  bool number_integer(number_integer_t) override { return item(); }
  bool number_unsigned(number_unsigned_t) override { return item(); }
  bool number_float(number_float_t, const string_t&) override { return item(); }
  bool string(string_t&) override { return item(); }
  bool binary(binary_t&) override { return item(); }
  bool start_object(std::size_t) override { return open(); }
  bool start_array(std::size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    Level& level = levels_.back();
    level.key = name;
    if (!level.keys.insert(name).second) fail(fmt::format("{} is given twice; keep one", place()));
    if (level.keys.size() > most_keys_)
      fail(fmt::format("an object has more than {} keys, the limit", most_keys_));
    return true;
  }

  bool parse_error(std::size_t position, const std::string&, const Json::exception& error) override {
    const std::string_view before = text_.substr(0, position - 1);
    const auto line = 1 + std::count(before.begin(), before.end(), '\n');
    std::string_view reason = error.what();
    if (reason.ends_with("unexpected '}'; expected string literal") ||
        reason.ends_with("unexpected ']'; expected '[', '{', or a literal")) {
      fail(fmt::format("line {}: a trailing comma comes before the closing bracket; remove it", line));
    }
    // The library's text starts with its error code, and may end with the bytes that it read.
    const std::size_t dash = reason.find(" - ");
    reason = dash == std::string_view::npos ? "a number is too large" : reason.substr(dash + 3);
    fail(fmt::format("line {}: not valid JSON ({}); check the quotes, commas and brackets there", line,
                     reason.substr(0, reason.find("; last read"))));
  }

 private:
  struct Level {
    std::set<std::string> keys;  // none in a list
    std::string key;
    int items = 0;
  };

  bool item() {
    if (!levels_.empty()) ++levels_.back().items;
    return true;
  }
  bool open() {
    levels_.emplace_back();
    if (levels_.size() > kMaxNesting) fail(fmt::format("nested more than {} deep, the limit", kMaxNesting));
    return true;
  }
  bool close() {
    levels_.pop_back();
    return item();
  }
  [[nodiscard]] std::string place() const {
    std::string path;
    for (const Level& level : levels_) {
      if (!path.empty()) path += '.';
      path += level.keys.empty() ? std::to_string(level.items) : excerpt(level.key);
    }
    return path;
  }
  [[noreturn]] void fail(const std::string& message) const { throw InputError(source_ + ": " + message); }

  std::string_view text_;
  const std::string& source_;
  std::size_t most_keys_;
  std::vector<Level> levels_;
};

// One past a list's end appends to it.
std::size_t list_index(const Json& list, std::string_view step, const std::string& source) {
  const auto index = parse_number<std::size_t>(step);
  if (!index || *index > list.size()) {
    throw InputError(fmt::format("{}: \"{}\" is no place in a list of {} items; count them from 0", source,
                                 excerpt(step), list.size()));
  }
  return *index;
}

}  // namespace

void check_json(std::string_view text, const std::string& source, std::size_t most_keys) {
  Checker checker(text, source, most_keys);
  Json::sax_parse(text, &checker, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
}

Json parse_json(std::string_view text, const std::string& source) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw InputError(source + ": the file is UTF-16; save it as UTF-8");
  }
  check_json(text, source, kMaxKeys);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

Json parse_value(std::string_view text, const std::string& source) {
  if (text.starts_with('[') || text.starts_with('{') || Json::accept(text)) return parse_json(text, source);
  return std::string(text);
}

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void set_place(Json& root, std::string_view place, Json value, const std::string& source) {
  const std::vector<std::string_view> steps = split(place, '.', kMaxNesting);
  Json* parent = nullptr;
  Json* at = &root;
  for (const std::string_view step : steps) {
    parent = at;
    if (at->is_array()) {
      at = &(*at)[list_index(*at, step, source)];
    } else if (at->is_object() || at->is_null()) {
      at = &(*at)[std::string(step)];
    } else {
      throw InputError(fmt::format("{}: {} has no part \"{}\"; set the whole value", source,
                                   excerpt(json_text(*at)), excerpt(step)));
    }
  }
  if (!value.is_null()) {
    *at = std::move(value);
  } else if (parent->is_array()) {
    parent->erase(list_index(*parent, steps.back(), source));
  } else {
    parent->erase(std::string(steps.back()));
  }
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLength = 48;
  std::string result(text.substr(0, kLength));
  std::ranges::replace_if(result, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, '?');
  return text.size() > kLength ? result + "..." : result;
}

}  // namespace clcnn
