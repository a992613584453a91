// The binary versions of CIFAR-10 and CIFAR-100: records of label bytes, then 3 x 32 x 32 pixels.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <future>
#include <span>
#include <utility>

#include "data/data_file.h"
#include "data/formats.h"
#include "data/values.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

constexpr int kChannels = 3;
constexpr int kSide = 32;
constexpr std::size_t kPixels = std::size_t{kChannels} * kSide * kSide;
constexpr std::uintmax_t kMaxNamesBytes = 1 << 16;

struct Layout {
  std::vector<std::string> train_files;
  std::vector<std::string> test_files;
  std::string names_file;
  std::size_t label_bytes = 1;  // the last is the class; CIFAR-100's first is a coarser one
  std::size_t classes = 0;
};

std::vector<Layout> layouts() {
  return {
      {{"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin", "data_batch_5.bin"},
       {"test_batch.bin"},
       "batches.meta.txt",
       1,
       10},
      {{"train.bin"}, {"test.bin"}, "fine_label_names.txt", 2, 100}};
}

class CifarDataset final : public Dataset {
 public:
  CifarDataset(Listing listing, Layout layout, std::size_t memory)
      : listing_(std::move(listing)), layout_(std::move(layout)), memory_(memory) {}

  [[nodiscard]] Samples read(Part part) const override {
    std::vector<std::pair<fs::path, std::size_t>> batches;
    Samples samples{shape(part)};
    for (const std::string& name : part == Part::Train ? layout_.train_files : layout_.test_files) {
      const fs::path path = find(name);
      samples.count += batches.emplace_back(path, count_records(path)).second;
    }
    samples.labels.resize(samples.count);
    const bool fits = samples.count * kPixels <= memory_;
    const std::span pixels =
        samples.values.emplace<std::vector<std::uint8_t>>(fits ? samples.count * kPixels : 0);

    std::vector<std::future<void>> readers;
    std::size_t first = 0;
    for (const auto& [path, count] : batches) {
      if (!fits) {
        add_on_disk(samples, std::make_shared<DataFile>(path), layout_.label_bytes,
                    layout_.label_bytes + kPixels, count);
      }
      readers.push_back(std::async(std::launch::async, &CifarDataset::read_batch, this, path,
                                   fits ? pixels.subspan(first * kPixels) : pixels,
                                   std::span(samples.labels).subspan(first, count)));
      first += count;
    }
    for (std::future<void>& reader : readers) reader.get();
    return samples;
  }

  [[nodiscard]] Shape shape(Part /*part*/) const override { return {kChannels, {kSide, kSide}}; }

  [[nodiscard]] std::vector<std::string> class_names() const override {
    if (!listing_.files.contains(layout_.names_file)) return {};
    const fs::path path = find(layout_.names_file);
    const std::string text = read_file(path, kMaxNamesBytes);
    std::vector<std::string> names;
    for (const std::string_view line : split(without_bom(text), '\n')) {
      const std::string name(trimmed(line));
      if (name.empty()) continue;
      if (std::ranges::contains(names, name)) {
        throw InputError(fmt::format("{}: names the class '{}' twice; rename one", path.string(), name));
      }
      names.push_back(name);
    }
    if (names.empty()) throw InputError(fmt::format("{}: is empty; list a class per line", path.string()));
    return names;
  }

  [[nodiscard]] std::vector<fs::path> files() const override {
    std::vector<fs::path> paths;
    for (const auto& names : {layout_.train_files, layout_.test_files, {layout_.names_file}}) {
      for (const std::string& name : names) {
        if (listing_.files.contains(name)) paths.push_back(find(name));
      }
    }
    return paths;
  }

 private:
  [[nodiscard]] fs::path find(const std::string& name) const {
    if (const auto file = listing_.files.find(name); file != listing_.files.end()) return file->second;
    throw InputError(fmt::format("{}: has no {}; unpack the whole archive", listing_.folder.string(), name));
  }

  [[nodiscard]] std::size_t count_records(const fs::path& path) const {
    const std::size_t record = layout_.label_bytes + kPixels;
    const std::uintmax_t size = readable_size(path);
    check_data_size(path, static_cast<double>(size));
    if (size == 0 || size % record != 0) {
      throw InputError(
          fmt::format("{}: is cut short: its {} bytes are not whole records of {}; unpack it again",
                      path.string(), size, record));
    }
    return size / record;
  }

  // Passes over the pixels if there is no room for them.
  void read_batch(const fs::path& path, std::span<std::uint8_t> pixels,
                  std::span<std::int32_t> labels) const {
    std::vector<char> buffer(64 * kPixels);  // fewer system calls than with the stream's own
    std::ifstream file;
    file.rdbuf()->pubsetbuf(buffer.data(), static_cast<std::streamsize>(buffer.size()));
    file.open(path, std::ios::binary);
    std::array<std::uint8_t, kPixels> unwanted{};
    for (std::size_t i = 0; i < labels.size(); ++i) {
      std::uint8_t* const to = pixels.empty() ? unwanted.data() : &pixels[i * kPixels];
      for (std::size_t byte = 0; byte < layout_.label_bytes; ++byte) labels[i] = file.get();
      if (!file.read(reinterpret_cast<char*>(to), kPixels)) {
        throw InputError(fmt::format("{}: record {} cannot be read; check the disk", path.string(), i));
      }
      if (std::cmp_greater_equal(labels[i], layout_.classes)) {
        throw InputError(fmt::format("{}: record {} has the label {}, outside 0 to {}; unpack the file again",
                                     path.string(), i, labels[i], layout_.classes - 1));
      }
    }
  }

  Listing listing_;
  Layout layout_;
  std::size_t memory_;
};

}  // namespace

std::unique_ptr<Dataset> open_cifar(const Listing& listing, std::size_t memory) {
  for (const Layout& layout : layouts()) {
    if (listing.files.contains(layout.train_files[0]) || listing.files.contains(layout.test_files[0])) {
      return std::make_unique<CifarDataset>(listing, layout, memory);
    }
  }
  return nullptr;
}

}  // namespace clcnn
