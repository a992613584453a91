#include "network/optimizer.h"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "network/config_parts.h"
#include "network/limits.h"

namespace clcnn {
namespace {

using Kind = Optimizer::Kind;

// Each list is in the order of its enumeration.
constexpr std::array<std::string_view, 7> kTypes{"sgd",   "adam",      "adamw",    "muon",
                                                 "rprop", "manhattan", "quickprop"};
constexpr std::array<std::string_view, 5> kRoles{"filters", "dense_weights", "biases", "norm_scales",
                                                 "norm_biases"};
constexpr std::array<std::string_view, 2> kRpropVariants{"irprop+", "rprop+"};

Optimizer defaults_of(Kind kind) {
  switch (kind) {
    case Kind::Adam:
    case Kind::AdamW:
    case Kind::Manhattan:
      return {.kind = kind, .learning_rate = 0.001};
    case Kind::Muon:
      return {.kind = kind, .learning_rate = 0.02, .momentum = 0.95, .nesterov = true};
    case Kind::Rprop:
      return {.kind = kind, .learning_rate = 0.1};
    case Kind::QuickProp:
      return {.kind = kind, .learning_rate = 0.35, .weight_decay = 1e-4};
    case Kind::Sgd:
      break;
  }
  return {};
}

// Every key that the optimizer's type takes.
Json all_keys(const Optimizer& optimizer) {
  const Kind kind = optimizer.kind;
  Json json{{"type", name_of(kind)},
            {"learning_rate", optimizer.learning_rate},
            {"weight_decay", optimizer.weight_decay}};
  if (kind == Kind::Sgd || kind == Kind::Muon)
    json.update({{"momentum", optimizer.momentum}, {"nesterov", optimizer.nesterov}});
  if (kind == Kind::Adam || kind == Kind::AdamW)
    json.update({{"betas", {optimizer.beta1, optimizer.beta2}}, {"eps", optimizer.epsilon}});
  if (kind == Kind::Muon) json.update({{"rounds", optimizer.rounds}, {"rescale", optimizer.rescale}});
  if (kind == Kind::Rprop) json["variant"] = kRpropVariants[optimizer.always_undo ? 1 : 0];
  if (kind == Kind::QuickProp) json["growth"] = optimizer.growth;
  return json;
}

// Keys that are not set are those of `outer`, if the type is the same.
Optimizer read_one(Keys& keys, const Optimizer& outer, const Names& other_keys) {
  const auto kind = static_cast<Kind>(keys.choice("type", kTypes, static_cast<std::size_t>(outer.kind)));
  Optimizer own = kind == outer.kind ? outer : defaults_of(kind);
  const Json taken = all_keys(own);
  Names known;
  for (auto item = taken.begin(); item != taken.end(); ++item) known.emplace_back(item.key());
  known.append_range(other_keys);
  keys.allow(known, name_of(kind));

  own.learning_rate = keys.learning_rate(own.learning_rate);
  own.weight_decay = keys.number("weight_decay", kNonNegative, own.weight_decay);
  own.momentum = keys.number("momentum", kBelowOne, own.momentum);
  own.nesterov = keys.boolean("nesterov", own.nesterov && own.momentum != 0);
  if (own.nesterov && own.momentum == 0) keys.fail("nesterov", "needs a momentum, such as 0.9");
  const std::vector<double> betas = keys.numbers("betas", kBelowOne, {own.beta1, own.beta2});
  if (betas.size() != 2) keys.fail("betas", "must be two numbers, such as [0.9, 0.999]");
  own.beta1 = betas[0];
  own.beta2 = betas[1];
  own.epsilon = keys.number("eps", kPositive, own.epsilon);
  own.rounds = keys.integer("rounds", 1, own.rounds);
  if (own.rounds > kMaxMuonRounds) keys.fail("rounds", fmt::format("must be at most {}", kMaxMuonRounds));
  own.rescale = keys.boolean("rescale", own.rescale);
  own.always_undo = keys.choice("variant", kRpropVariants, own.always_undo ? 1 : 0) == 1;
  own.growth = keys.number("growth", {.low = 0, .high = 1e6, .open_low = true}, own.growth);
  return own;
}

void read_optimizers(Keys keys, StepSettings& step) {
  Names other_keys(kRoles.begin(), kRoles.end());
  other_keys.emplace_back("clip_norm");
  step.optimizer = read_one(keys, {}, other_keys);
  if (keys.has("clip_norm"))
    step.clip_norm = keys.number("clip_norm", {.low = 0, .high = 1e38, .open_low = true});
  for (std::size_t role = 0; role < kRoles.size(); ++role) {
    if (!keys.has(kRoles[role])) continue;
    Keys own = keys.object(kRoles[role]);
    step.role_optimizers[static_cast<Role>(role)] = read_one(own, step.optimizer, {});
  }
}

void read_batch_size(Keys& keys, StepSettings& step) {
  const Optimizer* strictest = &step.optimizer;
  for (const auto& [role, optimizer] : step.role_optimizers) {
    if (optimizer.needs_whole_set()) strictest = &optimizer;
  }
  const Json& value = keys.peek("batch_size");
  if (value.is_string() && value != "all") keys.fail("batch_size", R"(must be a whole number or "all")");
  const bool all = value.is_string() || (value.is_null() && strictest->needs_whole_set());
  step.batch_size = all ? kWholeSet : keys.integer("batch_size", 1, step.batch_size);
  if (strictest->needs_whole_set() && step.batch_size != kWholeSet) {
    keys.fail("batch_size", fmt::format(R"({} needs every sample in every step; set it to "all")",
                                        name_of(strictest->kind)));
  }
}

ClassWeights read_class_weights(Keys& keys) {
  constexpr std::string_view kKey = "class_weights";
  constexpr Range kWeight{.low = 0, .high = 1e12};
  const Json& value = keys.peek(kKey);
  if (value.is_null()) return {};
  if (value == "balanced") return {.balanced = true};
  if (!value.is_structured() || value.empty()) {
    keys.fail(kKey, R"(must be "balanced", a list such as [1, 2.5], or an object such as {"cat": 2.5})");
  }
  if (value.is_array()) return {.values = keys.numbers(kKey, kWeight, {})};
  ClassWeights weights;
  Keys named = keys.object(kKey);
  for (auto item = value.begin(); item != value.end(); ++item) {
    weights.names.push_back(item.key());
    weights.values.push_back(named.number(item.key(), kWeight));
  }
  return weights;
}

Json class_weights_json(const ClassWeights& weights) {
  if (weights.balanced) return "balanced";
  if (weights.names.empty()) return weights.values;
  Json json;
  for (std::size_t i = 0; i < weights.names.size(); ++i) json[weights.names[i]] = weights.values[i];
  return json;
}

}  // namespace

int Optimizer::state_size() const {
  if (kind == Kind::Sgd) return momentum != 0 ? 1 : 0;
  if (kind == Kind::Manhattan) return 0;
  if (kind == Kind::Muon) return 1;
  return kind == Kind::Rprop ? 3 : 2;
}

Optimizer optimizer_of(const Parameter& parameter, const StepSettings& settings) {
  const auto own = settings.role_optimizers.find(parameter.role);
  Optimizer optimizer = own == settings.role_optimizers.end() ? settings.optimizer : own->second;
  optimizer.learning_rate = parameter.learning_rate.value_or(optimizer.learning_rate);
  if (optimizer.kind == Kind::Muon && !parameter.is_matrix) optimizer.kind = Kind::Sgd;
  return optimizer;
}

std::string_view name_of(Optimizer::Kind optimizer) {
  return kTypes[static_cast<std::size_t>(optimizer)];
}

void read_update_settings(Keys& keys, StepSettings& step) {
  read_optimizers(keys.object("optimizer"), step);
  read_batch_size(keys, step);
  step.loss.class_weights = read_class_weights(keys);
}

void write_update_settings(const StepSettings& step, Json& json) {
  Json optimizer = all_keys(step.optimizer);
  // Left out, so that --set can change the type alone.
  if (step.optimizer.kind == Kind::Sgd && step.optimizer.momentum == 0) {
    optimizer.erase("momentum");
    optimizer.erase("nesterov");
  }
  if (step.optimizer.kind == Kind::Rprop && !step.optimizer.always_undo) optimizer.erase("variant");
  if (step.clip_norm != 0) optimizer["clip_norm"] = step.clip_norm;
  for (const auto& [role, own] : step.role_optimizers)
    optimizer[std::string(kRoles[static_cast<std::size_t>(role)])] = all_keys(own);
  json["optimizer"] = optimizer;
  json["batch_size"] = step.batch_size == kWholeSet ? Json("all") : Json(step.batch_size);
  const ClassWeights& weights = step.loss.class_weights;
  if (weights.balanced || !weights.values.empty()) json["class_weights"] = class_weights_json(weights);
}

}  // namespace clcnn
