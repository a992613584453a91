#include "layers/layer.h"

#include <fmt/core.h>

#include "layers/catalogue.h"
#include "network/activations.h"

namespace clcnn {
namespace {

const LayerType& read_type(Keys& keys) {
  Names names;
  for (const LayerType& type : layer_types()) names.push_back(type.name);
  return layer_types()[keys.choice("type", names, std::nullopt)];
}

// Its arguments are keys of the layer, so it is read before those are checked.
const ActivationInfo* read_activation(Keys& keys, Activation& activation) {
  Names names{"linear"};
  for (const ActivationInfo& info : element_activations()) names.push_back(info.name);
  names.emplace_back("softmax");
  const std::size_t index = keys.choice("activation", names);
  activation.name = names[index];
  if (index == 0 || index == names.size() - 1) return nullptr;
  const ActivationInfo& info = activation_info(activation.name);
  for (const ActivationArgument& argument : info.arguments) {
    activation.arguments.push_back(keys.number(argument.key, {.low = argument.minimum}, argument.fallback));
    const std::size_t last = activation.arguments.size() - 1;
    if (argument.distinct && activation.arguments[last] == activation.arguments[last - 1])
      keys.fail(argument.key, fmt::format("must differ from {}", info.arguments[last - 1].key));
  }
  return &info;
}

Names known_keys(const LayerType& type, const ActivationInfo* activation) {
  Names known{"type"};
  known.append_range(type.field_keys);
  known.append_range(type.header_keys);
  known.insert(known.end(), {"activation", "name", "from"});
  if (!type.joins) known.emplace_back("input_shape");
  if (type.weights != LayerType::Weights::None)
    known.insert(known.end(), {"learning_rate", "bias_learning_rate", "bias_until", "init", "init_gain"});
  if (activation != nullptr) {
    for (const ActivationArgument& argument : activation->arguments) known.push_back(argument.key);
  }
  return known;
}

void read_wiring(Keys& keys, Layer& layer) {
  if (keys.has("name")) layer.name = keys.text("name");
  // Names reach messages, tables and the comments of kernel source.
  if (excerpt(layer.name) != layer.name) keys.fail("name", "must be one line of at most 48 bytes");
  layer.from = keys.texts("from");
  if (layer.type->joins && layer.from.size() < 2) {
    keys.fail("from", R"(must list the names of two or more earlier layers, such as ["a", "b"])");
  }
  if (!layer.type->joins && keys.has("from") && layer.from.size() != 1) {
    keys.fail("from", "must be one name; join several layers with add or concat first");
  }
  layer.input_shape = keys.shape("input_shape");
}

void read_training(Keys& keys, Layer& layer) {
  if (layer.type->weights == LayerType::Weights::None) return;
  if (keys.has("learning_rate")) layer.learning_rate = keys.learning_rate();
  if (keys.has("bias_learning_rate")) layer.bias_learning_rate = keys.learning_rate({}, "bias_learning_rate");
  if (keys.has("bias_until"))
    layer.bias_until = keys.number("bias_until", {.low = 0, .high = 1, .open_low = true});
  const bool filters = layer.type->weights == LayerType::Weights::Filters;
  const Names names = init_scheme_names(filters);
  layer.init.scheme = names[keys.choice("init", names)];
  layer.init.gain = keys.number("init_gain", {.low = 0, .high = 1e30}, 1);
}

}  // namespace

std::shared_ptr<const Layer> read_layer(Keys keys, std::string place) {
  auto layer = std::make_shared<Layer>();
  layer->place = std::move(place);
  layer->type = &read_type(keys);
  const ActivationInfo* activation = read_activation(keys, layer->activation);
  keys.allow(known_keys(*layer->type, activation), fmt::format("this {} layer", layer->type->name));
  layer->body = layer->type->read(keys);
  read_wiring(keys, *layer);
  read_training(keys, *layer);
  layer->settings = keys.settings();
  return layer;
}

}  // namespace clcnn
