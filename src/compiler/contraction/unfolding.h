#pragma once

// Convolution as one matrix product: each output position gets a copy of all that its window reads
// (im2col). Taps and groups of any number of channels then fill whole vecs.

#include <string>

#include "compiler/contraction/method.h"

namespace clcnn {

// What a row of the copy holds. Lines along the last axis take far less room, and leave the product a window
// on the other axes.
enum class Unfolded { Windows, Lines };

// False where the product as it stands is that matrix product.
bool unfolding_differs(const Target& target, const Product& product, const Contraction& contraction);
// Why the method cannot run the layer, or nothing.
std::string unfolding_obstacle(const Target& target, const Product& product, const Contraction& contraction,
                               Unfolded unfolded);
// What the copies add to one pass over the batch, or save it, in the time of so many multiplications.
double unfolding_cost(const Target& target, const Product& product, const Contraction& contraction,
                      Unfolded unfolded);
std::unique_ptr<Method> unfolding_method(Builder& builder, const Product& product,
                                         const Contraction& contraction, Unfolded unfolded);

}  // namespace clcnn
