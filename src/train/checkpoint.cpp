#include "train/checkpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "formats/named_fields.h"
#include "network/names.h"
#include "support/error.h"
#include "support/files.h"

namespace clcnn {
namespace {

constexpr std::uintmax_t kMaxCheckpointBytes = std::uintmax_t{128} << 30;
// In the order of CompileOptions::Schedule.
constexpr std::array<std::string_view, 5> kSchedules = {"auto", "batch-lanes", "channel-lanes", "fused",
                                                        "tiled"};

// Each field is named once, in `visit_fields`, for both of these.
struct Writer {
  FieldWriter file;

  template <typename Number>
    requires std::is_arithmetic_v<Number>
  void operator()(const std::string& name, Number value) {
    file.text(name, fmt::to_string(+value));
  }
  void operator()(const std::string& name, const std::string& text) { file.text(name, text); }
  void operator()(const std::string& name, CompileOptions::Schedule schedule) {
    file.text(name, kSchedules.at(static_cast<std::size_t>(schedule)));
  }
  void operator()(const std::string& name, const std::map<std::string, int>& choices) {
    // A decision's name has a layer's name in it, and so may hold any character.
    std::vector<Fields> lines;
    lines.reserve(choices.size());
    for (const auto& [decision, rank] : choices) lines.push_back({{"decision", decision}, {"rank", rank}});
    (*this)(name, lines);
  }
  void operator()(const std::string& name, const Fields& fields) { file.text(name, fields_line(fields)); }
  void operator()(const std::string& name, const std::vector<Fields>& lines) {
    std::string text;
    for (const Fields& fields : lines) text += fields_line(fields) + '\n';
    file.text(name, text);
  }
  void operator()(const std::string& prefix, const NamedArrays& arrays) {
    for (const auto& [name, values] : arrays) file.reals(prefix + name, values);
  }
};

struct Reader {
  FieldReader file;

  // None of the numbers is negative, and none so large that counting on from it overflows.
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  void operator()(const std::string& name, Number& value) const {
    const auto read = file.number<decltype(+value)>(name);
    if (std::is_integral_v<Number> && (read < 0 || static_cast<double>(read) > 0x1p62)) file.damaged(name);
    value = read;
  }
  void operator()(const std::string& name, std::string& text) const { text = file.text(name); }
  void operator()(const std::string& name, CompileOptions::Schedule& schedule) const {
    const auto* const found = std::ranges::find(kSchedules, file.text(name));
    if (found == kSchedules.end()) file.damaged(name);
    schedule = static_cast<CompileOptions::Schedule>(found - kSchedules.begin());
  }
  void operator()(const std::string& name, std::map<std::string, int>& choices) const {
    std::vector<Fields> lines;
    (*this)(name, lines);
    for (const Fields& line : lines) {
      const auto* decision = find_field<std::string>(line, "decision");
      const auto* rank = find_field<std::int64_t>(line, "rank");
      if (decision == nullptr || rank == nullptr || *rank < 0 || *rank > INT32_MAX) file.damaged(name);
      choices[*decision] = static_cast<int>(*rank);
    }
  }
  void operator()(const std::string& name, Fields& fields) const { fields = line(name, file.text(name)); }
  void operator()(const std::string& name, std::vector<Fields>& lines) const {
    for (std::string_view rest = file.text(name); !rest.empty();) {
      const std::vector<std::string_view> parts = split(rest, '\n', 2);
      lines.push_back(line(name, parts.front()));
      rest = parts.size() == 2 ? parts.back() : "";
    }
  }
  void operator()(const std::string& prefix, NamedArrays& arrays) const {
    for (const std::string& name : file.names_after(prefix)) arrays[name] = file.reals(prefix + name);
  }

  [[nodiscard]] Fields line(const std::string& name, std::string_view text) const {
    std::optional fields = parse_fields(text);
    if (!fields) file.damaged(name);
    return std::move(*fields);
  }
};

// These names are the format. A field added later must be optional for the reader.
template <typename MaybeConstCheckpoint, typename Visit>
void visit_fields(MaybeConstCheckpoint& checkpoint, Visit& visit) {
  visit("run.config", checkpoint.run.config);
  visit("run.steps", checkpoint.run.steps);
  visit("run.data", checkpoint.run.data);
  visit("run.start", checkpoint.run.start);
  visit("device", checkpoint.device);
  visit("kernels", checkpoint.kernels);
  visit("compile.schedule", checkpoint.compile.schedule);
  visit("compile.portable", checkpoint.compile.portable);
  visit("compile.wgmma", checkpoint.compile.wgmma);
  visit("compile.separate", checkpoint.compile.separate);
  visit("compile.choices", checkpoint.compile.choices);
  visit("compile.other_choices", checkpoint.compile.other_choices);
  visit("steps", checkpoint.progress.steps);
  visit("samples", checkpoint.progress.samples);
  visit("seconds", checkpoint.progress.seconds);
  visit("epoch.loss", checkpoint.progress.totals.loss);
  visit("epoch.correct", checkpoint.progress.totals.correct);
  visit("epoch.samples", checkpoint.progress.totals.samples);
  visit("history", checkpoint.history);
  visit("best.epoch", checkpoint.best_epoch);
  visit("best.loss", checkpoint.best_score.loss);
  visit("best.accuracy", checkpoint.best_score.accuracy);
  visit("trained", checkpoint.trained);
  visit("summary", checkpoint.summary);
  visit("weights.", checkpoint.weights);
  visit("optimizer.", checkpoint.optimizer);
  visit("best.weights.", checkpoint.best_weights);
}

}  // namespace

std::string checkpoint_bytes(const Checkpoint& checkpoint) {
  Writer writer;
  visit_fields(checkpoint, writer);
  return std::move(writer.file).finish();
}

Checkpoint parse_checkpoint(std::string_view bytes, const std::string& source) {
  const Reader reader{{bytes, source}};
  Checkpoint checkpoint;
  visit_fields(checkpoint, reader);
  const Progress& progress = checkpoint.progress;
  if (progress.steps > checkpoint.run.steps) reader.file.damaged("steps");
  if (!(progress.seconds >= 0 && progress.seconds < 1e12)) reader.file.damaged("seconds");
  return checkpoint;
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  return parse_checkpoint(read_file(path, kMaxCheckpointBytes), path.string());
}

NamedArrays by_name(const Graph& graph, Weights weights) {
  NamedArrays arrays;
  for (std::size_t id = 0; id < weights.size(); ++id)
    arrays[full_name(graph.parameters[id])] = std::move(weights[id]);
  return arrays;
}

Weights in_graph_order(const Graph& graph, NamedArrays arrays) {
  Weights weights;
  for (const Parameter& parameter : graph.parameters) {
    const std::string name = full_name(parameter);
    check_array(arrays, name, parameter.elements());
    weights.push_back(std::move(arrays.at(name)));
  }
  return weights;
}

}  // namespace clcnn
