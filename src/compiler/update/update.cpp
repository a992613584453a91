#include "compiler/update/update.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/arithmetic.h"

namespace clcnn {
namespace {

using Kind = Optimizer::Kind;

// Parameters that one task can update: their optimizers differ only in what the chunks hold.
struct Group {
  Optimizer rule;
  std::vector<ParameterId> ids;
};

std::vector<Group> group_by_rule(const Parameters& parameters) {
  std::vector<Group> groups;
  for (const ParameterId id : parameters.with_gradients()) {
    Optimizer rule = parameters.optimizer(id);
    rule.learning_rate = rule.weight_decay = 0;
    rule.momentum = rule.momentum != 0 ? 1 : 0;
    auto group = std::ranges::find(groups, rule, &Group::rule);
    if (group == groups.end()) group = groups.insert(group, {rule, {}});
    group->ids.push_back(id);
  }
  return groups;
}

bool compares_losses(const Optimizer& optimizer) {
  return optimizer.kind == Kind::Rprop && !optimizer.always_undo;
}

void fold_long_sums(Builder& builder, Parameters& parameters) {
  if (builder.target().on_cpu()) return;
  builder.set_label("gradient");
  for (const ParameterId id : parameters.with_gradients()) {
    const Parts many = parameters.parts(id);
    if (many.count <= kMostUpdateParts) continue;
    fold_parts(builder, many, parameters.slots()[id].layout.size(),
               std::min(ceil_div(many.count, 16), kMostUpdateParts), false, parameters.gradient(id));
  }
}

BufferId sum_gradient_squares(Builder& builder, const Parameters& parameters) {
  builder.set_label("clip");
  builder.begin_stage();
  Chunks all = describe_chunks(builder, parameters, parameters.with_gradients(), kNone);
  all.instance.files.emplace_back("terms.cl");
  return add_total(builder, std::move(all.instance), all.numbers / builder.target().width);
}

BufferId sum_losses(Builder& builder, BufferId losses) {
  builder.set_label("total loss");
  const std::int64_t slots = builder.buffer(losses).count;
  return add_total(builder, Instance{.files = {"terms.cl"}}.reads("X", losses), slots, true);
}

void define_rule(Instance& instance, const Optimizer& rule, const Optimizer& outer) {
  if (rule.kind == Kind::Sgd) {
    instance.files.emplace_back("rule_sgd.cl");
    instance.define("NESTEROV", rule.nesterov);
  } else if (rule.needs_whole_set()) {
    instance.files.emplace_back("rule_whole_set.cl");
    instance.define("QUICKPROP", rule.kind == Kind::QuickProp)
        .define("MANHATTAN", rule.kind == Kind::Manhattan)
        .define_real("GROWTH", rule.growth);
  } else {
    instance.files.emplace_back("rule_adam.cl");
    instance.define("DECOUPLED_DECAY", rule.kind == Kind::AdamW)
        .define("OWN_BETAS", rule.beta1 != outer.beta1 || rule.beta2 != outer.beta2)
        .define_real("BETA1", rule.beta1)
        .define_real("BETA2", rule.beta2)
        .define_real("BETA1_REST", 1 - rule.beta1)
        .define_real("BETA2_REST", 1 - rule.beta2)
        .define_real("EPSILON", rule.epsilon);
  }
}

// update.cl for the group, with its rule and state.
Chunks describe_update(Builder& builder, Parameters& parameters, const Group& group,
                       BufferId gradient_squares) {
  Chunks chunks = describe_chunks(builder, parameters, group.ids, gradient_squares);
  Instance& instance = chunks.instance;
  define_rule(instance, group.rule, parameters.settings().optimizer);
  instance.files.emplace_back("update.cl");
  bind_weights(instance, parameters);
  for (int i = 0; i < group.rule.state_size(); ++i)
    instance.writes(fmt::format("STATE{}", i), parameters.add_state(fmt::format("state{}", i), group.ids));
  return chunks;
}

void update_elements(Builder& builder, Parameters& parameters, const Group& group, BufferId gradient_squares,
                     BufferId total_losses) {
  const Target& target = builder.target();
  auto [instance, numbers] = describe_update(builder, parameters, group, gradient_squares);
  const int item_vecs = target.on_cpu() ? kChunk / target.width : 1;
  instance.define("ITEM_VECS", item_vecs);
  if (compares_losses(group.rule)) instance.reads("LOSSES", total_losses);
  builder.set_label("update");
  builder.add({.instance = std::move(instance), .count = numbers / target.width / item_vecs});
}

void add_merged_updates(Builder& builder, Parameters& parameters) {
  builder.set_label("update by");
  for (auto [id, task] : parameters.merged_updates()) {
    Instance update = describe_update(builder, parameters, {parameters.optimizer(id), {id}}, kNone).instance;
    task.instance = update.append(task.instance);
    builder.add(std::move(task));
  }
}

}  // namespace

bool needs_losses(const Parameters& parameters) {
  const StepSettings& settings = parameters.settings();
  return compares_losses(settings.optimizer) ||
         std::ranges::any_of(settings.role_optimizers,
                             [](const auto& entry) { return compares_losses(entry.second); });
}

bool can_merge_update(const Parameters& parameters, ParameterId id) {
  const StepSettings& settings = parameters.settings();
  const Optimizer rule = parameters.optimizer(id);
  return settings.clip_norm == 0 && settings.ranks == 1 && rule.kind != Kind::Muon && !rule.needs_whole_set();
}

void add_update(Builder& builder, Parameters& parameters, BufferId losses) {
  const std::vector<Group> groups = group_by_rule(parameters);
  // On a GPU these share the other gradients' launches, and on a CPU the update's.
  if (!builder.target().on_cpu()) add_merged_updates(builder, parameters);
  fold_long_sums(builder, parameters);
  const BufferId total_losses = losses == kNone ? kNone : sum_losses(builder, losses);
  if (total_losses != kNone) parameters.keep_as_state("losses", total_losses);
  const bool clips = parameters.settings().clip_norm != 0;
  const BufferId gradient_squares = clips ? sum_gradient_squares(builder, parameters) : kNone;

  builder.begin_stage();
  if (builder.target().on_cpu()) add_merged_updates(builder, parameters);
  std::vector<ParameterId> matrices;
  for (const Group& group : groups) {
    if (group.rule.kind == Kind::Muon) {
      matrices.append_range(group.ids);
    } else {
      update_elements(builder, parameters, group, gradient_squares, total_losses);
    }
  }
  add_muon(builder, parameters, matrices, gradient_squares);
}

}  // namespace clcnn
