#include "formats/model_header.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "network/config_parts.h"
#include "network/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace clcnn {
namespace {

constexpr int kModelVersion = 1;
constexpr std::string_view kMark = "clcnn=";
constexpr std::size_t kMaxEntries = kMaxKeys + 16 * std::size_t{kMaxLayers};

bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

std::string percent_encoded(std::string_view text) {
  constexpr std::string_view kPlain = "0123456789-_.,[]";
  std::string result;
  for (const char byte : text) {
    if (is_letter(byte) || kPlain.contains(byte)) {
      result += byte;
    } else {
      result += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return result;
}

std::optional<std::string> percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      const char* end = digits.data() + digits.size();
      if (digits.size() != 2 || std::from_chars(digits.data(), end, byte, 16).ptr != end) return {};
      i += 2;
    }
    result += static_cast<char>(byte);
  }
  return result;
}

// An object becomes an entry for each key. Text goes without quotes where it cannot be taken for JSON.
void append_entries(std::string& text, const std::string& place, const Json& value) {
  if (value.is_object()) {
    for (auto item = value.begin(); item != value.end(); ++item) {
      append_entries(text, place.empty() ? item.key() : place + "." + item.key(), item.value());
    }
    return;
  }
  const std::string word = value.is_string() ? value.get<std::string>() : "";
  const bool bare = !word.empty() && is_letter(word.front()) && !Json::accept(word);
  text += fmt::format("&{}={}", place, percent_encoded(bare ? word : json_text(value)));
}

[[noreturn]] void damaged(const std::string& place, std::string_view field, std::string_view problem) {
  throw InputError(fmt::format("{}, header field {}: {}; the file is damaged, so copy or train it again",
                               place, excerpt(field), problem));
}

void check_version(std::string_view entry, const std::string& place) {
  const auto version =
      entry.starts_with(kMark) ? parse_number<int>(entry.substr(kMark.size())) : std::nullopt;
  if (!version || *version < 1) damaged(place, "clcnn", "the header does not start with its version");
  if (*version > kModelVersion) {
    throw InputError(
        fmt::format("{}, header field clcnn: format version {} is newer than this program's {}; "
                    "upgrade clcnn",
                    place, *version, kModelVersion));
  }
}

// Puts "layers.INDEX.KEY" entries into `layers` and the others into the result.
Json read_entries(std::span<const std::string_view> entries, const std::string& place,
                  std::vector<Settings>& layers) {
  Json root = Json::object();
  std::set<std::string_view> seen;
  std::size_t general = 0;
  for (const std::string_view entry : entries) {
    const std::vector<std::string_view> sides = split(entry, '=', 2);
    const std::string_view key = sides.front();
    const std::optional<std::string> value = percent_decoded(sides.back());
    if (sides.size() != 2 || !value) damaged(place, key, "not a percent-encoded KEY=VALUE");
    if (!seen.insert(key).second) damaged(place, key, "given twice");
    const std::vector<std::string_view> steps = split(key, '.', 3);
    if (steps.size() == 3 && steps[0] == "layers") {
      const auto index = parse_number<std::size_t>(steps[1]);
      if (!index || *index >= kMaxLayers) damaged(place, key, "no such layer");
      if (*index >= layers.size()) layers.resize(*index + 1);
      if (layers[*index].size() == kMaxKeys) damaged(place, key, "one entry too many");
      layers[*index].push_back({std::string(steps[2]), *value});
    } else {
      if (++general > kMaxKeys) damaged(place, key, "one entry too many");
      const std::string source = fmt::format("{}, header field {}", place, excerpt(key));
      set_place(root, key, parse_value(*value, source), source);
    }
  }
  return root;
}

Preprocessing read_preprocessing(Keys& keys, const Shape& input) {
  const auto per_channel = [&](std::string_view key) {
    std::vector<double> values = keys.numbers(key, {}, {});
    if (!values.empty() && std::ssize(values) != input.channels) {
      keys.fail(key, fmt::format("must have a number for each of the input's {} channels", input.channels));
    }
    return values;
  };
  return {.scale = per_channel("scale"),
          .offset = per_channel("offset"),
          .background = keys.number("background", {}),
          .delay = keys.integer("delay", 0)};
}

}  // namespace

std::string header_text(const Model& model, const std::vector<Settings>& layers) {
  const Preprocessing& preprocessing = model.step.preprocessing;
  Json json{{"layer_count", layers.size()},
            {"input", shape_json(model.network.graph.input())},
            {"normalize", name_of(model.normalization)},
            {"scale", preprocessing.scale},
            {"offset", preprocessing.offset},
            {"background", preprocessing.background},
            {"delay", preprocessing.delay},
            {"classes", model.class_names}};
  if (!model.columns.inputs.empty()) json["columns"] = model.columns.inputs;
  if (!model.columns.targets.empty()) json["target"] = model.columns.targets;
  json.update(step_settings_json(model.step));
  if (model.step.sparse) json["sparse"] = true;
  if (model.fit != Fit::Resize) json["fit"] = name_of(model.fit);
  std::string text = fmt::format("{}{}", kMark, kModelVersion);
  append_entries(text, "", json);
  for (std::size_t index = 0; index < layers.size(); ++index) {
    append_entries(text, fmt::format("layers.{}", index), settings_json(layers[index], "model"));
  }
  return text;
}

std::optional<ModelHeader> read_header(std::string_view text, const std::string& place, Model& model) {
  // The second test catches a damaged mark, which would otherwise pass as the original's file.
  if (!text.starts_with(kMark) && !text.contains("&layer_count=")) return {};
  const std::vector<std::string_view> entries = split(text, '&', kMaxEntries);
  check_version(entries.front(), place);
  ModelHeader header;
  const Json root = read_entries(std::span(entries).subspan(1), place, header.layers);
  Keys keys(root, place + ", header field ");
  const Names known{"layer_count",     "input",     "normalize", "scale",     "offset",
                    "background",      "delay",     "classes",   "precision", "loss",
                    "label_smoothing", "optimizer", "batch_size"};
  Names allowed = known;
  allowed.insert(allowed.end(), {"columns", "target", "sparse", "class_weights", "fit", "test_views"});
  keys.allow(allowed, "the header");
  for (const std::string_view key : known) {
    if (!keys.has(key)) damaged(place, key, "missing");
  }
  const int count = keys.integer("layer_count", 1);
  if (count > kMaxLayers) damaged(place, "layer_count", fmt::format("over the limit of {}", kMaxLayers));
  if (std::ssize(header.layers) > count)
    damaged(place, "layer_count", "less than the header itself describes");
  header.layers.resize(count);
  header.input = *keys.shape("input");
  model.step = read_step_settings(keys);
  model.step.preprocessing = read_preprocessing(keys, header.input);
  model.normalization = read_normalization(keys);
  model.fit = read_fit(keys);
  model.class_names = keys.texts("classes");
  model.columns = {keys.texts("columns"), keys.texts("target")};
  return header;
}

}  // namespace clcnn
