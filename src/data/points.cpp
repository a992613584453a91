#include "data/points.h"

#include <algorithm>
#include <limits>

#include "data/values.h"
#include "support/error.h"

namespace clcnn {
namespace {

template <typename T>
void list_points(std::span<const T> values, const Preprocessing& preprocessing, Samples& samples) {
  Points& points = *samples.points;
  const std::int64_t positions = samples.shape.positions();
  const auto background = static_cast<T>(preprocessing.background);
  auto& listed = std::get<std::vector<T>>(samples.values);
  std::vector<T> channels(samples.shape.channels);
  for (std::size_t sample = 0; sample < values.size() / samples.shape.elements(); ++sample) {
    const T* const own = values.data() + sample * samples.shape.elements();
    for (std::int64_t position = 0; position < positions; ++position) {
      std::int64_t element = position - preprocessing.delay;
      bool differs = false;
      for (T& value : channels) {
        value = element < 0 ? background : own[element];
        differs |= value != preprocessing.background;
        element += positions;
      }
      if (!differs) continue;
      points.positions.push_back(position);
      listed.append_range(channels);
    }
    if (points.positions.size() > std::numeric_limits<std::uint32_t>::max())
      throw InputError("the samples have 2^32 active sites or more; set sparse to false");
    points.starts.push_back(points.positions.size());
  }
}

}  // namespace

Samples to_points(const Samples& samples, const Preprocessing& preprocessing) {
  Samples listed{.shape = samples.shape,
                 .count = samples.count,
                 .values = gather_values(samples, {}),
                 .labels = samples.labels,
                 .targets = samples.targets,
                 .points = Points()};
  for_each_block(samples, [&](auto values) { list_points(values, preprocessing, listed); });
  return listed;
}

std::optional<Samples> listed_for(const StepSettings& settings, const Samples& samples) {
  if (!settings.sparse || samples.points) return std::nullopt;
  return to_points(samples, settings.preprocessing);
}

}  // namespace clcnn
