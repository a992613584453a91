// The confusion matrix and the table of classes.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "report/markup.h"
#include "report/sections.h"
#include "support/display.h"

namespace clcnn {
namespace {

constexpr int kMaxNumberedClasses = 25;
constexpr std::size_t kListedConfusions = 20;
constexpr double kMatrixPixels = 500;

// The root makes a few mistakes visible beside a full diagonal.
double shade(std::size_t count, const ClassScore& row) {
  return std::sqrt(static_cast<double>(count) / row.samples);
}

std::string numbered_matrix(const Report& report) {
  const std::vector<ClassScore>& classes = report.breakdown.classes;
  const bool turned =
      std::ranges::any_of(report.model.class_names, [](const std::string& name) { return name.size() > 3; });
  std::string heading;
  std::string rows;
  for (int label = 0; label < std::ssize(classes); ++label) {
    const std::string name = report.model.class_name(label);
    const std::string cell = fmt::format("<span title=\"{0}\">{0}</span>", escaped(name));
    heading += fmt::format("<th{}>{}</th>", turned ? " class=turned" : "", cell);
    rows += fmt::format("<tr><th scope=row>{}</th>", cell);
    for (int other = 0; other < std::ssize(classes); ++other) {
      const std::size_t count = classes[label].count_taken_for(other);
      const double strength = count == 0 ? 0 : shade(count, classes[label]);
      rows += count == 0 ? "<td></td>"
                         : fmt::format("<td class='{}{}' style='--shade:{:.2f}'>{}</td>",
                                       other == label ? "right" : "wrong", strength > 0.7 ? " strong" : "",
                                       strength, count);
    }
    rows += "</tr>\n";
  }
  return fmt::format("<div class=wide><table class=matrix>\n<tr><th></th>{}</tr>\n{}</table></div>\n",
                     heading, rows);
}

// A dot for each cell that is not zero, so that the page grows with the samples and not with the classes
// squared.
std::string dotted_matrix(const Report& report) {
  const std::vector<ClassScore>& classes = report.breakdown.classes;
  std::map<std::pair<bool, int>, std::string> paths;  // by kind, and shade in tenths
  for (int label = 0; label < std::ssize(classes); ++label) {
    for (const auto& [other, count] : classes[label].taken_for) {
      const int tenths = std::max(2, static_cast<int>(std::lround(10 * shade(count, classes[label]))));
      paths[{other == label, tenths}] += fmt::format("M{} {}h0", other, label);
    }
  }
  std::string html = fmt::format(
      "<svg class=dots viewBox='-.5 -.5 {0} {0}' stroke-width='{1:.1f}' role=img aria-label='confusion "
      "matrix'>\n",
      classes.size(), std::max(1.0, 2 * classes.size() / kMatrixPixels));
  for (const auto& [kind, path] : paths) {
    html += fmt::format("<path class={} opacity={} d='{}'/>\n", kind.first ? "right" : "wrong",
                        kind.second / 10.0, path);
  }
  std::vector<std::vector<std::string>> rows = {{"class", "taken for", "samples"}};
  for (const Confusion& pair : report.breakdown.confusions(kListedConfusions)) {
    rows.push_back({report.model.class_name(pair.label), report.model.class_name(pair.predicted),
                    std::to_string(pair.count)});
  }
  return html + "</svg>\n" + (rows.size() > 1 ? html_table(rows, 2) : "");
}

bool has_few_classes(const Report& report) {
  return report.breakdown.classes.size() <= kMaxNumberedClasses;
}

}  // namespace

std::string confusion_html(const Report& report) {
  if (report.breakdown.classes.empty()) return "";
  return "<p>A row for each true class, and a column for each predicted one.</p>\n" +
         (has_few_classes(report) ? numbered_matrix(report) : dotted_matrix(report));
}

std::string classes_html(const Report& report) {
  const Breakdown& breakdown = report.breakdown;
  if (breakdown.classes.empty()) return "";
  std::vector<int> labels(breakdown.classes.size());
  std::ranges::iota(labels, 0);
  if (!has_few_classes(report)) labels = breakdown.by_recall();
  std::vector<std::vector<std::string>> rows = {{"class", "samples", "precision", "recall"}};
  for (const int label : labels) {
    const ClassScore& score = breakdown.classes[label];
    rows.push_back({report.model.class_name(label), std::to_string(score.samples),
                    percent_text(score.precision()), percent_text(score.recall())});
  }
  return (has_few_classes(report) ? "" : "<p>Those that occur, the lowest recall first.</p>\n") +
         html_table(rows, 1);
}

}  // namespace clcnn
