#include "formats/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/encog.h"
#include "layers/layer.h"
#include "network/config_parts.h"
#include "network/limits.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace clcnn {

Model load_model(const std::filesystem::path& path) {
  return parse_model(read_file(path, kMaxModelBytes), path.string());
}

bool looks_like_model(std::string_view text) {
  if (looks_like_encog(text)) return true;
  text = trimmed(without_bom(text));
  const std::size_t end = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
  return end != std::string_view::npos && text.substr(0, end + 1).ends_with("Layer:");
}

void reshape_input(Model& model, const Shape& input) {
  const Shape before = model.network.graph.input();
  if (input == before) return;
  Layers layers = model.network.layers;
  const Layer& first = *layers.front();
  const Preprocessing& preprocessing = model.step.preprocessing;
  const bool per_channel = !preprocessing.scale.empty() || !preprocessing.offset.empty();
  if (input.elements() != before.elements() || (per_channel && input.channels != before.channels)) {
    throw InputError(
        fmt::format("{}: the model takes {}, which {} cannot stand for; give it data of its own shape",
                    first.place, shape_text(before), shape_text(input)));
  }
  if (!first.type->flattens && !first.input_shape) {
    Json json = settings_json(first.settings, first.place);
    json["input_shape"] = shape_json(before);
    layers.front() = read_layer(Keys(json, first.place + ", field "), first.place);
  }
  model.network = build_network(layers, input);
}

Config training_config(const Model& model, const Overrides& overrides, const std::string& source) {
  const Graph& graph = model.network.graph;
  const Config own{.data = {.normalize = model.normalization, .fit = model.fit},
                   .input = graph.input(),
                   .layers = model.network.layers,
                   .step = model.step};
  Config config = read_config(config_json(own), overrides, source);
  config.step.fp32_will_do = model.step.fp32_will_do;
  const auto fits = [](const Parameter& a, const Parameter& b) {
    return a.layer == b.layer && a.dims == b.dims;
  };
  const std::vector<Parameter> wanted = build_network(config.layers, graph.input()).graph.parameters;
  if (config.input != graph.input() || !std::ranges::equal(wanted, graph.parameters, fits)) {
    throw InputError(source +
                     ": --set may not change a model's input or the shapes of its weights; write a "
                     "config for the new network");
  }
  return config;
}

}  // namespace clcnn
