#pragma once

// What follows the gradients in a plan: transforms of them (fold, clip, Muon), and then the update.

#include <vector>

#include "compiler/parameters.h"

namespace clcnn {

// `losses` holds each slot's loss if needs_losses() says so.
void add_update(Builder& builder, Parameters& parameters, BufferId losses);
bool needs_losses(const Parameters& parameters);
// Whether nothing stands between the parameter's gradient and its update, so that one task may do both.
bool can_merge_update(const Parameters& parameters, ParameterId id);

// The rest serves the files of this folder.

// Some parameters and their gradients, as kernels/chunks.cl reads them.
struct Chunks {
  Instance instance;
  std::int64_t numbers = 0;
};

// The gradients are clipped if `gradient_squares`, their sum of squares, is given.
Chunks describe_chunks(Builder& builder, const Parameters& parameters, const std::vector<ParameterId>& ids,
                       BufferId gradient_squares);

// Lets the instance write the weights, and their rounded copy if there is one.
void bind_weights(Instance& instance, const Parameters& parameters);

// One number: the sum of the instance's FN(term) over the items. If it `alternates`, there are two, of which
// each step replaces one.
BufferId add_total(Builder& builder, Instance terms, std::int64_t items, bool alternates = false);

void add_muon(Builder& builder, Parameters& parameters, const std::vector<ParameterId>& ids,
              BufferId gradient_squares);

}  // namespace clcnn
