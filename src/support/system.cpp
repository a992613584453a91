#include "support/system.h"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <memory>

#include "support/text.h"

namespace clcnn {
namespace {

std::size_t free_memory() {
  std::ifstream file("/proc/meminfo");
  std::size_t kibibytes = 0;
  for (std::string name; file >> name >> kibibytes; file.ignore(std::numeric_limits<int>::max(), '\n')) {
    if (name == "MemAvailable:") return kibibytes << 10U;
  }
  return SIZE_MAX;
}

// Lines are "number:controllers:group", with no controllers in version 2. A parent's cap holds too.
std::size_t control_group_memory() {
  std::size_t least = SIZE_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string_view> fields = split(line, ':', 3);
    if (fields.size() != 3 || !(fields[1].empty() || fields[1] == "memory")) continue;
    std::filesystem::path folder = std::filesystem::path("/sys/fs/cgroup") / fields[1];
    for (const std::filesystem::path& part : std::filesystem::path(fields[2])) {
      folder /= part.relative_path();
      for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        if (std::size_t cap = 0; std::ifstream(folder / name) >> cap) least = std::min(least, cap);
      }
    }
  }
  return least;
}

}  // namespace

std::string environment(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::size_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::size_t usable_memory() {
  std::size_t least = std::min(free_memory(), control_group_memory());
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0)
      least = std::min<std::size_t>(least, limit.rlim_cur);
  }
  return least;
}

void return_free_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

void ask_for_huge_pages(void* block, std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, block, bytes) != nullptr)
    ::madvise(block, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

}  // namespace clcnn
