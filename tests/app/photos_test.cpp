// The way from a user's own files to predictions.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "app/workspace.h"
#include "data/pictures.h"

namespace clcnn {
namespace {

testing::AssertionResult holds(const std::string& text, const std::string& part) {
  if (text.contains(part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << part << "\" is not in:\n" << text;
}

std::string grey_png(int side, int level) {
  return png({side, side, 1, std::vector<std::uint8_t>(static_cast<std::size_t>(side) * side, level)});
}

TEST(Photos, TrainEvalPredictAndFineTune) {
  const Workspace work;
  for (int i = 0; i < 40; ++i) {
    work.write(fmt::format("photos/=dark/{}.png", i), grey_png(2 + i % 5, i));
    work.write(fmt::format("photos/007/{}.png", i), grey_png(2 + i % 5, 200 + i));
  }
  work.write("config.json", R"({"data": {"path": "photos", "validation_fraction": 0.2}, "input": [1, 2, 2],
      "layers": [{"type": "dense", "units": 2}], "optimizer": {"learning_rate": 0.5}, "batch_size": 16,
      "epochs": 5, "early_stopping": 1})");
  const Outcome trained = work.run("train config.json --json");
  ASSERT_EQ(trained.status, 0) << trained.err;
  EXPECT_TRUE(holds(trained.out, R"("validation_accuracy":1.0)"));
  EXPECT_TRUE(holds(trained.out, R"("test_accuracy":1.0)"));
  EXPECT_TRUE(holds(work.run("eval model.txt").err, " of the 80 samples, which the model trained"));

  work.write("new/a.jpg", grey_png(9, 250));
  work.write("rows.csv", "3,3,3,3\n");
  const Outcome predicted = work.run("predict model.txt new rows.csv --json");
  EXPECT_TRUE(holds(predicted.out, R"({"file":"new/a.jpg","class":"007",)"));
  EXPECT_TRUE(holds(predicted.out, R"({"file":"rows.csv","row":1,"class":"=dark",)"));
  const nlohmann::json shares =
      nlohmann::json::parse(predicted.out.substr(0, predicted.out.find('\n')))["probabilities"];
  EXPECT_NEAR(shares.at(0).get<double>() + shares.at(1).get<double>(), 1, 1e-12);

  // The preprocessing comes with the weights, though the training set is another.
  const Outcome tuned = work.run(
      "train config.json --init model.txt --steps 0 --set data.validation_fraction=0.4 -o tuned.txt");
  ASSERT_EQ(tuned.status, 0) << tuned.err;
  EXPECT_EQ(work.read("tuned.txt"), work.read("model.txt"));

  const Outcome stopped = work.run("train config.json --set optimizer.learning_rate=0 --json -o stopped.txt");
  EXPECT_TRUE(holds(stopped.err, "stopping early"));
  EXPECT_TRUE(holds(stopped.out, R"("best_epoch":1,)"));
}

TEST(Photos, FineTuningKeepsTheBackground) {
  const Workspace work;
  for (int i = 0; i < 20; ++i)
    work.write(fmt::format("photos/{}/{}.png", i % 2 == 0 ? "Cat" : "cat.", i), grey_png(1, i));
  work.write("config.json", R"({"data": {"path": "photos", "fit": "center"}, "input": [1, 2, 2],
      "layers": [{"type": "dense", "units": 2}]})");
  const Outcome first = work.run("train config.json --steps 0 --set data.background=200");
  EXPECT_TRUE(holds(first.err, "'Cat' and 'cat.' are two classes"));
  const Outcome tuned = work.run("train config.json --steps 0 --init model.txt -o tuned.txt");
  EXPECT_TRUE(holds(tuned.out, first.out.substr(0, first.out.find("after"))));
}

TEST(Inspect, KeepsClassNamesOnOneLine) {
  const Outcome shown = Workspace().run("inspect " CLCNN_SOURCE_DIR "/tests/fixtures/every-layer.v1.txt");
  EXPECT_TRUE(holds(shown.out, R"("top"?, )"));
}

TEST(Tables, InitWritesAConfigThatLearns) {
  const Workspace work;
  work.write("xor.csv", "a;b;out\n0;0;even\n0;1;odd\n1;0;odd\n1;1;even\n");
  const Outcome written = work.run("init xor.csv");
  EXPECT_TRUE(holds(written.out, "training will take about"));
  EXPECT_EQ(work.run("init xor.csv").status, 2);
  const Outcome trained = work.run("train config.json --set data.test_fraction=0");
  EXPECT_TRUE(holds(trained.out, "training accuracy 100.00%"));
  work.write("new.csv", "b,a\n1,0\n");
  EXPECT_TRUE(holds(work.run("predict model.txt new.csv").out, "new.csv, row 1: odd ("));
  work.write("new/a.png", grey_png(2, 0));
  work.write("new/b.png", grey_png(3, 0));
  EXPECT_TRUE(holds(work.run("predict model.txt new").err, "the model records no picture size"));
}

TEST(Tables, InitSuitsLargeTargets) {
  const Workspace work;
  std::string table = "area,rooms,price\n";
  for (int i = 0; i < 200; ++i)
    table += fmt::format("{},{},{}\n", i, i % 7, 5000000 + 2500 * i + 9001 * (i % 7));
  work.write("houses.csv", table);
  ASSERT_EQ(work.run("init houses.csv").status, 0);
  const Outcome trained = work.run("train config.json --report report.html");
  ASSERT_EQ(trained.status, 0) << trained.err;
  const std::string scored = work.run("eval model.txt").out;
  for (const std::string& text : {trained.out, scored, work.read("report.html")})
    EXPECT_EQ(text.find("accuracy"), std::string::npos) << text;
  ASSERT_TRUE(holds(scored, "RMS error "));
  EXPECT_LT(std::stod(scored.substr(scored.find("RMS error ") + 10)), 3000);  // they deviate by 145,000
}

TEST(Tables, InitMakesPointListsSparse) {
  const Workspace work;
  work.write("points.csv", "sample,label,x,y,z\n1,a,0,0,0\n1,a,40,9,1\n2,b,3,3,1\n");
  // Without a device, `init` compiles nothing.
  ASSERT_EQ(work.run("init points.csv", "export OCL_ICD_VENDORS=$PWD").status, 0);
  EXPECT_TRUE(holds(work.read("config.json"), R"("sparse": true)"));
  EXPECT_TRUE(holds(work.run("inspect config.json").out, "1x41x10x2"));
}

}  // namespace
}  // namespace clcnn
