#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "layers/catalogue.h"
#include "layers/datastring.h"
#include "layers/lowering.h"
#include "network/algorithm.h"
#include "network/network.h"
#include "support/text.h"

namespace clcnn {
namespace {

using Table = std::vector<std::vector<int>>;

// The input maps of each filter of a convolution that has no table of its own.
Table grouped_table(int channels, int filters, int groups) {
  Table table(filters, std::vector<int>(channels / groups));
  for (int filter = 0; filter < filters; ++filter) {
    std::iota(table[filter].begin(), table[filter].end(), filter / (filters / groups) * (channels / groups));
  }
  return table;
}

int highest_map(const Table& table) {
  int highest = -1;
  for (const auto& row : table) {
    for (const int map : row) highest = std::max(highest, map);
  }
  return highest;
}

bool all_are(const std::vector<int>& values, int value) {
  return std::ranges::all_of(values, [&](int each) { return each == value; });
}

// The original's lists A to F: the table by filter, the table by input map, and each weight's filter.
std::array<std::vector<int>, 6> index_lists(const Table& table, int channels, int taps) {
  std::array<std::vector<int>, 6> lists;
  auto& [maps, map_offsets, filters, filter_offsets, starts, owners] = lists;
  std::vector<std::vector<std::pair<int, int>>> uses(channels);  // the filter, and where its weights start
  map_offsets = {0};
  for (int filter = 0; filter < std::ssize(table); ++filter) {
    for (const int map : table[filter]) {
      // A repeated entry names the first one's weights again.
      const bool repeated = !uses[map].empty() && uses[map].back().first == filter;
      const int start = repeated ? uses[map].back().second : static_cast<int>(maps.size()) * taps + filter;
      uses[map].emplace_back(filter, start);
      maps.push_back(map);
    }
    map_offsets.push_back(static_cast<int>(maps.size()));
    owners.insert(owners.end(), table[filter].size() * taps + 1, filter);
  }
  filter_offsets = {0};
  for (const auto& map_uses : uses) {
    for (const auto& [filter, start] : map_uses) {
      filters.push_back(filter);
      starts.push_back(start);
    }
    filter_offsets.push_back(static_cast<int>(filters.size()));
  }
  return lists;
}

class Conv final : public LayerBody {
 public:
  explicit Conv(Keys& keys)
      : filters_(keys.integer("filters", 1)),
        window_{keys.sizes("size", 1), keys.sizes("stride", 1, 1), keys.sizes("padding", 0, 0, "same"),
                keys.sizes("dilation", 1, 1)},
        groups_(keys.integer("groups", 1, 1)),
        bias_(keys.boolean("bias", true)),
        table_(keys.table("connections")),
        algorithm_(static_cast<Contraction::Algorithm>(keys.choice("algorithm", kAlgorithms))) {
    if (filters_ % groups_ != 0) keys.fail("groups", fmt::format("must divide the {} filters", filters_));
    if (table_.empty()) return;
    if (groups_ != 1) keys.fail("groups", "cannot be combined with connections; remove one of them");
    if (std::ssize(table_) != filters_) {
      keys.fail("connections",
                fmt::format("has {} lists; give one for each of the {} filters", table_.size(), filters_));
    }
    if (highest_map(table_) < 0) keys.fail("connections", "connects nothing; list each filter's input maps");
  }

  void lower(Lowering& lowering) const override {
    const Shape input = lowering.input();
    if (input.channels % groups_ != 0) {
      lowering.fail(fmt::format("groups is {}, but must divide the channels of the input {}", groups_,
                                shape_text(input)));
    }
    if (highest_map(table_) >= input.channels) {
      lowering.fail(fmt::format("connections names map {}, but the input {} has maps 0 to {}",
                                highest_map(table_), shape_text(input), input.channels - 1));
    }
    const PlacedWindow window = lowering.place(window_);
    std::vector<int> dims = table_.empty() ? std::vector{filters_, input.channels / groups_} : std::vector{0};
    for (const auto& row : table_) dims.front() += static_cast<int>(row.size());
    dims.append_range(window.sizes);
    Contraction op{.window = window.axes,
                   .groups = groups_,
                   .table = table_,
                   .weight = lowering.parameter("weight", dims),
                   .algorithm = algorithm_};
    const double products = static_cast<double>(lowering.parameters()) / filters_;
    if (bias_) op.bias = lowering.parameter("bias", {filters_});
    lowering.emit(std::move(op), {filters_, window.outputs}, 2 * products);
  }

  [[nodiscard]] std::optional<OriginalForm> original_form(const Shape& input) const override {
    const bool padded = window_.padding.empty() ? !all_are(window_.size, 1) : !all_are(window_.padding, 0);
    if (input.sizes.size() != 2 || !bias_ || padded || !all_are(window_.stride, 1) ||
        !all_are(window_.dilation, 1)) {
      return {};
    }
    const Table table = table_.empty() ? grouped_table(input.channels, filters_, groups_) : table_;
    // The original takes the number of input maps from the table.
    if (highest_map(table) != input.channels - 1) return {};
    const int height = window_.size.front();
    const int width = window_.size.back();
    OriginalForm form;
    for (const int value : {input.channels, filters_, input.sizes[1], input.sizes[0], width, height}) {
      form.fields.push_back(std::to_string(value));
    }
    for (const auto& list : index_lists(table, input.channels, height * width)) {
      form.fields.push_back(list_field(list));
    }
    for (const auto& row : table) form.row_lengths.push_back(std::ssize(row) * height * width);
    return form;
  }

  [[nodiscard]] double input_length(std::size_t axis, double output) const override {
    return window_.input_length(axis, output);
  }

 private:
  int filters_;
  WindowSizes window_;
  int groups_;
  bool bias_;
  Table table_;
  Contraction::Algorithm algorithm_;
};

Table read_table(const Datastring& line) {
  const std::vector<int> maps = line.indices("A");
  const std::vector<int> offsets = line.indices("B");
  if (std::ssize(offsets) - 1 != line.count("O") || offsets.front() != 0 ||
      offsets.back() != std::ssize(maps) || !std::ranges::is_sorted(offsets)) {
    line.fail("B", "must rise from 0 to the length of A, in one step for each output map");
  }
  Table table;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    table.emplace_back(maps.begin() + offsets[row], maps.begin() + offsets[row + 1]);
  }
  if (highest_map(table) != line.count("I") - 1) line.fail("I", "is not the highest map in A plus 1");
  // D has an entry for each input map, so the line is at least as long as the number that it claims.
  if (std::ssize(line.indices("D")) - 1 != line.count("I")) line.fail("D", "must have I + 1 entries");
  return table;
}

// Whether the table says no more than the header's `groups` does.
bool is_grouped(const Table& table, int channels, const Settings& settings) {
  int groups = 1;
  for (const Setting& setting : settings) {
    if (setting.key == "groups") groups = parse_number<int>(setting.value).value_or(0);
  }
  const auto filters = static_cast<int>(table.size());
  if (groups < 1 || channels % groups != 0 || filters % groups != 0) return false;
  for (const auto& row : table) {
    if (std::ssize(row) != channels / groups) return false;
  }
  return table == grouped_table(channels, filters, groups);
}

void read_original_conv(const Datastring& line, Settings& settings) {
  const Table table = read_table(line);
  const int channels = line.count("I");
  if (!is_grouped(table, channels, settings)) settings.push_back({"connections", fmt::format("{}", table)});
  settings.push_back({"filters", std::to_string(table.size())});
  settings.push_back(list_setting("size", {line.count("fh"), line.count("fw")}));
  settings.push_back(list_setting("input_shape", {channels, line.count("H"), line.count("W")}));
}

}  // namespace

LayerType conv_type() {
  return {.name = "conv",
          .datastring = "ConvLayer",
          .field_keys = {"filters", "size", "stride", "padding", "dilation", "groups", "bias", "connections"},
          .header_keys = {"algorithm"},
          .weights = LayerType::Weights::Filters,
          .read = read_body<Conv>,
          .original = OriginalType{
              .name = "ConvolutionalLayer",
              .fields = {"I", "O", "W", "H", "fw", "fh", "A", "B", "C", "D", "E", "F"},
              .keys = {"filters", "size", "stride", "padding", "dilation", "connections", "input_shape"},
              .read = read_original_conv}};
}

}  // namespace clcnn
