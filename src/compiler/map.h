#pragma once

#include "compiler/tasks.h"

namespace clcnn {

// A task that does nothing but call its store hook for every element of a tensor.
Task map_task(const Target& target, const Shape& shape, std::string label, BufferId used_rows = kNone);

// Whether a pass over a tensor takes much longer than a launch.
bool is_heavy_pass(const Target& target, const Shape& shape);

}  // namespace clcnn
