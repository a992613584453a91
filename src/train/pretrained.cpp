#include "train/pretrained.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "network/json_text.h"
#include "network/limits.h"
#include "support/error.h"
#include "support/files.h"

namespace clcnn {
namespace {

// Why the layer with these tensors cannot be loaded; empty if it can.
std::string obstacle(const NamedTensors& own, const std::vector<Parameter>& parameters, int layer,
                     const NamedTensors& offered) {
  for (const Parameter& parameter : parameters) {
    if (parameter.layer != layer) continue;
    const std::string name = tensor_name(parameter);
    const auto found = offered.find(name);
    if (found == offered.end()) return fmt::format("the file has no {}", name);
    if (found->second.dims != own.at(name).dims) {
      return fmt::format("its {} is {}, and the file's is {}", parameter.name,
                         fmt::join(own.at(name).dims, "x"), fmt::join(found->second.dims, "x"));
    }
  }
  return "";
}

bool knows_classes(const Pretrained& from, const std::vector<std::string>& classes) {
  if (!from.model || from.model->class_names.empty()) return true;
  return std::ranges::all_of(
      classes, [&](const std::string& name) { return std::ranges::contains(from.model->class_names, name); });
}

std::vector<std::string> unused_tensors(const NamedTensors& own, const Pretrained& from) {
  std::vector<std::string> unused;
  for (const auto& [name, tensor] : from.tensors) {
    if (!own.contains(name)) unused.push_back(excerpt(name));
  }
  return unused;
}

}  // namespace

Pretrained load_pretrained(const std::filesystem::path& path) {
  Pretrained from{path.string()};
  const MappedFile file(path, kMaxModelBytes);
  const std::string_view bytes = file.text();
  if (looks_like_safetensors(bytes) || path.extension() == ".safetensors") {
    from.tensors = parse_safetensors(bytes, from.source);
    return from;
  }
  if (bytes.starts_with("PK")) {
    throw InputError(from.source +
                     ": is a PyTorch archive; write its state_dict with safetensors.torch.save_file");
  }
  from.model = parse_model(bytes, from.source);
  from.tensors = named_tensors(*from.model);
  from.model->weights.clear();
  return from;
}

std::vector<std::string> take_weights(Model& model, const Pretrained& from,
                                      const std::vector<std::string>& classes) {
  const std::vector<Parameter>& parameters = model.network.graph.parameters;
  const NamedTensors own = named_tensors(model);
  std::map<int, std::string> obstacles;
  for (const Parameter& parameter : parameters) {
    obstacles.emplace(parameter.layer, obstacle(own, parameters, parameter.layer, from.tensors));
  }
  if (std::ranges::none_of(obstacles, [](const auto& entry) { return entry.second.empty(); })) {
    throw InputError(
        fmt::format("{}: fits no layer of the network{}; tensors are named layers.INDEX.weight and so on",
                    from.source, obstacles.empty() ? "" : " (" + obstacles.begin()->second + ")"));
  }
  std::string& last = obstacles.rbegin()->second;
  if (last.empty() && !knows_classes(from, classes)) last = "it was trained for other classes";
  if (last.empty() && from.model && !classes.empty()) model.class_names = from.model->class_names;

  for (ParameterId id = 0; id < std::ssize(parameters); ++id) {
    if (!obstacles.at(parameters[id].layer).empty()) continue;
    model.weights[id] =
        parameter_values(model.network.graph, id, from.tensors.at(tensor_name(parameters[id])));
  }
  std::vector<std::string> notes;
  for (const auto& [layer, reason] : obstacles) {
    if (reason.empty()) continue;
    notes.push_back(fmt::format("layers.{} ({}) is not loaded from {}, and starts afresh: {}", layer,
                                model.network.summary[layer].type, from.source, reason));
  }
  if (const std::vector<std::string> unused = unused_tensors(own, from); !unused.empty()) {
    notes.push_back(fmt::format("{}: the network has no place for {}", from.source, fmt::join(unused, ", ")));
  }
  return notes;
}

}  // namespace clcnn
