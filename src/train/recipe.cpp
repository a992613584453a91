#include "train/recipe.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "network/network.h"
#include "support/error.h"
#include "support/fields.h"
#include "support/text.h"

namespace clcnn {
namespace {

constexpr double kPhotoSide = 64;         // of a square with as many pixels as a photo keeps
constexpr int kCoreSide = 32;             // the photo network's wide stages start at no more than this
constexpr std::size_t kFewSamples = 200;  // too few to spare a validation set
constexpr std::size_t kManySamples = 10000;
constexpr double kOutputRate = 0.003;  // for targets of unit size
constexpr double kHugeTargets = 1e7;   // Adam squares gradients that grow with the square of the targets
constexpr std::size_t kImbalance = 3;  // the ratio of class sizes that calls for weights

// Whole numbers are quantities, not classes, when few samples share each one.
bool is_regression(const Survey& survey) {
  const auto classes = static_cast<double>(survey.class_sizes.size());
  const double most = std::min(std::max(30.0, std::sqrt(survey.count)), std::max(4.0, survey.count / 2.0));
  return survey.targets > 0 && (classes == 0 || classes > most);
}

double two_digits(double value) {
  return parse_number<double>(fmt::format("{:.2g}", value)).value_or(value);
}

Shape photo_input(Shape shape) {
  if (shape.positions() <= kPhotoSide * kPhotoSide) return shape;
  const double stretch = std::sqrt(std::clamp(1.0 * shape.sizes[1] / shape.sizes[0], 0.5, 2.0));
  const auto rounded = [](double size) { return 8 * static_cast<int>(std::lround(size / 8)); };
  shape.sizes = {rounded(kPhotoSide / stretch), rounded(kPhotoSide * stretch)};
  return shape;
}

// Digits, letters and directions change their meaning in a mirror.
bool survives_mirroring(const std::vector<std::string>& names) {
  const auto is_symbol = [](const std::string& name) { return name.size() == 1 || parse_number<int>(name); };
  const auto has_side = [](const std::string& name) { return lower_case(name).contains("left"); };
  return !std::ranges::all_of(names, is_symbol) && std::ranges::none_of(names, has_side);
}

class Recipe {
 public:
  explicit Recipe(const RecipeRequest& request)
      : request_(request),
        survey_(request.survey),
        input_(survey_.from_images ? photo_input(survey_.shape) : survey_.shape),
        regression_(is_regression(survey_)),
        outputs_(regression_ ? survey_.targets : survey_.class_sizes.size()),
        batch_size_(std::clamp<std::size_t>(std::bit_floor(survey_.count / 40), 16, 128)) {}

  std::string text() {
    if (outputs_ < 2 && !regression_) {
      throw InputError(request_.data_path +
                       ": has only one class; give each class a folder or a label of its own");
    }
    line("// {} samples of {}{}, {} {}. Train with `clcnn train` and this file's name.", survey_.count,
         survey_.from_images ? "about " : "", shape_text(survey_.shape), outputs_,
         regression_ ? "value(s) to predict" : "classes");
    text_ += "{\n";
    write_data();
    if (input_.sizes.empty()) {
      write_table_network();
    } else if (survey_.from_points && input_.positions() > 1) {
      write_sparse_network();
    } else if (input_.sizes.size() != 2 ||
               (input_.channels == 1 && input_.positions() <= kCoreSide * kCoreSide)) {
      write_glyph_network();
    } else {
      write_photo_network();
    }
    write_loss();
    line(R"(  "schedule": {{"type": "one_cycle", "peak_at": 0.25}},)");
    if (validates())
      line(R"(  "keep_best": true,  // saves the epoch that scored best on the validation set)");
    line(R"(  "batch_size": {},)", batch_size_);
    line(R"(  "epochs": {})", epochs_);
    return text_ + "}\n";
  }

 private:
  template <typename... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    text_ += fmt::format(format, std::forward<Values>(values)...) + '\n';
  }

  [[nodiscard]] bool validates() const {
    return survey_.has_validation_part || (survey_.from_images && survey_.count >= kFewSamples);
  }

  // Small sets get more passes, so that they too get enough updates.
  void set_epochs(int least, int most, double steps) {
    epochs_ = std::clamp(static_cast<int>(steps * batch_size_ / survey_.count), least, most);
    if (request_.small) epochs_ = (epochs_ + 1) / 2;
  }

  [[nodiscard]] int width(int full) const { return request_.small ? full / 2 : full; }

  void write_data() {
    Fields data = {{"path", request_.data_path}};
    if (!request_.target_columns.empty()) data.emplace_back("target", request_.target_columns);
    if (validates() && !survey_.has_validation_part) {
      data.emplace_back("validation_fraction", survey_.count >= kManySamples ? 0.05 : 0.1);
    }
    line(R"(  "data": {},)", fields_line(data));
    if (!survey_.from_images && !survey_.from_points) return;
    line(R"(  "input": [{}, {}],  // {})", input_.channels, fmt::join(input_.sizes, ", "),
         survey_.from_images ? "images of other sizes are scaled and cropped to this"
                             : "every point must lie within this");
  }

  void convolution(int filters) {
    line(R"(    {{"type": "conv", "filters": {}, "size": 3, "padding": "same", "bias": false}},)"
         R"( {{"type": "batchnorm", "activation": "relu"}},)",
         width(filters));
  }

  void halve(int& side) {
    if (side < 4) return;
    line(R"(    {{"type": "max_pool", "size": 2}},)");
    side /= 2;
  }

  void end_layers() {
    if (regression_) {
      // With Adam, this trains as it would on targets of unit size.
      line(R"(    {{"type": "dense", "units": {}, "init_gain": {}, "learning_rate": {}}})"
           "  // both grow with the targets' spread",
           outputs_, two_digits(survey_.target_deviation),
           two_digits(kOutputRate * survey_.target_deviation));
    } else {
      line(R"(    {{"type": "dense", "units": {}}})", outputs_);
    }
    line("  ],");
  }

  void write_table_network() {
    line(R"(  "layers": [)");
    for (const int units : {128, 64}) {
      line(R"(    {{"type": "dense", "units": {}, "activation": "relu"}},)", width(units));
    }
    end_layers();
    line(R"(  "optimizer": {{"type": "adamw", "learning_rate": 0.01, "weight_decay": {}}},)",
         regression_ ? 0 : 0.1);
    set_epochs(10, 200, regression_ ? 10000 : 2000);
  }

  // For digits and other small grey pictures, which have their subject in the middle.
  void write_glyph_network() {
    int side = std::ranges::min(input_.sizes);
    line(R"(  "layers": [)");
    do {
      convolution(32);
      halve(side);
    } while (side > kCoreSide);
    convolution(64);
    convolution(64);
    halve(side);
    line(R"(    {{"type": "dense", "units": {}, "activation": "relu"}},)", width(256));
    end_layers();
    if (std::ranges::min(input_.sizes) >= 16)
      line(R"(  "augment": {{"shift": 1}},  // no flips, which would change a digit)");
    line(R"(  "optimizer": {{"type": "adamw", "learning_rate": 0.003, "weight_decay": {}}},)",
         regression_ ? 0 : 0.05);
    set_epochs(12, 60, 3000);
  }

  // Padding and batch norm would make every site active.
  void write_sparse_network() {
    line(R"(  "sparse": true,  // computes only the sites near a point)");
    line(R"(  "layers": [)");
    std::vector<int> sides = input_.sizes;
    for (int filters = 32; std::ranges::max(sides) > 1; filters = std::min(filters + 32, 128)) {
      std::vector<int> window;
      std::vector<int> pool;
      for (int& side : sides) {
        window.push_back(std::min(side, 3));
        side -= window.back() - 1;
        pool.push_back(std::min(side, 2));
        side /= pool.back();
      }
      line(R"(    {{"type": "conv", "filters": {}, "size": [{}], "activation": "relu"}},)", width(filters),
           fmt::join(window, ", "));
      if (std::ranges::max(sides) < 3) break;
      line(R"(    {{"type": "max_pool", "size": [{}]}},)", fmt::join(pool, ", "));
    }
    line(R"(    {{"type": "max_pool", "size": "global"}},)");
    line(R"(    {{"type": "dense", "units": {}, "activation": "relu"}},)", width(128));
    end_layers();
    line(R"(  "optimizer": {{"type": "adamw", "learning_rate": 0.002, "weight_decay": 0.05}},)");
    set_epochs(12, 60, 3000);
  }

  void write_photo_network() {
    const int shortest = std::ranges::min(input_.sizes);
    const int base = survey_.count >= kManySamples ? 64 : 32;
    int side = shortest;
    line(R"(  "layers": [)");
    do {
      convolution(base / 2);
      if (side > kCoreSide) halve(side);
    } while (side > kCoreSide);
    convolution(base);
    for (const int filters : {2 * base, 4 * base}) {
      halve(side);
      convolution(filters);
      convolution(filters);
    }
    line(R"(    {{"type": "avg_pool", "size": "global"}},)");
    end_layers();
    line(R"(  "augment": {{"flip": {}, "shift": {}}},  // flip only if a mirror image is of the same class)",
         survives_mirroring(request_.class_names), shortest / 8);
    line(R"(  "optimizer": {{"type": "sgd", "learning_rate": {}, "momentum": 0.9, "nesterov": true, )"
         R"("weight_decay": 0.0005}},)",
         batch_size_ / 640.0);
    set_epochs(30, 100, 4000);
  }

  void write_loss() {
    if (regression_ && survey_.target_deviation > kHugeTargets)
      line(R"(  "precision": "fp64",  // fp32 would overflow on targets this large)");
    if (regression_) return line(R"(  "loss": "squared_error",)");
    std::vector<std::size_t> sizes = survey_.class_sizes;
    std::erase(sizes, 0);
    // Smoothing would be weighted too, and draw every sample towards the rare classes.
    if (std::ranges::max(sizes) >= kImbalance * std::ranges::min(sizes)) {
      line(R"(  "class_weights": "balanced",  // the classes have from {} to {} samples)",
           std::ranges::min(sizes), std::ranges::max(sizes));
    } else if (!input_.sizes.empty()) {
      line(R"(  "label_smoothing": 0.1,)");
    }
  }

  const RecipeRequest& request_;
  const Survey& survey_;
  Shape input_;
  bool regression_;
  std::size_t outputs_;
  std::size_t batch_size_;
  int epochs_ = 0;
  std::string text_;
};

}  // namespace

std::string recipe_text(const RecipeRequest& request) {
  return Recipe(request).text();
}

}  // namespace clcnn
