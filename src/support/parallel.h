#pragma once

// Independent pieces of work, shared among the cores. If any piece throws, so does the call.

#include <cstddef>
#include <functional>

namespace clcnn {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work);

// Divides 0 to `count` into ranges of `length`, whatever the number of cores. A lone range starts no thread.
void for_each_range(std::size_t count, std::size_t length,
                    const std::function<void(std::size_t first, std::size_t end)>& work);

}  // namespace clcnn
