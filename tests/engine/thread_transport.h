#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "ranks/transport.h"

namespace clcnn {

// Connects ranks that are threads of one process.
class ThreadTransport final : public Transport {
 public:
  struct Board {
    int ranks = 1;
    std::mutex lock;
    std::map<int, std::map<int, std::vector<std::byte>>> posts;  // by operation and rank
  };

  ThreadTransport(Board& board, int rank) : board_(board), rank_(rank) {}

  Pending sum(std::span<const std::byte> own, std::span<std::byte> sums, bool doubles) override {
    return post(own,
                [=](const Posts& posts) { doubles ? add<double>(posts, sums) : add<float>(posts, sums); });
  }

  Pending copy_from_first(std::span<std::byte> bytes) override {
    return post(bytes, [=](const Posts& posts) { std::ranges::copy(posts.at(0), bytes.begin()); });
  }

  void leave() override {}

 private:
  using Posts = std::map<int, std::vector<std::byte>>;

  template <class T>
  static void add(const Posts& posts, std::span<std::byte> bytes) {
    const std::span sums(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T));
    std::ranges::fill(sums, 0);
    for (const auto& [rank, post] : posts) {
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += reinterpret_cast<const T*>(post.data())[i];
    }
  }

  Pending post(std::span<const std::byte> own, std::function<void(const Posts&)> finish) {
    const std::scoped_lock lock(board_.lock);
    Posts& posts = board_.posts[operations_++];
    posts[rank_].assign(own.begin(), own.end());
    return [this, &posts, finish = std::move(finish), done = false]() mutable {
      const std::scoped_lock again(board_.lock);
      if (!done && std::ssize(posts) == board_.ranks) {
        finish(posts);
        done = true;
      }
      return done;
    };
  }

  Board& board_;
  int rank_;
  int operations_ = 0;
};

}  // namespace clcnn
