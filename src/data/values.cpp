#include "data/values.h"

#include <utility>

#include "data/data_file.h"
#include "support/system.h"

namespace clcnn {
namespace {

constexpr std::size_t kBlockValues = 1 << 21;

template <class T>
std::vector<T> read_from_disk(const OnDisk& disk, std::size_t width, std::span<const std::size_t> indices) {
  // The disk then has many requests to work on at once. In sequence, the system reads ahead by itself.
  if (!std::ranges::is_sorted(indices)) {
    for (const std::size_t index : indices)
      disk.files[disk.places[index].file]->announce(disk.places[index].offset, width * sizeof(T));
  }
  std::vector<T> values(indices.size() * width);
  for (std::size_t at = 0; at < indices.size(); ++at) {
    const OnDisk::Place& place = disk.places[indices[at]];
    disk.files[place.file]->read(place.offset,
                                 std::as_writable_bytes(std::span(values).subspan(at * width, width)));
  }
  for (const auto& file : disk.files) file->check_unchanged();
  return values;
}

// A gzipped file may claim far more than it holds, so the room follows what has arrived. Its steps are large
// and end at the expected count, so that little is copied.
std::size_t room_for(std::size_t arrived, std::size_t expected) {
  constexpr std::size_t kGrowth = 16;
  while (expected / kGrowth > arrived) expected /= kGrowth;
  return expected;
}

}  // namespace

Values gather_values(const Samples& samples, std::span<const std::size_t> indices) {
  return std::visit(
      [&]<class T>(const std::vector<T>& values) -> Values {
        return samples.on_disk ? read_from_disk<T>(*samples.on_disk, samples.shape.elements(), indices)
                               : pick(values, samples.count, indices);
      },
      samples.values);
}

std::size_t block_length(const Shape& sample) {
  return std::max<std::size_t>(1, kBlockValues / sample.elements());
}

void ValueWriter::append(std::span<const std::uint8_t> values) {
  if (holds_bytes()) return store(values);
  store<double>(std::vector<double>(values.begin(), values.end()));
}

void ValueWriter::append(std::span<const double> values) {
  if (holds_bytes()) widen();
  store(values);
}

template <class T>
void ValueWriter::store(std::span<const T> values) {
  auto& kept = std::get<std::vector<T>>(kept_);
  count_ += values.size();
  if (!file_ && std::max(count_, expected_) * sizeof(T) > memory_) file_ = std::make_shared<DataFile>();
  if (const std::size_t room = room_for(count_, expected_); !file_ && room > kept.capacity()) {
    kept.reserve(room);
    ask_for_huge_pages(kept.data(), room * sizeof(T));
  }
  kept.append_range(values);
  if (file_ && kept.size() >= kBlockValues) flush();
}

void ValueWriter::flush() {
  std::visit(
      [this](auto& kept) {
        file_->append(std::as_bytes(std::span(kept)));
        kept = std::remove_reference_t<decltype(kept)>();
      },
      kept_);
}

void ValueWriter::widen() {
  const std::shared_ptr<DataFile> file = std::exchange(file_, nullptr);
  const auto kept = std::get<std::vector<std::uint8_t>>(std::exchange(kept_, std::vector<double>()));
  const std::size_t written = std::exchange(count_, 0) - kept.size();
  std::vector<std::uint8_t> block;
  for (std::size_t first = 0; first < written; first += block.size()) {
    block.resize(std::min(kBlockValues, written - first));
    file->read(first, std::as_writable_bytes(std::span(block)));
    append(block);
  }
  for (std::size_t first = 0; first < kept.size(); first += kBlockValues)
    append(std::span(kept).subspan(first, std::min(kBlockValues, kept.size() - first)));
}

void ValueWriter::finish(Samples& samples) {
  if (file_) {
    flush();
    add_on_disk(samples, file_, 0, samples.shape.elements() * (holds_bytes() ? 1 : sizeof(double)),
                samples.count);
  }
  samples.values = std::move(kept_);
}

void add_on_disk(Samples& samples, std::shared_ptr<const DataFile> file, std::uint64_t offset,
                 std::uint64_t stride, std::size_t count) {
  OnDisk& disk = samples.on_disk ? *samples.on_disk : samples.on_disk.emplace();
  for (std::size_t sample = 0; sample < count; ++sample)
    disk.places.push_back({disk.files.size(), offset + sample * stride});
  disk.files.push_back(std::move(file));
}

}  // namespace clcnn
