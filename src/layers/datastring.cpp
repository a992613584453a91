#include "layers/datastring.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace clcnn {

Datastring::Datastring(std::string_view text, const Names& own, std::string place)
    : place_(std::move(place)), names_{"kind", "nIn", "nOut", "activation", "learning_rate"} {
  names_.append_range(own);
  names_.emplace_back("weights");
  fields_ = split(text, ':', names_.size() + 1);
  if (fields_.size() < names_.size()) {
    fail(names_[fields_.size()], fmt::format("missing: a {} has {} fields", fields_.front(), names_.size()));
  }
  if (fields_.size() > names_.size()) {
    fail("weights",
         fmt::format("a colon follows, but a {} has only {} fields", fields_.front(), names_.size()));
  }
}

std::size_t Datastring::index(std::string_view field) const {
  return std::ranges::find(names_, field) - names_.begin();
}

std::string_view Datastring::text(std::string_view field) const {
  return fields_.at(index(field));
}

int Datastring::count(std::string_view field) const {
  const auto value = parse_number<int>(text(field));
  if (!value || *value < 1) {
    fail(field, fmt::format("\"{}\" is not a whole number from 1 to 2^31 - 1", excerpt(text(field))));
  }
  return *value;
}

std::vector<int> Datastring::indices(std::string_view field) const {
  std::vector<int> values;
  for (const std::string_view item : split(text(field), ';')) {
    const auto value = parse_number<int>(item);
    if (!value || *value < 0) fail(field, fmt::format("\"{}\" is not an index", excerpt(item)));
    values.push_back(*value);
  }
  return values;
}

void Datastring::fail(std::string_view field, std::string_view problem) const {
  throw InputError(fmt::format("{}, field {} ({}): {}; the file is damaged, so copy or train it again",
                               place_, index(field) + 1, field, problem));
}

std::string list_field(std::span<const int> items) {
  return fmt::to_string(fmt::join(items, ";"));
}

Setting list_setting(std::string key, const std::vector<int>& items) {
  return {std::move(key), fmt::format("[{}]", fmt::join(items, ","))};
}

}  // namespace clcnn
