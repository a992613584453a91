#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "formats/encog.h"
#include "network/activations.h"
#include "network/json_text.h"
#include "network/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace clcnn {
namespace {

struct EncogLine {
  std::size_t number = 0;
  std::string_view text;
};

// The file's lines, sorted by what they belong to.
class EncogFile {
 public:
  EncogFile(std::string_view text, const std::string& source) : source_(source) {
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
      const EncogLine line{number, trimmed(text.substr(0, end))};
      text.remove_prefix(end);
      if (!line.text.empty() && !line.text.starts_with("//")) add(line);
    }
  }

  [[noreturn]] void fail(const EncogLine& line, std::string_view problem) const {
    throw InputError(fmt::format("{}: line {}: {}", source_, line.number, problem));
  }

  [[noreturn]] void damaged(std::string_view key, std::string_view problem) const {
    const std::string place =
        has(key) ? fmt::format("line {}, {}", keys_.at(key).number, key) : std::string(key);
    throw InputError(fmt::format("{}: {}: {}; the file is damaged or cut short, so copy or save it again",
                                 source_, place, problem));
  }

  [[nodiscard]] bool has(std::string_view key) const { return keys_.contains(key); }
  [[nodiscard]] const std::vector<EncogLine>& activations() const { return activations_; }

  [[nodiscard]] const EncogLine& value(std::string_view key) const {
    if (!has(key)) damaged(key, "missing from [BASIC:NETWORK]");
    return keys_.at(key);
  }

  [[nodiscard]] std::vector<double> numbers(const EncogLine& line) const {
    std::vector<double> values;
    for (const std::string_view item : split(line.text, ',')) {
      const auto number = parse_number<double>(trimmed(item));
      if (!number || !std::isfinite(*number))
        fail(line,
             fmt::format(R"("{}" is not a finite number; mend it, or save the file again)", excerpt(item)));
      values.push_back(*number);
    }
    return values;
  }

  // A list of `length` numbers, which may stand in a block of its own.
  [[nodiscard]] std::vector<double> reals(std::string_view key, std::optional<double> length) const {
    std::vector<EncogLine> lines{value(key)};
    if (lines.front().text.starts_with("##")) {
      const auto block = parse_number<std::size_t>(lines.front().text.substr(2));
      if (!block || *block >= blocks_.size()) damaged(key, "its block of numbers is missing");
      lines = blocks_[*block];
    }
    std::vector<double> values;
    for (const EncogLine& line : lines) values.append_range(numbers(line));
    if (length && static_cast<double>(values.size()) != *length)
      damaged(key, fmt::format("{} values, but the layers need {}", values.size(), *length));
    return values;
  }

  [[nodiscard]] std::vector<int> counts(std::string_view key, std::optional<double> length) const {
    std::vector<int> values;
    for (const double count : reals(key, length)) {
      if (count < 0 || count > kMaxElements || count != std::floor(count))
        damaged(key, fmt::format("{} is not a count", count));
      values.push_back(static_cast<int>(count));
    }
    return values;
  }

 private:
  void add(const EncogLine& line) {
    if (!std::exchange(started_, true)) return check_first(line);
    if (line.text.starts_with('[')) {
      section_ = line.text;
    } else if (section_ == "[BASIC:ACTIVATION]") {
      activations_.push_back(line);
    } else if (section_ == "[BASIC:NETWORK]") {
      add_to_network(line);
    }
  }

  void check_first(const EncogLine& line) const {
    const std::vector<std::string_view> fields = split(line.text, ',', 6);
    if (fields.size() < 5) fail(line, "the header has too few fields; copy or save the file again");
    if (fields[1] != "BasicNetwork") {
      fail(line, fmt::format(R"(it holds a "{}"; give a feed-forward BasicNetwork)", excerpt(fields[1])));
    }
    if (parse_number<int>(fields[4]).value_or(2) > 1) {
      fail(line, fmt::format(R"(its format version is "{}"; save it with Encog 3, which writes version 1)",
                             excerpt(fields[4])));
    }
  }

  void add_to_network(const EncogLine& line) {
    if (line.text.starts_with("##")) {
      in_block_ = line.text != "##end";
      if (in_block_) blocks_.emplace_back();
    } else if (in_block_) {
      blocks_.back().push_back(line);
    } else {
      const std::vector<std::string_view> sides = split(line.text, '=', 2);
      if (sides.size() != 2) fail(line, "not KEY=VALUE; the file is damaged, so copy or save it again");
      if (!keys_.emplace(trimmed(sides[0]), EncogLine{line.number, trimmed(sides[1])}).second)
        fail(line, fmt::format("{} is given twice; remove one", excerpt(sides[0])));
    }
  }

  const std::string& source_;
  bool started_ = false;
  bool in_block_ = false;
  std::string_view section_;
  std::map<std::string_view, EncogLine> keys_;
  std::vector<std::vector<EncogLine>> blocks_;
  std::vector<EncogLine> activations_;
};

// The neurons of each layer, from the output to the input.
struct Neurons {
  std::vector<int> real;
  std::vector<int> all;  // with the bias neuron
};

Neurons read_neurons(const EncogFile& file) {
  Neurons neurons{.real = file.counts("layerFeedCounts", {})};
  const std::size_t layers = neurons.real.size();
  if (layers < 2 || layers > kMaxLayers)
    file.fail(file.value("layerFeedCounts"), fmt::format("give a network of 2 to {} layers", kMaxLayers));
  if (file.value("hasContext").text != "f") {
    file.fail(file.value("hasContext"),
              "the network is recurrent, with context neurons; give a feed-forward one");
  }
  neurons.all = file.counts("layerCounts", layers);
  for (std::size_t l = 0; l < layers; ++l) {
    const int extra = neurons.all[l] - neurons.real[l];
    if (neurons.real[l] == 0 || extra < 0 || extra > 1)
      file.damaged("layerCounts", "does not fit layerFeedCounts");
  }
  if (file.activations().size() != layers) {
    file.damaged("[BASIC:ACTIVATION]",
                 fmt::format("{} lines for {} layers", file.activations().size(), layers));
  }
  return neurons;
}

// The activation's keys in a config's layer.
std::string activation_keys(const EncogFile& file, const EncogLine& line) {
  const std::vector<std::string_view> fields = split(line.text, ',', 2);
  std::string_view name = trimmed(fields[0]);
  if (name.size() > 1 && name.starts_with('"') && name.ends_with('"')) name = name.substr(1, name.size() - 2);
  if (name.starts_with(kEncogPackage)) name.remove_prefix(kEncogPackage.size());
  if (name == "ActivationLinear") return R"("activation": "linear")";
  if (name == "ActivationSoftMax") return R"("activation": "softmax")";
  for (const ActivationInfo& info : element_activations()) {
    if (info.encog_name.empty() || name != fmt::format("Activation{}", info.encog_name)) continue;
    const std::vector<double> arguments =
        fields.size() == 2 ? file.numbers({line.number, fields[1]}) : std::vector<double>{};
    if (arguments.size() < info.arguments.size()) {
      file.fail(line,
                fmt::format("{} takes {} number(s); add them after its name", name, info.arguments.size()));
    }
    if (info.name == "threshold_relu" && arguments[0] == 0) return R"("activation": "relu")";
    std::string keys = fmt::format(R"("activation": "{}")", info.name);
    for (std::size_t i = 0; i < info.arguments.size(); ++i)
      keys += fmt::format(R"(, "{}": {})", info.arguments[i].key, arguments[i]);
    return keys;
  }
  file.fail(line, fmt::format(R"(clcnn cannot express the activation "{}"; give the layer another in Encog)",
                              excerpt(name)));
}

Config read_network(const EncogFile& file, const Neurons& neurons, const std::string& source) {
  std::vector<std::string> layers;
  for (std::size_t l = neurons.real.size() - 1; l-- > 0;) {
    layers.push_back(fmt::format(R"({{"type": "dense", "units": {}, "bias": {}, {}}})", neurons.real[l],
                                 neurons.all[l + 1] > neurons.real[l + 1],
                                 activation_keys(file, file.activations()[l])));
  }
  return parse_config(
      fmt::format(
          R"({{"precision": "fp64", "loss": "squared_error", "optimizer": {{"type": "rprop"}}, "layers": [{}]}})",
          fmt::join(layers, ",")),
      {}, source);
}

// Where each layer starts in a list that has size(l) entries for layer l, and then the list's length.
template <typename Size>
std::vector<double> read_starts(const EncogFile& file, std::string_view key, std::size_t layers,
                                const Size& size) {
  std::vector<double> starts{0};
  for (std::size_t l = 0; l < layers; ++l) starts.push_back(starts.back() + size(l));
  if (!std::ranges::equal(file.reals(key, layers), std::span(starts).first(layers)))
    file.damaged(key, "does not follow from the layers' sizes");
  return starts;
}

Weights read_weights(const EncogFile& file, const Neurons& neurons) {
  const std::size_t layers = neurons.real.size();
  const std::vector<double> first_neuron =
      read_starts(file, "layerIndex", layers, [&](std::size_t l) { return neurons.all[l]; });
  const std::vector<double> first_weight = read_starts(file, "weightIndex", layers, [&](std::size_t l) {
    return l + 1 < layers ? 1.0 * neurons.real[l] * neurons.all[l + 1] : 0;
  });
  const std::vector<double> flat = file.reals("weights", first_weight.back());
  // Encog takes a bias neuron's value from here, and not from biasActivation.
  const std::vector<double> values = file.reals("output", first_neuron.back());

  Weights weights;
  for (std::size_t l = layers - 1; l-- > 0;) {
    const int inputs = neurons.real[l + 1];
    const bool has_bias = neurons.all[l + 1] > inputs;
    std::vector<double>& matrix = weights.emplace_back();
    std::vector<double> biases;
    auto row = flat.begin() + static_cast<std::ptrdiff_t>(first_weight[l]);
    for (int unit = 0; unit < neurons.real[l]; ++unit, row += neurons.all[l + 1]) {
      matrix.insert(matrix.end(), row, row + inputs);
      if (has_bias)
        biases.push_back(row[inputs] * values[static_cast<std::size_t>(first_neuron[l + 1]) + inputs]);
    }
    if (!std::ranges::all_of(biases, [](double bias) { return std::isfinite(bias); }))
      file.damaged("output", "a bias neuron's value times its weight is not finite");
    if (has_bias) weights.push_back(std::move(biases));
  }
  return weights;
}

}  // namespace

bool looks_like_encog(std::string_view text) {
  text = trimmed(without_bom(text));
  while (text.starts_with("//")) text = trimmed(text.substr(std::min(text.find('\n'), text.size())));
  return text.starts_with("encog,");
}

Model parse_encog(std::string_view text, const std::string& source) {
  const EncogFile file(without_bom(text), source);
  const Neurons neurons = read_neurons(file);
  const Config config = read_network(file, neurons, source);
  Model model{
      .weights = read_weights(file, neurons), .step = config.step, .normalization = Normalization::None};
  model.network = build_network(config.layers, {neurons.real.back(), {}});
  model.step.fp32_will_do = true;
  return model;
}

}  // namespace clcnn
