#include "data/dataset.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "data/formats.h"
#include "data/preprocessing.h"
#include "data/values.h"
#include "fetch/sets.h"
#include "support/error.h"
#include "support/system.h"
#include "support/text.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSurveyedClasses = std::size_t{1} << 24;
// Where the official archives unpack to, and where torchvision keeps IDX files.
constexpr std::array<std::string_view, 4> kSubfolders = {"", "cifar-10-batches-bin", "cifar-100-binary",
                                                         "raw"};

// The user's data folder, then the system's, as the XDG base directory specification defines them.
std::vector<fs::path> data_folders() {
  const fs::path user = environment("XDG_DATA_HOME", environment("HOME", "") + "/.local/share");
  std::vector<fs::path> folders = {user / "clcnn"};
  const std::string system = environment("XDG_DATA_DIRS", "/usr/local/share:/usr/share");
  for (const std::string_view root : split(system, ':')) {
    if (!root.starts_with('/')) continue;
    folders.push_back(fs::path(root) / "clcnn");
    folders.push_back(fs::path(root) / "datasets");
  }
  return folders;
}

Listing list_files(const fs::path& folder) {
  Listing listing{folder, {}};
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    std::error_code ignored;  // a broken link is listed, so that reading it names it
    if (!name.starts_with('.') && !entry.is_directory(ignored))
      listing.files[lower_case(name)] = entry.path();
  }
  if (error) {
    throw InputError(
        fmt::format("{}: cannot be listed ({}); check its permissions", folder.string(), error.message()));
  }
  return listing;
}

template <class T>
XXH64_hash_t hash(XXH64_hash_t seed, const std::vector<T>& values) {
  return XXH3_64bits_withSeed(values.data(), values.size() * sizeof(T), seed);
}

XXH64_hash_t hash_values(XXH64_hash_t seed, const Samples& samples) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_64bits_reset_withSeed(state.get(), seed);
  for_each_block(samples,
                 [&](auto values) { XXH3_64bits_update(state.get(), values.data(), values.size_bytes()); });
  return XXH3_64bits_digest(state.get());
}

}  // namespace

fs::path locate_data(const fs::path& path, const fs::path& base) {
  std::error_code ignored;
  const fs::path direct = base / path;
  if (fs::exists(direct, ignored)) return fs::canonical(direct);
  const std::string name = lower_case(path.string());
  const std::vector<std::string> known = public_set_names();
  if (!std::ranges::contains(known, name)) {
    const std::string last = (direct / "").parent_path().filename().string();
    if (std::ranges::contains(known, last)) {
      throw InputError(fmt::format("{0}: no such data; run `clcnn fetch {1} -o {0}`, or give another path",
                                   direct.string(), last));
    }
    throw InputError(fmt::format("{}: no such data; give the path of a data folder, or one of the names {}",
                                 direct.string(), fmt::join(known, ", ")));
  }
  for (const fs::path& folder : data_folders()) {
    if (fs::is_directory(folder / name, ignored)) return fs::canonical(folder / name);
  }
  throw InputError(
      fmt::format("the data set {0} is not installed; run `clcnn fetch {0}`, {1}or use --data FOLDER", name,
                  name == "fashion-mnist" ? "install dataset-fashion-mnist, " : ""));
}

fs::path user_data_folder() {
  return data_folders().front();
}

std::unique_ptr<Dataset> open_dataset(const fs::path& path, const ReadOptions& options) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    if (is_table(path)) return fitted(open_table(path, options), options, path);
    throw InputError(
        fmt::format("{}: is not a folder or a .csv file; name the folder that holds the unpacked data files",
                    path.string()));
  }
  for (const std::string_view subfolder : kSubfolders) {
    const fs::path folder = subfolder.empty() ? path : path / subfolder;
    if (!fs::is_directory(folder, ignored)) continue;
    const Listing listing = list_files(folder);
    for (const auto open : {open_idx, open_cifar}) {
      if (std::unique_ptr<Dataset> dataset = open(listing, options.memory))
        return fitted(std::move(dataset), options, path);
    }
  }
  if (std::unique_ptr<Dataset> dataset = open_image_folders(path, options)) return dataset;
  throw InputError(
      fmt::format("{}: holds no IDX files (train-images-idx3-ubyte), folder of images for each class, or "
                  "CIFAR binary batches (data_batch_1.bin, "
                  "train.bin); check the path, unpack any archive, or name a CSV file itself",
                  path.string()));
}

Survey Dataset::survey() const {
  const Samples samples = read(Part::Train);
  Survey survey{samples.shape, samples.count, std::vector<std::size_t>(class_names().size()),
                samples.targets.size() / samples.count};
  survey.from_points = samples.points.has_value();
  if (survey.targets > 0) survey.target_deviation = std::ranges::max(target_spread(samples).deviations);
  for (const std::size_t label : samples.labels) {
    if (label >= kMaxSurveyedClasses) {
      throw InputError(fmt::format("{}: has the label {}; number the classes from 0",
                                   files().front().parent_path().string(), label));
    }
    if (label >= survey.class_sizes.size()) survey.class_sizes.resize(label + 1);
    ++survey.class_sizes[label];
  }
  return survey;
}

bool is_table(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".csv" || extension == ".tsv" || extension == ".txt";
}

std::vector<std::string> in_class_order(std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  if (std::ranges::all_of(names,
                          [](const std::string& name) { return parse_number<int>(name).has_value(); })) {
    std::ranges::stable_sort(names, {}, parse_number<int>);
  }
  return names;
}

std::string fingerprint(const Samples& samples) {
  XXH64_hash_t sum = hash_values(hash(samples.count, samples.shape.sizes), samples);
  if (samples.points) sum = hash(hash(sum, samples.points->starts), samples.points->positions);
  return fmt::format("{:016x}", hash(hash(sum, samples.labels), samples.targets));
}

}  // namespace clcnn
