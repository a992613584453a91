#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "support/system.h"

namespace clcnn {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) {
  const std::size_t threads = count > 1 ? std::min(usable_cores(), count) : 1;
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < threads) others.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (std::future<void>& other : others) other.get();
}

void for_each_range(std::size_t count, std::size_t length,
                    const std::function<void(std::size_t, std::size_t)>& work) {
  for_each_index((count + length - 1) / length,
                 [&](std::size_t index) { work(index * length, std::min(count, (index + 1) * length)); });
}

}  // namespace clcnn
