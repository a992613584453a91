#include "network/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "layers/layer.h"
#include "network/augmentation.h"
#include "network/config_parts.h"
#include "network/limits.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace clcnn {
namespace {

// Each list is in the order of its enumeration, whose first entry is the default.
template <std::size_t kCount>
using NameList = std::array<std::string_view, kCount>;
constexpr NameList<5> kNormalizations{"standardize", "unit", "clneural", "clneural_unshifted", "none"};
constexpr NameList<2> kFits{"resize", "center"};
constexpr NameList<3> kPrecisions{"fp32", "fp64", "bf16"};
constexpr NameList<3> kViews{"single", "mirror", "mirror_shift"};
constexpr NameList<2> kLosses{"cross_entropy", "squared_error"};
constexpr NameList<6> kSchedules{"constant", "step", "exponential", "linear", "cosine", "one_cycle"};

struct ScheduleKey {
  std::string_view name;
  double RateSchedule::* member;
  Range range;
  std::optional<double> fallback;
};

std::vector<ScheduleKey> schedule_keys(RateSchedule::Kind kind) {
  using enum RateSchedule::Kind;
  const RateSchedule defaults;
  const Range decay{.low = 0, .high = 1, .open_low = true};
  const Range inside{.low = 0, .high = 1, .open_low = true, .open_high = true};
  const ScheduleKey last{"final_factor", &RateSchedule::final_factor, kFraction, defaults.final_factor};
  switch (kind) {
    case Step:
      return {{"every", &RateSchedule::every, kPositive}, {"factor", &RateSchedule::factor, decay, 0.1}};
    case Exponential:
      return {{"factor", &RateSchedule::factor, decay}};
    case Linear:
    case Cosine:
      return {last};
    case OneCycle:
      return {{"start_factor", &RateSchedule::start_factor, kFraction, defaults.start_factor},
              {"peak_at", &RateSchedule::peak_at, inside, defaults.peak_at},
              last};
    case Constant:
      break;
  }
  return {};
}

RateSchedule read_schedule(Keys keys) {
  const std::size_t type = keys.choice("type", kSchedules);
  RateSchedule schedule{.kind = static_cast<RateSchedule::Kind>(type)};
  const std::vector<ScheduleKey> own = schedule_keys(schedule.kind);
  Names known{"type", "warmup_steps", "warmup_epochs"};
  for (const ScheduleKey& key : own) known.push_back(key.name);
  keys.allow(known, fmt::format("the {} schedule", kSchedules[type]));
  for (const ScheduleKey& key : own) schedule.*key.member = keys.number(key.name, key.range, key.fallback);
  schedule.warmup_steps = keys.integer("warmup_steps", 0, 0);
  schedule.warmup_epochs = keys.number("warmup_epochs", {.low = 0, .high = 1e6}, 0);
  if (schedule.warmup_steps > 0 && schedule.warmup_epochs > 0) {
    keys.fail("warmup_steps", "cannot be combined with warmup_epochs; remove one of them");
  }
  return schedule;
}

Json schedule_json(const RateSchedule& schedule) {
  Json json{{"type", kSchedules[static_cast<std::size_t>(schedule.kind)]}};
  for (const ScheduleKey& key : schedule_keys(schedule.kind))
    json[std::string(key.name)] = schedule.*key.member;
  json["warmup_steps"] = schedule.warmup_steps;
  json["warmup_epochs"] = schedule.warmup_epochs;
  return json;
}

DataSettings read_data(Keys keys) {
  keys.allow({"path", "test_fraction", "validation_fraction", "target", "normalize", "fit", "background"},
             "data");
  DataSettings data;
  if (keys.has("path")) data.path = keys.text("path");
  if (keys.has("normalize")) data.normalize = read_normalization(keys);
  if (keys.has("test_fraction")) data.test_fraction = keys.number("test_fraction", kBelowOne);
  if (keys.has("validation_fraction"))
    data.validation_fraction = keys.number("validation_fraction", kBelowOne);
  data.target = keys.texts("target");
  data.fit = read_fit(keys);
  if (keys.has("background")) data.background = keys.number("background", {.low = -1e30, .high = 1e30});
  return data;
}

void apply_override(Json& root, std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string source = "--set " + excerpt(text);
  if (equals == 0 || equals == std::string_view::npos) {
    throw InputError(source + ": write KEY=VALUE, such as layers.0.filters=32");
  }
  set_place(root, text.substr(0, equals), parse_value(text.substr(equals + 1), source), source);
}

}  // namespace

StepSettings read_step_settings(Keys& keys) {
  StepSettings step;
  step.precision = static_cast<Precision>(keys.choice("precision", kPrecisions));
  step.sparse = keys.boolean("sparse", false);
  step.loss.kind = static_cast<Loss::Kind>(keys.choice("loss", kLosses));
  step.loss.label_smoothing = keys.number("label_smoothing", kFraction, 0);
  if (step.loss.label_smoothing != 0 && step.loss.kind != Loss::Kind::CrossEntropy) {
    keys.fail("label_smoothing", "applies only to the cross_entropy loss; remove it");
  }
  read_update_settings(keys, step);
  step.views = static_cast<Views>(keys.choice("test_views", kViews));
  return step;
}

Json step_settings_json(const StepSettings& step) {
  Json json{{"precision", name_of(step.precision)},
            {"loss", name_of(step.loss.kind)},
            {"label_smoothing", step.loss.label_smoothing}};
  write_update_settings(step, json);
  if (step.views != Views::Single) json["test_views"] = kViews[static_cast<std::size_t>(step.views)];
  return json;
}

Normalization read_normalization(Keys& keys) {
  return static_cast<Normalization>(keys.choice("normalize", kNormalizations));
}

Fit read_fit(Keys& keys) {
  return static_cast<Fit>(keys.choice("fit", kFits));
}

Json shape_json(const Shape& shape) {
  Json json = shape.sizes;
  json.insert(json.begin(), shape.channels);
  return json;
}

Json settings_json(const Settings& settings, const std::string& source) {
  Json json = Json::object();
  for (const Setting& setting : settings) json[setting.key] = parse_value(setting.value, source);
  return json;
}

Config read_config(Json root, const Overrides& overrides, const std::string& source) {
  if (!root.is_object()) throw InputError(source + R"(: a config is one object, such as {"layers": [...]})");
  for (const std::string& text : overrides) apply_override(root, text);
  Keys keys(root, source + ": ");
  keys.allow({"data", "input", "layers", "loss", "label_smoothing", "class_weights", "optimizer", "schedule",
              "augment", "test_views", "precision", "batch_size", "epochs", "seed", "shuffle", "sparse",
              "keep_best", "early_stopping", "checkpoint_seconds"},
             "a config");
  Config config{.source = source, .data = read_data(keys.object("data"))};
  config.derives_input = keys.peek("input") == "auto";
  if (config.derives_input && !keys.object("data").has("fit")) config.data.fit = Fit::Center;
  if (!config.derives_input) config.input = keys.shape("input");
  for (Keys& layer : keys.objects("layers")) {
    config.layers.push_back(
        read_layer(std::move(layer), fmt::format("{}: layers.{}", source, config.layers.size())));
  }
  config.step = read_step_settings(keys);
  config.step.augmentation = read_augmentation(keys.object("augment"));
  config.schedule = read_schedule(keys.object("schedule"));
  config.selection.patience = keys.integer("early_stopping", 0, 0);
  config.selection.keep_best = keys.boolean("keep_best", config.selection.patience > 0);
  config.epochs = keys.integer("epochs", 0, config.epochs);
  config.seed = keys.unsigned_integer("seed", config.seed);
  config.shuffle = keys.boolean("shuffle", config.shuffle);
  config.checkpoint_seconds = keys.number("checkpoint_seconds", kNonNegative, config.checkpoint_seconds);
  return config;
}

Config parse_config(std::string_view text, const Overrides& overrides, const std::string& source) {
  if (text.size() > kMaxConfigBytes) {
    throw InputError(
        fmt::format("{}: larger than {} MiB, the limit for a config", source, kMaxConfigBytes >> 20));
  }
  if (trimmed(without_bom(text)).empty()) {
    throw InputError(source +
                     R"(: the file is empty; give a model, or a config with at least {"layers": [...]})");
  }
  return read_config(parse_json(text, source), overrides, source);
}

Config load_config(const std::filesystem::path& path, const Overrides& overrides) {
  Config config = parse_config(read_file(path, kMaxConfigBytes), overrides, path.string());
  config.folder = path.parent_path();
  return config;
}

Json config_json(const Config& config) {
  Json json{{"data", Json::object()}};
  if (!config.data.path.empty()) json["data"]["path"] = config.data.path;
  if (config.data.normalize) json["data"]["normalize"] = name_of(*config.data.normalize);
  if (config.data.test_fraction) json["data"]["test_fraction"] = *config.data.test_fraction;
  if (config.data.validation_fraction) json["data"]["validation_fraction"] = *config.data.validation_fraction;
  if (!config.data.target.empty()) json["data"]["target"] = config.data.target;
  json["data"]["fit"] = name_of(config.data.fit);
  if (config.data.background) json["data"]["background"] = *config.data.background;
  if (config.input) json["input"] = shape_json(*config.input);
  if (config.derives_input) json["input"] = "auto";
  for (const auto& layer : config.layers)
    json["layers"].push_back(settings_json(layer->settings, layer->place));
  json.update(step_settings_json(config.step));
  json["schedule"] = schedule_json(config.schedule);
  json["augment"] = augmentation_json(config.step.augmentation);
  if (config.selection.patience > 0) json["early_stopping"] = config.selection.patience;
  if (config.selection.patience > 0 || config.selection.keep_best)
    json["keep_best"] = config.selection.keep_best;
  json["epochs"] = config.epochs;
  json["seed"] = config.seed;
  json["shuffle"] = config.shuffle;
  json["checkpoint_seconds"] = config.checkpoint_seconds;
  json["sparse"] = config.step.sparse;
  return json;
}

std::string_view name_of(Normalization normalization) {
  return kNormalizations[static_cast<std::size_t>(normalization)];
}

std::string_view name_of(Fit fit) {
  return kFits[static_cast<std::size_t>(fit)];
}

std::string_view name_of(Precision precision) {
  return kPrecisions[static_cast<std::size_t>(precision)];
}

std::string_view name_of(Loss::Kind loss) {
  return kLosses[static_cast<std::size_t>(loss)];
}

Normalization normalization_named(std::string_view name) {
  const Json json{{"normalize", name}};
  Keys keys(json, "--");
  return read_normalization(keys);
}

}  // namespace clcnn
