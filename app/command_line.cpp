#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <climits>
#include <map>

#include "commands.h"
#include "fetch/sets.h"
#include "manual.h"
#include "output.h"
#include "support/error.h"
#include "support/text.h"

namespace clcnn {
namespace {

using Command = ExitStatus (*)(const Options&);

constexpr const char* kVersion = "clcnn " CLCNN_VERSION;
constexpr const char* kExitStatuses =
    "0 done, 1 --min-accuracy missed, 2 bad usage or input, 3 device or system failure,\n"
    "4 training diverged, 130 or 143 stopped by a signal.";

// The parser's own conversion lets a negative size wrap, and refuses a fraction in its own terms.
CLI::Validator whole_size() {
  return {[](const std::string& text) {
            return text.find_first_of("-.,") == std::string::npos
                       ? ""
                       : fmt::format("{:?} is not a whole size, such as 1500M or 2G", text);
          },
          ""};
}

// Digits alone: the parser's own conversion reads 010 as octal and lets large numbers wrap.
CLI::Validator whole_number(std::int64_t least, std::int64_t most) {
  const auto check = [=](std::string& text) {
    const std::optional value = parse_number<std::int64_t>(text);
    if (!value || *value < least || *value > most) {
      return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
    }
    text = std::to_string(*value);
    return std::string();
  };
  return {check, ""};
}

OptionHelp help_for(const CLI::Option& option) {
  OptionHelp help{.purpose = option.get_description()};
  for (const std::string& name : option.get_snames()) help.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) help.flags.push_back("--" + name);
  if (option.get_items_expected_max() == 0) return help;
  const std::string type = option.get_type_name();  // ends in any choices, as in "TEXT:{a,b}"
  help.value = type.ends_with('}')  ? type.substr(type.find('{'))
               : help.flags.empty() ? option.get_name()
                                    : type;
  return help;
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", kVersion);
    app_.require_subcommand(0, 1);
    app_.add_flag("--json", options_.json, "Print JSON Lines on stdout");
    app_.add_option("--device", options_.device, "The device to use; see `clcnn devices`")
        ->type_name("DEVICE");
    app_.add_option("--generate", generate_, "Print the man page, or completion for bash")
        ->check(CLI::IsMember({"man", "bash"}))
        ->type_name("WHAT");
    app_.footer(fmt::format(
        "Example:\n  clcnn init photos/ && clcnn train config.json --report report.html\n\nExit status: {}",
        kExitStatuses));
    add_init();
    add_train();
    add_eval();
    add_predict();
    add_inspect();
    add_export();
    add_bench_conv();
    add_fetch();
    add_command("devices", run_devices, "List the OpenCL devices and mark the default", "devices --json");
  }

  ExitStatus run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      app_.exit(help);
      return ExitStatus::Done;
    } catch (const CLI::ParseError& error) {
      const std::vector<CLI::App*> named = app_.get_subcommands();
      throw InputError(fmt::format("{}; see `clcnn {}--help`", error.what(),
                                   named.empty() ? "" : named.front()->get_name() + " "));
    }
    if (!generate_.empty()) {
      const std::string text =
          generate_ == "man" ? man_page(help(), kVersion, kExitStatuses) : bash_completion(help());
      print_line(trimmed(text));
      return ExitStatus::Done;
    }
    if (app_.get_subcommands().empty()) throw InputError("name a command, such as train; see `clcnn --help`");
    // These come last, so that they win over --set.
    if (epochs_) options_.overrides.push_back(fmt::format("epochs={}", *epochs_));
    if (seed_) options_.overrides.push_back(fmt::format("seed={}", *seed_));
    return commands_.at(app_.get_subcommands().front()->get_name())(options_);
  }

 private:
  [[nodiscard]] std::vector<CommandHelp> help() const {
    std::vector<CommandHelp> commands;
    for (const CLI::App* parser : app_.get_subcommands({})) {
      CommandHelp command{parser->get_name(), parser->get_description(), examples_.at(parser->get_name())};
      for (const CLI::Option* option : parser->get_options()) command.options.push_back(help_for(*option));
      commands.push_back(std::move(command));
    }
    return commands;
  }

  CLI::App& add_command(const std::string& name, Command command, const std::string& purpose,
                        const std::string& example) {
    commands_[name] = command;
    examples_[name] = example;
    CLI::App& parser = *app_.add_subcommand(name, purpose);
    parser.footer("Example:\n  clcnn " + example);
    parser.set_version_flag("--version", kVersion);
    parser.add_flag("--json", options_.json, "Print JSON Lines on stdout");
    parser
        .add_option("--device", options_.device, "cpu, gpu, an index or part of a name; or set CLCNN_DEVICE")
        ->type_name("DEVICE");
    return parser;
  }

  void add_init() {
    CLI::App& parser = add_command("init", run_init, "Write a config that suits a data set",
                                   "init photos/ && clcnn train config.json");
    parser.add_option("DATA", options_.data, "A data folder, a CSV file, or the name of a set")->required();
    add_output(parser, "The config to write (config.json)");
    parser.add_flag("--small", options_.small, "A smaller, less accurate network that trains sooner");
  }

  void add_train() {
    CLI::App& parser =
        add_command("train", run_train, "Train a network, score it and write the model",
                    "train configs/mnist.json --epochs 3 --set layers.0.filters=32 -o mnist.txt");
    parser.add_option("CONFIG", options_.input, "A config, or a model to go on training")->required();
    add_output(parser, "The model to write (model.txt)");
    add_data(parser);
    add_reading(parser);
    add_overrides(parser);
    parser.add_option("--init", options_.init, "Start from the weights in a model or a .safetensors file")
        ->type_name("FILE");
    CLI::Option* epochs = add_count(parser, "--epochs", epochs_, 1, INT_MAX, "Passes over the training set");
    add_count(parser, "--steps", options_.steps, 0, INT_MAX,
              "Updates, in place of epochs; 0 writes the initial weights")
        ->excludes(epochs);
    parser.add_flag("--resume", options_.resume, "Continue from the output's checkpoint, if there is one");
    parser.add_flag("--tune", options_.tune, "Time candidate kernels first, and train with the fastest");
    add_count(parser, "--seed", seed_, 0, UINT_MAX, "Seeds the weights, shuffling, dropout and augmentation");
    add_scoring(parser);
    add_compiling(parser);
  }

  void add_eval() {
    CLI::App& parser =
        add_command("eval", run_eval, "Score a model on a test set", "eval model.txt --min-accuracy 0.99");
    add_model(parser);
    add_data(parser);
    add_reading(parser);
    parser
        .add_option("--normalize", options_.normalize,
                    "In place of the model's own: standardize, unit, clneural or clneural_unshifted")
        ->type_name("NAME");
    parser.add_flag("--force", options_.force, "Replace the report if it exists");
    add_count(parser, "--batch-size", options_.batch_size, 1, INT_MAX, "Samples on the device at a time");
    add_count(parser, "--repeats", options_.repeats, 1, 1'000'000,
              "Average this many passes of fractional pooling");
    add_scoring(parser);
    add_compiling(parser);
  }

  void add_predict() {
    CLI::App& parser = add_command("predict", run_predict, "Print the class of each image or CSV row",
                                   "predict model.txt new-photos/");
    add_model(parser);
    CLI::Option* paths = parser.add_option("PATH", options_.paths, "Images, folders of images, or CSV files");
    parser.add_option("--raw", options_.raw, "In place of PATH: rows of inputs, used with no preprocessing")
        ->type_name("FILE.csv")
        ->excludes(paths);
    add_reading(parser);
    add_compiling(parser);
  }

  void add_inspect() {
    CLI::App& parser =
        add_command("inspect", run_inspect, "Show layers, shapes, parameters, operations and memory",
                    "inspect configs/mnist.json");
    parser.add_option("CONFIG", options_.input, "A config or a model")->required();
    add_data(parser);
    add_overrides(parser);
  }

  void add_bench_conv() {
    CLI::App& parser =
        add_command("bench-conv", run_bench_conv, "Check, then time, every convolution algorithm",
                    "bench-conv --shape 32,16,28,28,32,9 --padding 4");
    BenchOptions& bench = options_.bench;
    parser
        .add_option("--shape", bench.shapes, "Batch, channels, height, width, filters, size; may be repeated")
        ->type_name("N,C,H,W,F,K")
        ->allow_extra_args(false);
    add_count(parser, "--stride", bench.stride, 1, 65535, "Of every shape (1)");
    add_count(parser, "--padding", bench.padding, 0, 65535, "Zeroes on each side of every input (0)");
    parser.add_option("--precision", bench.precision, "fp32, fp64 or bf16")->type_name("NAME");
    add_compiling(parser);
  }

  void add_export() {
    CLI::App& parser = add_command("export", run_export, "Write a model in another format",
                                   "export model.txt -o model.onnx");
    add_model(parser);
    add_output(parser, "Its extension picks the format: .onnx, .safetensors or .eg")->required();
  }

  void add_fetch() {
    CLI::App& parser =
        add_command("fetch", run_fetch, "Download and verify a public data set", "fetch mnist");
    const std::string names = fmt::format("{{{}}}", fmt::join(public_set_names(), ","));
    parser.add_option("NAME", options_.input, "The set")->type_name(names)->required();
    add_output(parser, "The folder for its files (~/.local/share/clcnn/NAME)")->type_name("DIR");
    parser.add_option("--mirror", options_.mirror, "Take the same archives from under this address")
        ->type_name("URL");
  }

  template <class T>
  static CLI::Option* add_count(CLI::App& parser, const std::string& name, std::optional<T>& value,
                                std::int64_t least, std::int64_t most, const std::string& help) {
    return parser.add_option_function<std::int64_t>(
                     name, [&](std::int64_t count) { value = count; }, help)
        ->transform(whole_number(least, most))
        ->type_name("N");
  }

  void add_model(CLI::App& parser) { parser.add_option("MODEL", options_.input, "A model file")->required(); }

  CLI::Option* add_output(CLI::App& parser, const std::string& help) {
    parser.add_flag("--force", options_.force, "Replace the output if it exists");
    return parser.add_option("-o,--output", options_.output, help)->type_name("FILE");
  }

  void add_data(CLI::App& parser) {
    parser
        .add_option("--data", options_.data,
                    "A data folder, a CSV file, or mnist, fashion-mnist, cifar10 or cifar100")
        ->type_name("PATH");
  }

  void add_reading(CLI::App& parser) {
    const auto keep = [this](std::size_t bytes) {
      options_.data_memory = bytes;
      options_.compile.window_bytes = std::min(options_.compile.window_bytes, bytes / 4);
    };
    parser
        .add_option_function<std::size_t>("--data-memory", keep,
                                          "Stream samples from disk if they take more than this, such as 2G")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->transform(whole_size())
        ->type_name("SIZE");
    parser.add_flag("--skip-unreadable", options_.skip_unreadable,
                    "Go on without the images that cannot be read");
  }

  void add_overrides(CLI::App& parser) {
    parser.add_option("--set", options_.overrides, "Change a config key; may be repeated")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
  }

  void add_scoring(CLI::App& parser) {
    const auto keep = [this](double accuracy) {
      if (!(accuracy >= 0 && accuracy <= 1)) {
        throw CLI::ValidationError("--min-accuracy", "give a fraction from 0 to 1, such as 0.99");
      }
      options_.min_accuracy = accuracy;
    };
    parser
        .add_option_function<double>("--min-accuracy", keep, "Exit 1 if the accuracy is under this fraction")
        ->type_name("X");
    CLI::Option* report =
        parser.add_option("--report", options_.report, "Write a page of curves, classes and mistakes")
            ->type_name("FILE.html");
    parser.add_flag("--no-pictures", options_.no_pictures, "Keep samples and filters out of the report")
        ->needs(report);
    parser.add_flag("--profile", options_.profile, "Print the time that each kernel took");
  }

  void add_compiling(CLI::App& parser) {
    using Schedule = CompileOptions::Schedule;
    const std::map<std::string, Schedule> schedules = {{"auto", Schedule::Auto},
                                                       {"batch-lanes", Schedule::BatchLanes},
                                                       {"channel-lanes", Schedule::ChannelLanes},
                                                       {"fused", Schedule::Fused},
                                                       {"tiled", Schedule::Tiled}};
    CompileOptions& compile = options_.compile;
    const std::string group = "Kernels";
    parser
        .add_flag("--separate", compile.separate,
                  "Launch every task alone, so that --profile tells them apart")
        ->group(group);
    parser.add_flag("--portable", compile.portable, "Use plain OpenCL C, with no vendor's fast paths")
        ->group(group);
    parser
        .add_option_function<std::string>(
            "--schedule",
            [&compile, schedules](const std::string& name) { compile.schedule = schedules.at(name); },
            "Force a kind of kernel")
        ->check(CLI::IsMember(schedules))
        ->group(group);
    parser
        .add_option_function<std::string>(
            "--dump-kernels", [&compile](const std::string& folder) { compile.dump_path = folder; },
            "Write the generated source into this folder")
        ->type_name("DIR")
        ->group(group);
  }

  CLI::App app_{"Trains convolutional networks on any OpenCL device.", "clcnn"};
  std::map<std::string, Command> commands_;
  std::map<std::string, std::string> examples_;
  std::string generate_;
  Options options_;
  std::optional<std::int64_t> epochs_;
  std::optional<std::int64_t> seed_;
};

}  // namespace

ExitStatus run_command_line(int argc, char** argv) {
  return CommandLine().run(argc, argv);
}

}  // namespace clcnn
