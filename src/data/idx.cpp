// A folder of IDX files, named as MNIST's are.

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <optional>

#include "data/formats.h"
#include "data/idx_file.h"
#include "network/limits.h"
#include "support/error.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

// The part of a lower-case name before "-idx3-ubyte.gz" or the like, with dashes between its words.
std::optional<std::string> idx_stem(std::string name) {
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  std::ranges::replace_if(name, [](char letter) { return letter == '.' || letter == '_'; }, '-');
  const std::size_t mark = name.rfind("-idx");
  if (mark == std::string::npos) return std::nullopt;
  const std::string type = name.substr(std::min(name.size(), name.find('-', mark + 1)));
  for (const char* known : {"", "-ubyte", "-byte", "-short", "-int", "-float", "-double"}) {
    if (type == known) return name.substr(0, mark);
  }
  return std::nullopt;  // a backup, a partial download or another kind of archive
}

class IdxDataset final : public Dataset {
 public:
  IdxDataset(fs::path folder, std::map<std::string, fs::path> files, std::size_t memory)
      : folder_(std::move(folder)), files_(std::move(files)), memory_(memory) {}

  [[nodiscard]] Samples read(Part part) const override {
    IdxFile images(find(part, "images"));
    IdxFile labels(find(part, "labels"));
    Samples samples{sample_shape(images), static_cast<std::size_t>(images.dims()[0])};
    if (labels.dims().size() != 1) {
      labels.fail(
          fmt::format("has {} dimensions, where labels have 1; are the image and label files swapped?",
                      labels.dims().size()));
    }
    if (labels.dims()[0] != images.dims()[0]) {
      labels.fail(fmt::format("has {} labels for the {} images of {}; use files of the same set",
                              labels.dims()[0], samples.count, find(part, "images").filename().string()));
    }
    labels.read_numbers([&](std::span<const double> numbers) {
      for (const double label : numbers) {
        if (label < 0 || label > INT_MAX || label != std::floor(label)) {
          labels.fail(fmt::format("sample {} has the label {}; labels are whole numbers from 0",
                                  samples.labels.size(), label));
        }
        samples.labels.push_back(static_cast<std::int32_t>(label));
      }
    });
    images.read_values(samples, memory_);
    return samples;
  }

  [[nodiscard]] Shape shape(Part part) const override { return sample_shape(IdxFile(find(part, "images"))); }

  [[nodiscard]] std::vector<std::string> class_names() const override { return {}; }

  [[nodiscard]] std::vector<fs::path> files() const override {
    std::vector<fs::path> paths;
    for (const auto& [stem, path] : files_) paths.push_back(path);
    return paths;
  }

 private:
  static Shape sample_shape(const IdxFile& images) {
    const std::vector<int>& dims = images.dims();
    if (dims.size() < 3 || dims.size() > 2 + kMaxAxes) {
      images.fail(fmt::format("has {} dimension(s), where images have 3 to {}; {}", dims.size(), 2 + kMaxAxes,
                              dims.size() == 1 ? "are the image and label files swapped?"
                                               : "save them as N x H x W or N x C x H x W"));
    }
    if (!within_element_limit(1, {dims.begin() + 1, dims.end()}))
      images.fail("each of its images has 2^31 values or more; make them smaller");
    if (dims.size() == 3) return {1, {dims[1], dims[2]}};
    return {dims[1], {dims.begin() + 2, dims.end()}};
  }

  [[nodiscard]] fs::path find(Part part, const std::string& role) const {
    const std::string usual = (part == Part::Train ? "train-" : "t10k-") + role;
    std::vector<fs::path> found;
    for (const auto& [stem, path] : files_) {
      if (stem.ends_with(usual) || (part == Part::Test && stem.ends_with("test-" + role)))
        found.push_back(path);
    }
    if (found.empty()) {
      throw InputError(fmt::format("{}: has no {}-idx{}-ubyte, plain or gzipped; add that file",
                                   folder_.string(), usual, role == "labels" ? 1 : 3));
    }
    if (found.size() > 1) {
      throw InputError(fmt::format("{}: holds both {} and {}; give each set a folder of its own",
                                   folder_.string(), found[0].filename().string(),
                                   found[1].filename().string()));
    }
    return found.front();
  }

  fs::path folder_;
  std::map<std::string, fs::path> files_;  // by stem
  std::size_t memory_;
};

}  // namespace

std::unique_ptr<Dataset> open_idx(const Listing& listing, std::size_t memory) {
  std::map<std::string, fs::path> files;
  for (const auto& [name, path] : listing.files) {
    // A file often lies beside the archive that it was unpacked from, and is the faster to read.
    const std::optional<std::string> stem = idx_stem(name);
    if (stem && !(files.contains(*stem) && name.ends_with(".gz"))) files[*stem] = path;
  }
  if (files.empty()) return nullptr;
  return std::make_unique<IdxDataset>(listing.folder, std::move(files), memory);
}

}  // namespace clcnn
