#pragma once

// What this process has been given.

#include <cstddef>
#include <string>

namespace clcnn {

// An empty variable counts as unset.
std::string environment(const char* name, const std::string& otherwise = "");

std::size_t usable_cores();
// The bytes that are free, or fewer if a control group or `ulimit` caps them.
std::size_t usable_memory();
// Gives the system the pages that the allocator has kept for later.
void return_free_memory();
// Makes filling a large block several times faster, where the system grants it.
void ask_for_huge_pages(void* block, std::size_t bytes);

}  // namespace clcnn
