#include "data/images/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>
#include <mutex>
#include <utility>

#include "data/data_file.h"
#include "data/images/container.h"
#include "data/images/image.h"
#include "data/split.h"
#include "data/values.h"
#include "support/parallel.h"
#include "support/text.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 13> kImageExtensions = {".png",  ".jpg", ".jpeg", ".jpe",  ".jfif",
                                                               ".bmp",  ".gif", ".webp", ".heic", ".heif",
                                                               ".avif", ".tif", ".tiff"};
constexpr std::int64_t kMaxUnresizedPixels = 1 << 20;
constexpr std::size_t kSurveyed = 64;

bool is_image(const fs::directory_entry& entry) {
  if (std::ranges::contains(kImageExtensions, lower_case(entry.path().extension().native()))) return true;
  if (std::error_code ignored; !entry.is_regular_file(ignored)) return false;
  std::string head(kSignatureBytes, ' ');
  std::ifstream(entry.path(), std::ios::binary).read(head.data(), std::ssize(head));
  return has_image_signature(head);
}

struct Loaded {
  Image image;
  std::uint64_t hash = 0;
  std::string problem;
  std::uint64_t offset = 0;  // of its pixels, while they are shelved
};

// Holds the pixels of decoded images until their common shape is known: on disk, once memory is full.
class Shelf {
 public:
  explicit Shelf(std::size_t memory) : memory_(memory) {}

  void put(Loaded& loaded) {
    const std::size_t held = bytes_ += loaded.image.pixels.size();
    if (held <= memory_) return;
    std::call_once(opened_, [this] { file_.emplace(); });
    const std::vector<std::uint8_t> pixels = std::exchange(loaded.image.pixels, {});
    loaded.offset = file_->append(std::as_bytes(std::span(pixels)));
  }

  Image take(Loaded& loaded) const {
    Image image = std::move(loaded.image);
    if (!image.pixels.empty()) return image;
    image.pixels.resize(image.shape().elements());
    file_->read(loaded.offset, std::as_writable_bytes(std::span(image.pixels)));
    return image;
  }

 private:
  std::size_t memory_;
  std::atomic<std::size_t> bytes_ = 0;
  std::once_flag opened_;
  std::optional<DataFile> file_;
};

Loaded try_loading(const fs::path& path) {
  try {
    Loaded loaded{load_image(path)};
    loaded.hash = content_hash(loaded.image.pixels);
    return loaded;
  } catch (const InputError& error) {
    return {.problem = error.what()};
  }
}

bool takes_pictures(const ReadOptions& options) {
  return options.input && options.input->sizes.size() == 2;
}

// Makes an image no larger than the input at once, since whole photos would not fit in memory.
void shrink(Image& image, const fs::path& path, const ReadOptions& options) {
  if (const std::optional sizes = resized_sizes(image.shape(), options)) {
    image = resized(image, sizes->at(1), sizes->at(0));
  } else if (takes_pictures(options) && options.center) {
    image = cropped(image, options.input->sizes[1], options.input->sizes[0]);
  } else if (!takes_pictures(options) && image.shape().positions() > kMaxUnresizedPixels) {
    throw InputError(
        fmt::format("{}: has {}x{} pixels, too many to use as they are; set input, such as [3, 64, 64]",
                    path.string(), image.width, image.height));
  }
}

std::vector<std::size_t> readable(std::span<const Loaded> all, const ReadOptions& options) {
  if (all.size() == 1 && !all[0].problem.empty()) throw InputError(all[0].problem);
  std::vector<std::size_t> kept;
  for (std::size_t index = 0; index < all.size(); ++index) {
    all[index].problem.empty() ? kept.push_back(index) : options.note(all[index].problem);
  }
  const std::size_t lost = all.size() - kept.size();
  if (lost == 0) return kept;
  const std::string count = fmt::format("{} of the {} images, named above, cannot be read", lost, all.size());
  if (lost > kept.size()) throw InputError(count + ": too many to skip; mend or remove them");
  if (!options.skip_unreadable) throw InputError(count + "; mend or remove them, or add --skip-unreadable");
  options.note(count + ", and are skipped");
  return kept;
}

Shape common_shape(std::span<const Loaded> all, std::span<const std::size_t> kept,
                   std::span<const fs::path> paths, const ReadOptions& options) {
  const Image& first = all[kept.front()].image;
  Shape shape = first.shape();
  for (const std::size_t index : kept) {
    const Image& image = all[index].image;
    shape.channels = std::max(shape.channels, image.channels);
    if (image.width == first.width && image.height == first.height) continue;
    if (!takes_pictures(options)) {
      const char* const mend =
          options.for_model ? "the model records no picture size, so give it samples of its input's size"
                            : "set input, such as [3, 64, 64]";
      throw InputError(fmt::format("{}: has {}x{} pixels and {} has {}x{}; {}", paths[index].string(),
                                   image.width, image.height, paths[kept.front()].string(), first.width,
                                   first.height, mend));
    }
    shape.sizes = options.input->sizes;
  }
  if (takes_pictures(options) && (options.input->channels == 1 || options.input->channels == 3)) {
    shape.channels = options.input->channels;
  }
  return shape;
}

}  // namespace

bool is_visible(const fs::path& entry) {
  const std::string name = entry.filename().string();
  return !name.starts_with('.') && name != "__MACOSX" && name != "@eaDir";
}

Paths find_images(const fs::path& folder) {
  std::vector<std::string> found;  // text sorts much faster than paths do
  try {
    // The system limits the links in one path, so a loop of them ends in an error.
    for (fs::recursive_directory_iterator at(folder, fs::directory_options::follow_directory_symlink), end;
         at != end; ++at) {
      std::error_code ignored;  // a broken link is listed, so that reading it names it
      if (!is_visible(at->path())) {
        at.disable_recursion_pending();
      } else if (!at->is_directory(ignored) && is_image(*at)) {
        found.push_back(at->path().native());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: cannot be listed ({}); check the permissions and links in it",
                                 folder.string(), error.code().message()));
  }
  std::ranges::sort(found);
  return {found.begin(), found.end()};
}

std::optional<std::vector<int>> resized_sizes(const Shape& sample, const ReadOptions& options) {
  if (!takes_pictures(options) || options.center || sample.sizes.size() != 2) return std::nullopt;
  std::vector<int> sizes = options.input->sizes;
  if (sample.sizes == sizes) return std::nullopt;
  for (int& size : sizes) size = std::max(1, size - options.border);
  return sample.sizes == sizes ? std::nullopt : std::optional(sizes);
}

ImageBatch load_images(std::span<const fs::path> paths, const ReadOptions& options) {
  std::vector<Loaded> all(paths.size());
  Shelf shelf(options.memory);
  for_each_index(paths.size(), [&](std::size_t index) {
    all[index] = try_loading(paths[index]);
    if (!all[index].problem.empty()) return;
    shrink(all[index].image, paths[index], options);
    shelf.put(all[index]);
  });
  ImageBatch batch{.sources = readable(all, options)};
  Samples& samples = batch.samples;
  samples.shape = common_shape(all, batch.sources, paths, options);
  samples.count = batch.sources.size();
  for (const std::size_t source : batch.sources) samples.hashes.push_back(all[source].hash);
  const auto width = static_cast<std::size_t>(samples.shape.elements());
  const auto background = static_cast<std::uint8_t>(std::clamp(options.background, 0.0, 255.0));
  ValueWriter writer(options.memory, samples.count * width);
  const std::size_t block = block_length(samples.shape);
  for (std::size_t first = 0; first < samples.count; first += block) {
    const std::size_t count = std::min(block, samples.count - first);
    std::vector<std::uint8_t> values(count * width, background);
    for_each_index(count, [&](std::size_t sample) {
      paste(shelf.take(all[batch.sources[first + sample]]), samples.shape,
            std::span(values).subspan(sample * width, width));
    });
    writer.append(values);
  }
  writer.finish(samples);
  return batch;
}

Shape typical_shape(std::span<const fs::path> paths) {
  std::vector<Shape> shapes(std::min(paths.size(), kSurveyed));
  for_each_index(shapes.size(), [&](std::size_t index) {
    shapes[index] = try_loading(paths[index * paths.size() / shapes.size()]).image.shape();
  });
  std::erase_if(shapes, [](const Shape& shape) { return shape.positions() == 0; });
  if (shapes.empty()) load_image(paths.front());  // throws the reason
  Shape typical{std::ranges::max(shapes, {}, &Shape::channels).channels, {}};
  for (const int axis : {0, 1}) {
    std::ranges::sort(shapes, {}, [axis](const Shape& shape) { return shape.sizes[axis]; });
    typical.sizes.push_back(shapes[shapes.size() / 2].sizes[axis]);
  }
  return typical;
}

}  // namespace clcnn
