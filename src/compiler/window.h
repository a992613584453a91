#pragma once

#include <functional>

#include "compiler/builder.h"
#include "compiler/geometry.h"

namespace clcnn {

struct Windowed {
  ValueId value = kNone;
  std::function<ValueId(ValueId gradient)> input_gradient;
};

// The maximum or the mean of `x` over a window. Only dense windows that tile `x` may be `scattering`.
// A maximum becomes a minimum in the channels whose `signs` are negative, and the first tap where they are
// zero.
Windowed add_window(Builder& builder, const Geometry& geometry, ValueId x, const Shape& output, bool maximum,
                    bool for_gradient, bool scattering = false, BufferId signs = kNone);

// Room for the tap that wins each maximum.
BufferId add_winners(Builder& builder, const Shape& output, int taps);

// The input gradient of windows that tile their input. Those of a mean have kNone as `winners`.
ValueId scatter_gradient(Builder& builder, const Geometry& geometry, const Shape& input, ValueId gradient,
                         BufferId winners);

}  // namespace clcnn
