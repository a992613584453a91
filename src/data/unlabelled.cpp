#include "data/unlabelled.h"

#include <algorithm>
#include <iterator>
#include <ranges>

#include "data/formats.h"
#include "data/images/batch.h"
#include "support/error.h"
#include "support/files.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

Paths images_at(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) {
    readable_size(path);  // a mistyped name is never skipped
    return {path};
  }
  Paths images = find_images(path);
  if (images.empty()) throw InputError(path.string() + ": holds no images; check the path");
  return images;
}

}  // namespace

std::vector<Unlabelled> read_unlabelled(const std::vector<std::string>& paths, const ReadOptions& options) {
  std::vector<Unlabelled> groups;
  for (auto path = paths.begin(); path != paths.end();) {
    if (is_table(*path)) {
      groups.push_back(
          {fitted(open_table(*path, options, false), options, *path)->read(Part::Train), {*path}, true});
      ++path;
      continue;
    }
    Paths images;
    for (; path != paths.end() && !is_table(*path); ++path) {
      images.append_range(images_at(*path) | std::views::as_rvalue);
    }
    ImageBatch batch = load_images(images, options);
    Unlabelled& group = groups.emplace_back(Unlabelled{std::move(batch.samples)});
    for (const std::size_t source : batch.sources) group.files.push_back(images[source].string());
  }
  return groups;
}

}  // namespace clcnn
