#include "report/report.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "network/initialize.h"
#include "report/markup.h"

namespace clcnn {
namespace {

std::size_t count(const std::string& text, std::string_view part) {
  std::size_t found = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

TEST(Breakdown, CountsAWorkedExample) {
  const std::vector<double> logits = {3, 0,  0, 0, 0, 0,   // right
                                      1, 2,  0, 0, 0, 0,   // 0 taken for 1
                                      0, 4,  0, 0, 0, 0,   // right
                                      0, 90, 0, 0, 0, 0,   // 5 is last among equals, so not in the top five
                                      0, 99, 0, 0, 0, 0};  // 4 is fifth
  const Samples samples{.count = 5, .labels = {0, 0, 1, 5, 4}};
  Verdicts verdicts(samples, 6, {});
  verdicts.judge(0, logits);
  const Breakdown result = break_down(verdicts);
  EXPECT_EQ(result.top5_accuracy, 0.8);
  EXPECT_EQ(result.classes[0].recall(), 0.5);
  EXPECT_EQ(result.classes[0].precision(), 1);
  EXPECT_EQ(result.classes[1].precision(), 0.25);
  EXPECT_TRUE(std::isnan(result.classes[2].recall()));
  EXPECT_EQ(result.classes[0].taken_for, (std::map<int, std::size_t>{{0, 1}, {1, 1}}));
  EXPECT_EQ(result.by_recall(), (std::vector{4, 5, 0, 1}));
  ASSERT_EQ(result.mistakes.size(), 3);
  EXPECT_EQ(result.mistakes[0].sample, 4);
  EXPECT_NEAR(result.mistakes[2].confidence, std::exp(2) / (std::exp(2) + std::exp(1) + 4), 1e-12);
}

// Random outputs of a small network, with what its report needs.
struct Scored {
  Scored(int classes, std::size_t samples)
      : model{network_from_json(fmt::format(R"({{"input": [3, 4, 5], "layers": [
            {{"type": "conv", "filters": 2, "size": 3, "name": "<layer>"}}, {{"type": "dense", "units": {}}}]}})",
                                            classes))},
        set{{3, {4, 5}}, samples, std::vector<std::uint8_t>(samples * 60)} {
    model.weights = initial_weights(model.network, 1);
    std::mt19937 random(1);
    std::vector<double> outputs(samples * classes);
    for (double& output : outputs) output = random() % 8;
    for (std::size_t sample = 0; sample < samples; ++sample) set.labels.push_back(random() % classes);
    Verdicts verdicts(set, classes, {});
    verdicts.judge(0, outputs);
    score = verdicts.score();
    breakdown = break_down(verdicts);
  }

  [[nodiscard]] std::string html(bool pictures = true) const {
    const RunStory story{"</pre>", {{"train_loss", {{1, 2}, {2, 1}}}, {"validation_accuracy", {{1, 1}}}}};
    return report_html({model, set, score, breakdown, "<title>", "<device>", story, pictures});
  }

  Model model;
  Samples set;
  Score score;
  Breakdown breakdown;
};

TEST(Breakdown, AgreesWithTheScoreWhereOutputsTie) {
  const Scored scored(7, 200);
  EXPECT_EQ(scored.breakdown.mistakes.size(), std::lround(200 * (1 - scored.score.accuracy)));
}

TEST(Report, NamesStayText) {
  const std::string hostile = "\"><script>alert('&')</script>";
  EXPECT_EQ(escaped(hostile), "&quot;&gt;&lt;script&gt;alert(&#39;&amp;&#39;)&lt;/script&gt;");
  for (const int classes : {3, 40}) {
    Scored scored(classes, 50);
    scored.model.class_names.assign(classes, hostile);
    for (const bool pictures : {true, false}) {
      const std::string html = scored.html(pictures);
      EXPECT_GT(count(html, escaped(hostile)), classes / 2);
      EXPECT_EQ(count(html, "<script") + count(html, "<layer>") + count(html, "<device>"), 0);
      EXPECT_EQ(count(html, "<title>") + count(html, "</pre>"), 2);
    }
  }
}

TEST(Report, ShowsCurvesAndPicturesUnlessTheyAreLeftOut) {
  const Scored scored(3, 12);
  const std::string html = scored.html();
  EXPECT_EQ(count(html, "src=\"data:image/png;base64,iVBORw0KGgo"), scored.breakdown.mistakes.size() + 2);
  EXPECT_EQ(count(html, "<polyline"), 2);
  EXPECT_EQ(count(html, "cy=nan") + count(html, "cx=nan") + count(html, "-nan"), 0);
  EXPECT_EQ(count(scored.html(false), "<img"), 0);
}

TEST(Report, StaysSmallForAThousandClasses) {
  EXPECT_LT(Scored(1000, 1000).html().size(), 200'000);
}

}  // namespace
}  // namespace clcnn
