#include "compiler/contraction/fft.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/arithmetic.h"
#include "compiler/contraction/fft_grid.h"
#include "compiler/map.h"

namespace clcnn {
namespace {

// The channels, or the filters, of a group, and the room that each part of them takes in a spectrum.
struct GroupChannels {
  int count;
  int pitch;
};

// A layer in the frequency domain.
struct Spectra {
  FftGrid grid;
  int groups;
  GroupChannels channels;
  GroupChannels filters;

  Spectra(const Target& target, const Product& product, const Contraction& contraction)
      : grid(target, product, contraction),
        groups(product.groups),
        channels{product.input.channels / groups,
                 round_up(product.input.channels / groups, target.vec_channels())},
        filters{product.group_filters(), round_up(product.group_filters(), target.width)} {}

  [[nodiscard]] double products() const { return grid.frequencies() * groups; }
  [[nodiscard]] double weights() const { return 4 * products() * channels.pitch * filters.pitch; }
  // The numbers in the largest buffer.
  [[nodiscard]] double largest(const Target& target) const {
    const double samples = 1.0 * target.blocks * target.lanes;
    return std::max(weights(), std::max({samples * channels.pitch, samples * filters.pitch,
                                         1.0 * channels.count * filters.count}) *
                                   groups * grid.plane());
  }
  [[nodiscard]] Shape shape(const GroupChannels& own) const {
    return {static_cast<int>(products()) * 2 * own.pitch, {}};
  }
};

class FftMethod : public Method {
 public:
  FftMethod(Builder& builder, const Product& product, const Contraction& contraction)
      : builder_(builder),
        product_(product),
        spectra_(builder.target(), product, contraction),
        spread_(describe_product(builder.target(), spectra_.shape(spectra_.channels),
                                 spectra_.shape(spectra_.channels).channels, spectra_.shape(spectra_.filters),
                                 {.groups = static_cast<int>(spectra_.products())})),
        multiply_(plain_method(builder, spread_)) {}

  ValueId forward(ValueId x, BufferId weights) override {
    const BufferId spread = builder_.add_buffer({.count = spread_.layout.size()});
    transform_weights({weights, 1, 0}, spread, false);
    const ValueId spectrum = transform_tensor(x, Side::Input, false);
    return transform_tensor(multiply_->forward(spectrum, spread), Side::Output, true);
  }

  ValueId input_gradient(ValueId gradient) override {
    return transform_tensor(multiply_->input_gradient(gradient_spectrum(gradient)), Side::Input, true);
  }

  Parts weight_gradient(ValueId gradient, const PartsSink& sink) override {
    const Parts spread = multiply_->weight_gradient(gradient_spectrum(gradient),
                                                    builder_.temporary_parts(spread_.layout.size()));
    const Parts parts = sink(1, false);
    transform_weights(spread, parts.buffer, true);
    return parts;
  }

 private:
  enum class Side { Input, Output };

  ValueId gradient_spectrum(ValueId gradient) {
    if (gradient != gradient_) gradient_spectrum_ = transform_tensor(gradient, Side::Output, false);
    gradient_ = gradient;
    return gradient_spectrum_;
  }

  [[nodiscard]] std::int64_t plane() const { return static_cast<std::int64_t>(spectra_.grid.plane()); }

  void add_transform(BufferId planes, const std::string& what, bool inverse) {
    const FftGrid& grid = spectra_.grid;
    Task task{.label = what + (inverse ? "inverse fft" : "fft"), .heavy = true};
    task.transform = {grid.lengths, grid.line, builder_.buffer(planes).count / plane(), inverse,
                      builder_.target().precision == Precision::Fp64};
    task.instance.reads("PLANES", planes).writes("PLANES", planes);
    builder_.add(std::move(task));
  }

  // A use of planes.cl, in which a vec spans `lane_channels` and each column repeats `outer` times.
  struct Move {
    BufferId planes;
    bool to_planes;
    bool spectral;
    int groups;
    GroupChannels own;
    int lane_channels;
    int outer;
  };

  [[nodiscard]] Task move_task(const Move& move, const Placement& placement) const {
    const FftGrid& grid = spectra_.grid;
    const int columns = move.groups * move.own.pitch / move.lane_channels;
    Task task{.label = move.to_planes ? "to planes" : "from planes",
              .count = plane() / builder_.target().width * columns * move.outer};
    task.instance.files = {"planes.cl"};
    (move.to_planes ? task.instance.writes("PLANES", move.planes)
                    : task.instance.reads("PLANES", move.planes))
        .define("TO_PLANES", move.to_planes)
        .define("SPECTRAL", move.spectral)
        .define("AXES", std::ssize(grid.lengths))
        .define_axes("LENGTH", grid.lengths)
        .define_axes("SIZE", placement.sizes)
        .define_axes("STEP", placement.steps)
        .define_axes("OFFSET", placement.offsets)
        .define("LINES", plane() / grid.line)
        .define("LINE", grid.line)
        .define("GROUPS", move.groups)
        .define("GROUP_CHANNELS", move.own.count)
        .define("GROUP_PITCH", move.own.pitch)
        .define("RUN", divisors(columns, 4).back());
    return task;
  }

  // From positions to frequencies, or the inverse.
  ValueId transform_tensor(ValueId from, Side side, bool inverse) {
    const Target& target = builder_.target();
    const bool input = side == Side::Input;
    const Shape& shape = input ? product_.input : product_.output;
    const BufferId planes =
        builder_.add_buffer({.count = plane() * shape.channels * target.lanes * target.blocks});
    const auto move = [&](bool to_planes) {
      const bool spectral = to_planes == inverse;
      const GroupChannels all{shape.channels, builder_.pitch(shape.channels)};
      const GroupChannels& own = input ? spectra_.channels : spectra_.filters;
      Task task = move_task({planes, to_planes, spectral, spectral ? spectra_.groups : 1,
                             spectral ? own : all, target.vec_channels(), target.blocks},
                            input ? spectra_.grid.input : spectra_.grid.output);
      task.heavy = is_heavy_pass(target, spread_.output);
      // The positions' store hook may hold whole layers, and is compiled once.
      task.instance.define("WEIGHTS", 0)
          .define("POSITIONS", shape.positions())
          .define("PUT_UNROLL", spectral || !target.on_cpu() ? target.width : 1);
      return task;
    };
    from = builder_.pin(from);
    Task packing = move(true);
    packing.instance.reads("X", builder_.stored(from)).define("X_PITCH", builder_.value(from).pitch);
    builder_.add(std::move(packing));
    add_transform(planes, "", inverse);
    return builder_.add_producer(move(false), inverse ? shape : input ? spread_.input : spread_.output, 1);
  }

  void transform_weights(const Parts& from, BufferId to, bool inverse) {
    const int width = builder_.target().width;
    const int depth = spectra_.channels.count;
    const BufferId planes = builder_.add_buffer({.count = plane() * product_.output.channels * depth});
    const auto move = [&](bool to_planes) {
      const bool spectral = to_planes == inverse;
      const WeightLayout layout = spectral ? spread_.layout : parameter_layout(product_);
      Task task = move_task(spectral ? Move{planes, to_planes, true, spectra_.groups, spectra_.filters, width,
                                            spectra_.channels.pitch}
                                     : Move{planes,
                                            to_planes,
                                            false,
                                            1,
                                            {layout.filters, layout.padded_filters},
                                            width,
                                            layout.padded_channels},
                            spectra_.grid.filter);
      task.label = "filters " + task.label;
      task.instance.files.insert(task.instance.files.begin(), "weights.cl");
      define_layout(task.instance, layout);
      (to_planes ? task.instance.reads("X", from.buffer) : task.instance.writes("X", to))
          .define("WEIGHTS", 1)
          .define("TAPS", layout.taps)
          .define("DEPTH", depth)
          .define("PARTS", from.count)
          .define("PART_STRIDE", from.stride)
          .define("PUT_UNROLL", width);
      return task;
    };
    builder_.add(move(true));
    add_transform(planes, "filters ", inverse);
    builder_.add(move(false));
  }

  Builder& builder_;
  Product product_;
  Spectra spectra_;
  Product spread_;
  std::unique_ptr<Method> multiply_;
  ValueId gradient_ = kNone;
  ValueId gradient_spectrum_ = kNone;
};

}  // namespace

std::string fft_obstacle(const Target& target, const Product& product, const Contraction& contraction) {
  if (target.precision == Precision::Bf16) return "it runs in fp32 and fp64, not in bf16";
  const Spectra spectra(target, product, contraction);
  if (spectra.grid.lengths.size() > 3) return "clFFT transforms at most three axes";
  if (std::ranges::max(spectra.grid.lengths) > FftGrid::kLongest)
    return fmt::format("an axis with its padding is longer than {}", FftGrid::kLongest);
  return size_obstacle(target, "its spectra", spectra.largest(target));
}

double fft_cost(const Target& target, const Product& product, const Contraction& contraction, double passes) {
  // clFFT has had faults at longer lengths, and its kernels expect groups this large. Only a user's own
  // choice goes beyond that.
  constexpr int kLongestTrusted = 1000;
  constexpr int kLargestGroup = 256;
  const Spectra spectra(target, product, contraction);
  const FftGrid& grid = spectra.grid;
  const bool crowds_memory =
      spectra.largest(target) * target.real_bytes() * 32 > static_cast<double>(target.device.global_memory);
  if (crowds_memory || std::ranges::max(grid.lengths) > kLongestTrusted ||
      target.device.max_group_size < kLargestGroup)
    return std::numeric_limits<double>::infinity();

  const double per_second = target.device.compute_units * (target.on_cpu() ? 4e9 * target.width : 1.5e11);
  const double planning = (target.on_cpu() ? 3.0 : 1.0) * static_cast<double>(grid.lengths.size());
  const double launches = 100e-6;
  // A point of a plane: its share of the transform, and the two moves around it.
  const double per_point = target.on_cpu() ? 4.0 * target.width * std::log2(grid.plane()) : 400;
  const double samples = 1.0 * target.blocks * target.lanes;
  const double planes = samples * (product.input.channels + product.output.channels) +
                        1.0 * product.output.channels * spectra.channels.count;
  // Each of the three tensors is transformed twice in three passes.
  return per_second * (planning / passes + launches) + 2.0 / 3 * planes * grid.plane() * per_point +
         spectra.weights() * (samples + 2 * memory_cost(target));
}

std::unique_ptr<Method> fft_method(Builder& builder, const Product& product, const Contraction& contraction) {
  return std::make_unique<FftMethod>(builder, product, contraction);
}

}  // namespace clcnn
