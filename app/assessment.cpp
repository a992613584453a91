#include "assessment.h"

#include <fmt/core.h>

#include <algorithm>

#include "output.h"
#include "report/report.h"
#include "signals.h"
#include "support/display.h"
#include "support/error.h"
#include "support/stopwatch.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxPrintedClasses = 20;
constexpr std::size_t kListed = 10;
// The whole matrix grows with the square of this.
constexpr int kMaxJsonMatrixClasses = 4096;

std::vector<int> confusion_row(const Breakdown& breakdown, int label) {
  std::vector<int> row(breakdown.classes.size());
  for (const auto& [other, count] : breakdown.classes[label].taken_for) row[other] = static_cast<int>(count);
  return row;
}

void print_class_lines(const Model& model, const Breakdown& breakdown) {
  for (int label = 0; label < std::ssize(breakdown.classes); ++label) {
    const ClassScore& score = breakdown.classes[label];
    Fields fields = {{"label", label},
                     {"class", model.class_name(label)},
                     {"samples", score.samples},
                     {"precision", score.precision()},
                     {"recall", score.recall()}};
    if (breakdown.classes.size() <= kMaxJsonMatrixClasses)
      fields.emplace_back("confusion", confusion_row(breakdown, label));
    print_line(fields_line(fields));
  }
}

std::vector<std::string> class_cells(const Model& model, const Breakdown& breakdown, int label) {
  const ClassScore& score = breakdown.classes[label];
  return {model.class_name(label), std::to_string(score.samples), percent_text(score.precision()),
          percent_text(score.recall())};
}

void print_every_class(const Options& options, const Model& model, const Breakdown& breakdown) {
  Table classes(options, {"class", "samples", "precision", "recall"}, 1);
  std::vector<std::string> headings = {""};
  for (int label = 0; label < std::ssize(breakdown.classes); ++label) {
    classes.add({}, class_cells(model, breakdown, label));
    headings.push_back(std::to_string(label));
  }
  classes.print();

  print_line("\nconfusion matrix: a row for each true class, a column for each predicted one");
  Table matrix(options, headings, 1);
  for (int label = 0; label < std::ssize(breakdown.classes); ++label) {
    const std::string name = model.class_name(label);
    std::vector<std::string> cells = {name == std::to_string(label) ? name
                                                                    : fmt::format("{} {}", label, name)};
    for (const int count : confusion_row(breakdown, label)) cells.push_back(std::to_string(count));
    matrix.add({}, cells);
  }
  matrix.print();
}

void print_weakest_classes(const Options& options, const Model& model, const Breakdown& breakdown) {
  print_line(fmt::format("the lowest recalls of {} classes; --json and --report give all",
                         breakdown.classes.size()));
  std::vector<int> labels = breakdown.by_recall();
  labels.resize(std::min(labels.size(), kListed));
  Table classes(options, {"class", "samples", "precision", "recall"}, 1);
  for (const int label : labels) classes.add({}, class_cells(model, breakdown, label));
  classes.print();
  if (breakdown.mistakes.empty()) return;

  print_line("\nthe most frequent confusions");
  Table pairs(options, {"class", "taken for", "samples"}, 2);
  for (const Confusion& pair : breakdown.confusions(kListed)) {
    pairs.add({},
              {model.class_name(pair.label), model.class_name(pair.predicted), std::to_string(pair.count)});
  }
  pairs.print();
}

// Of a file that need not exist yet.
fs::path real_path(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

}  // namespace

Assessment assess(Runner& runner, const Model& model, const Samples& samples,
                  std::vector<KernelTime>* profile) {
  const Graph graph = scored_graph(model.network.graph, model.step.loss);
  const std::unique_ptr<InferenceEngine> engine = runner.compile(graph, model.step, samples);
  engine->set_weights(model.weights);
  const Stopwatch clock;
  const Verdicts verdicts = engine->judge();
  Score score = verdicts.score();
  score.seconds = clock.seconds();
  if (profile != nullptr) *profile = engine->profile();
  return {score, break_down(verdicts)};
}

void print_classes(const Options& options, const Model& model, const Breakdown& breakdown) {
  if (breakdown.classes.empty()) return;
  if (options.json) return print_class_lines(model, breakdown);
  (breakdown.classes.size() <= kMaxPrintedClasses ? print_every_class : print_weakest_classes)(options, model,
                                                                                               breakdown);
  print_line("");
}

ReportFile::ReportFile(const Options& options, const fs::path& model, std::vector<fs::path> inputs)
    : pictures_(!options.no_pictures), model_(model) {
  if (options.report.empty()) return;
  for (const fs::path& other : {model, fs::path(model) += kRunRecordSuffix}) {
    if (real_path(options.report) == real_path(other)) {
      throw InputError(options.report + ": is also the model or its run record; use --report report.html");
    }
    inputs.push_back(other);
  }
  file_.emplace(options.report, options.force, inputs, "", "--report");
}

void ReportFile::write(const Model& model, const Samples& samples, const Assessment& assessment,
                       const std::string& set, const std::string& device) {
  if (!file_) return;
  std::optional<RunStory> story = recorded_story(model_);
  const std::string html = report_html({.model = model,
                                        .samples = samples,
                                        .score = assessment.score,
                                        .breakdown = assessment.breakdown,
                                        .title = model_.filename().string(),
                                        .subtitle = fmt::format("Scored on the {} set, on {}.", set, device),
                                        .story = story ? *story : story_of(training_config(model)),
                                        .pictures = pictures_});
  finish_despite_signals();
  file_->stage(html);
  file_->commit();
  note("wrote " + file_->path().string());
}

}  // namespace clcnn
