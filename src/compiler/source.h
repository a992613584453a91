#pragma once

// Writes OpenCL source: constants, hooks and calls around the templates in kernels/. Everything in a kernel
// is numbered from its own start, so kernels that do the same work on other buffers have the same text.

#include <algorithm>
#include <set>
#include <string>
#include <string_view>

#include "compiler/kernels.h"

namespace clcnn {

// These stand for the names of an OpenCL kernel, and of one link of its chain, in their source.
constexpr std::string_view kKernelName = "KERNEL_NAME";
constexpr std::string_view kLinkName = "LINK_NAME";

// What all kernels share.
std::string prelude_source(const Target& target);

struct LinkBuffers {
  std::set<BufferId> changing;  // the roots of those that the launch writes
  std::vector<BufferId> used;   // the global ones, which go by their place here
};

// A task's functions, which start with `prefix` and end with PREFIX_run. Adds to the buffers used.
std::string task_source(const TaskList& list, const KernelTasks& kernel, TaskId id, const std::string& prefix,
                        LinkBuffers& buffers);

// A kernel's tasks and kLinkName_body, which takes the buffers used and calls them.
std::string link_source(const TaskList& list, const KernelTasks& kernel, LinkBuffers& buffers);

// An OpenCL kernel that runs the chain. Also fills in the launch's size and arguments.
// `places` gives each buffer's place among the plan's memories.
std::string launch_source(const TaskList& list, Chain chain, const Plan& plan,
                          const std::map<BufferId, int>& places, Launch& launch);

const char* type_name(Format format);

// The place of the item in the list, to which it is added if it is new.
template <typename T>
std::size_t number_in(std::vector<T>& list, const T& item) {
  const std::size_t place = std::ranges::find(list, item) - list.begin();
  if (place == list.size()) list.push_back(item);
  return place;
}

}  // namespace clcnn
