#include "train/feed.h"

#include <algorithm>
#include <numeric>

#include "data/values.h"

namespace clcnn {

Share share_of(const Batching& batching, int rank, int count) {
  const std::int64_t first = std::int64_t{rank} * batching.share;
  if (first >= count) return {};
  return {static_cast<int>(first), std::min(batching.share, static_cast<int>(count - first))};
}

Feed::Feed(Device& device, DeviceBuffer window, const Plan& plan, const Samples& samples, int rank)
    : device_(device),
      window_(std::move(window)),
      batching_(plan.batching),
      doubles_(plan.target.precision == Precision::Fp64),
      samples_(samples),
      rank_(rank) {
  std::vector<std::uint32_t> order(samples.count);
  std::ranges::iota(order, 0);
  set_order(std::make_shared<const std::vector<std::uint32_t>>(std::move(order)));
}

void Feed::set_order(Order order) {
  next_ = {};
  first_ = end_ = 0;
  order_ = std::move(order);
}

std::size_t Feed::supply(std::size_t first) {
  if (first < first_ || first >= end_) send_window(first);
  return (first - first_) / batching_.size * batching_.share;
}

void Feed::send_window(std::size_t first) {
  DeviceValues values = next_.valid() && first == end_ ? next_.get() : read_window(order_, first);
  // Waiting for the window before last bounds the memory, and still leaves the device work.
  if (sent_.size() == 2) sent_.pop_front();
  Transfer<DeviceValues>& sent = sent_.emplace_back(std::move(values));
  sent.done = device_.write(
      window_, std::visit([](const auto& own) { return std::as_bytes(std::span(own)); }, sent.values));
  first_ = first;
  end_ = first + batching_.window_batches * batching_.size;
  next_ = {};
  if (end_ < order_->size()) next_ = std::async(std::launch::async, &Feed::read_window, this, order_, end_);
}

// Each batch takes up a whole share. Its spare places repeat a sample, which keeps them finite.
Feed::DeviceValues Feed::read_window(const Order& order, std::size_t first) const {
  std::vector<std::size_t> indices;
  for (std::size_t batch = 0; batch < batching_.window_batches && first < order->size(); ++batch) {
    const auto count = static_cast<int>(std::min<std::size_t>(batching_.size, order->size() - first));
    const Share share = share_of(batching_, rank_, count);
    for (int slot = 0; slot < batching_.share; ++slot)
      indices.push_back((*order)[first + share.first + std::max(0, std::min(slot, share.count - 1))]);
    first += count;
  }
  Values values = gather_values(samples_, indices);
  if (auto* bytes = std::get_if<std::vector<std::uint8_t>>(&values)) return std::move(*bytes);
  auto& reals = std::get<std::vector<double>>(values);
  if (doubles_) return std::move(reals);
  return std::vector<float>(reals.begin(), reals.end());
}

}  // namespace clcnn
