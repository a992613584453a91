// A folder of images for each class, perhaps within train/, val/ and test/.

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "data/formats.h"
#include "data/images/batch.h"
#include "data/split.h"
#include "support/error.h"
#include "support/text.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

using Classes = std::map<std::string, Paths>;

Paths subfolders(const fs::path& folder) {
  Paths found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (is_visible(entry.path()) && entry.is_directory(ignored)) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

std::optional<fs::path> subfolder_named(const fs::path& folder,
                                        std::initializer_list<std::string_view> names) {
  for (const fs::path& path : subfolders(folder)) {
    if (std::ranges::contains(names, lower_case(path.filename().native()))) return path;
  }
  return std::nullopt;
}

Classes find_classes(const std::optional<fs::path>& folder, const ReadOptions& options) {
  Classes classes;
  if (!folder) return classes;
  std::size_t loose = 0;
  for (fs::path& image : find_images(*folder)) {
    const std::string_view below = std::string_view(image.native()).substr((*folder / "").native().size());
    const std::size_t end = below.find('/');
    if (end == std::string_view::npos) {
      ++loose;
    } else {
      classes[std::string(below.substr(0, end))].push_back(std::move(image));
    }
  }
  if (loose > 0) {
    options.note(
        fmt::format("{}: {} image(s) lie in no class folder, and are left out", folder->string(), loose));
  }
  return classes;
}

// The images of one part, which lie next to each other among those of all parts.
struct Range {
  std::size_t first = 0;
  std::size_t end = 0;
};

class ImageFolders final : public Dataset {
 public:
  ImageFolders(const Classes& train, const Classes& validation, const Classes& test, ReadOptions options)
      : options_(std::move(options)) {
    for (const auto& [name, images] : train) names_.push_back(name);
    names_ = in_class_order(std::move(names_));
    train_ = add(train);
    validation_ = add(validation);
    test_ = add(test);
  }

  [[nodiscard]] Samples read(Part part) const override { return read(part == Part::Train ? train_ : test_); }
  [[nodiscard]] Samples read_validation() const override { return read(validation_); }
  [[nodiscard]] Shape shape(Part /*part*/) const override { return loaded().samples.shape; }
  [[nodiscard]] bool has_test_part() const override { return test_.end > test_.first; }
  [[nodiscard]] std::vector<std::string> class_names() const override { return names_; }
  [[nodiscard]] Paths files() const override { return paths_; }

  [[nodiscard]] Survey survey() const override {
    Survey survey{.shape = typical_shape(std::span(paths_).first(train_.end)),
                  .count = train_.end,
                  .class_sizes = std::vector<std::size_t>(names_.size()),
                  .from_images = true,
                  .has_validation_part = validation_.end > validation_.first};
    for (const std::int32_t label : std::span(labels_).first(train_.end)) ++survey.class_sizes[label];
    return survey;
  }

 private:
  Range add(const Classes& classes) {
    const std::size_t first = paths_.size();
    for (const auto& [name, images] : classes) {
      const auto known = std::ranges::find(names_, name);
      if (known == names_.end()) {
        throw InputError(
            fmt::format("{}: its class '{}' has no training images; add some, or remove the class",
                        images.front().string(), name));
      }
      paths_.append_range(images);
      labels_.resize(paths_.size(), static_cast<std::int32_t>(known - names_.begin()));
    }
    return {first, paths_.size()};
  }

  // All parts are decoded together, so that they have one shape and every bad file is named at once.
  const ImageBatch& loaded() const {
    const std::scoped_lock lock(loading_);
    if (batch_) return *batch_;
    const std::size_t first = options_.test_only && has_test_part() ? test_.first : 0;
    batch_ = load_images(std::span(paths_).subspan(first), options_);
    for (std::size_t& source : batch_->sources) {
      source += first;
      batch_->samples.labels.push_back(labels_[source]);
    }
    return *batch_;
  }

  [[nodiscard]] Samples read(Range range) const {
    const ImageBatch& batch = loaded();
    std::vector<std::size_t> indices;
    for (std::size_t sample = 0; sample < batch.sources.size(); ++sample) {
      if (batch.sources[sample] >= range.first && batch.sources[sample] < range.end)
        indices.push_back(sample);
    }
    return subset(batch.samples, indices);
  }

  ReadOptions options_;
  std::vector<std::string> names_;
  Paths paths_;
  std::vector<std::int32_t> labels_;
  Range train_;
  Range validation_;
  Range test_;
  mutable std::mutex loading_;
  mutable std::optional<ImageBatch> batch_;
};

}  // namespace

std::unique_ptr<Dataset> open_image_folders(const fs::path& folder, const ReadOptions& options) {
  const std::optional train_folder = subfolder_named(folder, {"train", "training"});
  // Without class folders of its own, train/ is a class: the vehicle.
  const bool has_parts = train_folder && !subfolders(*train_folder).empty();
  const Classes train = find_classes(has_parts ? train_folder : folder, options);
  if (train.empty()) return nullptr;
  if (!has_parts) return std::make_unique<ImageFolders>(train, Classes{}, Classes{}, options);
  Classes validation = find_classes(subfolder_named(folder, {"val", "valid", "validation"}), options);
  Classes test = find_classes(subfolder_named(folder, {"test", "testing"}), options);
  if (test.empty() && !validation.empty()) {
    options.note(folder.string() +
                 ": has no test/ with class folders, so its validation folder is the test set");
    std::swap(test, validation);
  }
  return std::make_unique<ImageFolders>(train, validation, test, options);
}

}  // namespace clcnn
