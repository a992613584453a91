#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/encog.h"
#include "formats/model.h"
#include "formats/model_header.h"
#include "formats/model_layout.h"
#include "layers/catalogue.h"
#include "layers/datastring.h"
#include "network/activations.h"
#include "network/config_parts.h"
#include "network/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace clcnn {
namespace {

struct Line {
  const LayerType* type = nullptr;
  bool original = false;
  Datastring fields;
};

// A line that is not blank, parted at its first space or tab.
struct RawLine {
  std::string place;
  std::string_view fields;
  std::string_view remark;
};

std::vector<RawLine> split_lines(std::string_view text, const std::string& source) {
  std::vector<RawLine> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = trimmed(text.substr(0, end));
    const bool ended = end < text.size();
    text.remove_prefix(ended ? end + 1 : end);
    if (line.empty()) continue;
    std::string place = fmt::format("{}: line {}", source, number);
    if (!ended) {
      throw InputError(
          fmt::format("{}, field {}: no line end follows, so the file was probably cut short; copy "
                      "it again, or add the line end if it is whole",
                      place, 1 + std::count(line.begin(), line.end(), ':')));
    }
    if (lines.size() == kMaxLayers)
      throw InputError(fmt::format("{}: more than {} layers, the limit", place, kMaxLayers));
    const std::size_t gap = std::min({line.find(' '), line.find('\t'), line.size()});
    lines.push_back({std::move(place), line.substr(0, gap), trimmed(line.substr(gap))});
  }
  return lines;
}

Line identify(const RawLine& raw) {
  // Two lines run together, or a space inside one.
  if (raw.remark.contains(':')) {
    throw InputError(fmt::format("{}, field {}: a space or a tab comes before the last field; remove it",
                                 raw.place, 1 + std::count(raw.fields.begin(), raw.fields.end(), ':')));
  }
  const std::string_view kind = raw.fields.substr(0, raw.fields.find(':'));
  Names known;
  for (const LayerType& type : layer_types()) {
    if (kind == type.datastring) return {&type, false, {raw.fields, type.field_keys, raw.place}};
    known.push_back(type.datastring);
    if (!type.original) continue;
    if (kind == type.original->name) return {&type, true, {raw.fields, type.original->fields, raw.place}};
    known.push_back(type.original->name);
  }
  throw InputError(
      fmt::format("{}, field 1 (kind): \"{}\" is not one of {}; upgrade clcnn if a newer one wrote it",
                  raw.place, excerpt(kind), fmt::join(known, ", ")));
}

std::string activation_name(const Line& line) {
  const std::string_view name = line.fields.text("activation");
  if (!line.original) return std::string(name);
  if (name == kOriginalLinear) return "linear";
  for (const ActivationInfo& info : element_activations()) {
    if (!name.empty() && name == info.original_name) return std::string(info.name);
  }
  line.fields.fail("activation", fmt::format("\"{}\" is none of the original's three", excerpt(name)));
}

double rate_of(const Line& line) {
  const std::string_view text = line.fields.text("learning_rate");
  const auto rate = parse_number<double>(text);
  if (!rate || !std::isfinite(*rate) || *rate < 0) {
    line.fields.fail("learning_rate", fmt::format("\"{}\" is not a number of at least 0", excerpt(text)));
  }
  return *rate;
}

// The JSON of a field of ours.
std::string key_value(std::string_view field) {
  std::string value(field);
  std::ranges::replace(value, ';', ',');
  return value.find_first_of(",[") == std::string::npos ? value : '[' + value + ']';
}

// The line's keys join the header's, and are then read as a config's layer is.
std::shared_ptr<const Layer> layer_of(const Line& line, Settings settings, double optimizer_rate) {
  if (line.original) {
    line.type->original->read(line.fields, settings);
  } else {
    for (const std::string_view key : line.type->field_keys) {
      const std::string_view field = line.fields.text(key);
      if (!field.empty()) settings.push_back({std::string(key), key_value(field)});
    }
  }
  const std::string& place = line.fields.place();
  Json json = settings_json(settings, place);
  json["type"] = line.type->name;
  json["activation"] = activation_name(line);
  const double rate = rate_of(line);
  if (line.type->weights != LayerType::Weights::None &&
      (rate != optimizer_rate || json.contains("learning_rate"))) {
    json["learning_rate"] = rate;
  }
  return read_layer(Keys(json, place + ", field "), place);
}

// What the original's file leaves unsaid, but for the input's shape.
ModelHeader assume_original(const std::vector<Line>& lines, Model& model) {
  model.from_original = true;
  model.normalization = Normalization::Clneural;
  model.step.batch_size = 1;
  model.step.loss.kind = Loss::Kind::SquaredError;
  model.step.optimizer.learning_rate = 0;
  for (const Line& line : lines) {
    if (!line.original)
      line.fields.fail("kind", "this kind needs the header that belongs at the end of line 1");
    model.step.optimizer.learning_rate = std::max(model.step.optimizer.learning_rate, rate_of(line));
  }
  return {.input = {lines.front().fields.count("nIn"), {}}, .layers = std::vector<Settings>(lines.size())};
}

// Comes before anything is allocated for the layer, whose fields may claim far more than the file holds.
void check_sizes(const Line& line, const Network& network, int index) {
  const auto check = [&](std::string_view field, std::int64_t found, std::int64_t expected) {
    if (found != expected)
      line.fields.fail(field, fmt::format("{} values, but the layer has {}", found, expected));
  };
  check("nIn", line.fields.count("nIn"), network.summary[index].input.elements());
  check("nOut", line.fields.count("nOut"), network.summary[index].output.elements());
  std::int64_t expected = 0;
  for (const WeightRun& run : parameter_runs(network.graph, index)) expected += run.count;
  const std::string_view weights = line.fields.text("weights");
  check("weights", weights.empty() ? 0 : 1 + std::count(weights.begin(), weights.end(), ';'), expected);
}

// Also checks the original's redundant fields, by writing them again.
std::vector<WeightRun> runs_of(const Line& line, const Network& network, int index) {
  if (!line.original) return parameter_runs(network.graph, index);
  const auto form = network.layers[index]->body->original_form(network.summary[index].input);
  if (!form) line.fields.fail("kind", "the header gives the layer a setting that this kind cannot have");
  const Names& names = line.type->original->fields;
  for (std::size_t field = 0; field < names.size(); ++field) {
    if (line.fields.text(names[field]) != form->fields[field]) {
      line.fields.fail(names[field], "does not follow from the other fields");
    }
  }
  return original_runs(network.graph, index, *form);
}

template <typename Real>
void read_weights(const Datastring& line, const std::vector<WeightRun>& runs, Weights& weights) {
  const std::string_view text = line.text("weights");
  const char* at = text.data();
  const char* end = at + text.size();
  for (const WeightRun& run : runs) {
    for (double& weight : std::span(weights[run.parameter]).subspan(run.first, run.count)) {
      Real value = 0;
      const auto [next, error] = std::from_chars(at, end, value);
      if (error != std::errc() || (next != end && *next != ';') || !std::isfinite(value)) {
        line.fail("weights", fmt::format("number {}, \"{}\", is not a finite number in the model's precision",
                                         1 + std::count(text.data(), at, ';'),
                                         excerpt(std::string_view(at, std::find(at, end, ';')))));
      }
      weight = value;
      at = next == end ? end : next + 1;
    }
  }
}

void read_all_weights(const std::vector<Line>& lines, Model& model) {
  const Network& network = model.network;
  for (int index = 0; index < std::ssize(lines); ++index) check_sizes(lines[index], network, index);
  for (const Parameter& parameter : network.graph.parameters)
    model.weights.emplace_back(parameter.elements());
  const auto read = model.step.precision == Precision::Fp64 ? read_weights<double> : read_weights<float>;
  for (int index = 0; index < std::ssize(lines); ++index) {
    read(lines[index].fields, runs_of(lines[index], network, index), model.weights);
  }
}

}  // namespace

Model parse_model(std::string_view text, const std::string& source) {
  if (looks_like_encog(text)) return parse_encog(text, source);
  text = without_bom(text);
  if (trimmed(text).empty())
    throw InputError(source + ": the file is empty; give a model that `clcnn train` wrote");
  if (!looks_like_model(text)) {
    throw InputError(source +
                     ": line 1, field 1 (kind): not a model file; give one that `clcnn train` wrote");
  }
  const std::vector<RawLine> raw = split_lines(text, source);
  Model model;
  // The version comes first: a newer file may have lines that this program cannot read.
  std::optional<ModelHeader> header = read_header(raw.front().remark, raw.front().place, model);
  if (header && header->layers.size() != raw.size()) {
    throw InputError(
        fmt::format("{}, header field layer_count: {} layers, but the file has {}; it was cut short "
                    "or added to, so copy it again",
                    raw.front().place, header->layers.size(), raw.size()));
  }
  std::vector<Line> lines;
  std::ranges::transform(raw, std::back_inserter(lines), identify);
  if (!header) header = assume_original(lines, model);

  Layers layers;
  for (const Line& line : lines) {
    layers.push_back(layer_of(line, header->layers[layers.size()], model.step.optimizer.learning_rate));
  }
  const Shape input =
      model.from_original ? layers.front()->input_shape.value_or(header->input) : header->input;
  model.network = build_network(layers, input);
  read_all_weights(lines, model);
  return model;
}

}  // namespace clcnn
