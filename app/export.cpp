#include <fmt/format.h>
#include <strings.h>

#include <array>

#include "commands.h"
#include "formats/encog.h"
#include "formats/model.h"
#include "formats/onnx/export.h"
#include "formats/safetensors.h"
#include "output.h"
#include "signals.h"
#include "support/error.h"
#include "support/files.h"

namespace clcnn {
namespace {

struct ExportFormat {
  const char* extension;
  std::string (*bytes)(const Model& model, const std::string& source);
};

std::string onnx_with_note(const Model& model, const std::string& source) {
  std::string bytes = onnx_bytes(model, source);
  const Shape input = onnx_input(model);
  note(fmt::format("note: the graph takes Nx{} floats, {}", shape_text(input),
                   model.from_original && input.sizes.empty()
                       ? "with no preprocessing, since the model records none"
                       : "in the data's own range (0 to 255 for images)"));
  return bytes;
}

constexpr std::array kFormats{
    ExportFormat{".onnx", onnx_with_note},
    ExportFormat{".safetensors",
                 [](const Model& model, const std::string&) { return safetensors_bytes(model); }},
    ExportFormat{".eg", encog_text}};

ExportFormat format_named_by(const std::filesystem::path& path) {
  std::vector<std::string_view> known;
  for (const ExportFormat& format : kFormats) {
    if (::strcasecmp(path.extension().c_str(), format.extension) == 0) return format;
    known.emplace_back(format.extension);
  }
  throw InputError(fmt::format("{}: its extension names no known format; end it in {}", path.string(),
                               fmt::join(known, " or ")));
}

}  // namespace

ExitStatus run_export(const Options& options) {
  const ExportFormat format = format_named_by(options.output);
  OutputFile output(options.output, options.force, {options.input});
  const std::string bytes = format.bytes(load_model(options.input), options.input);
  finish_despite_signals();
  output.stage(bytes);
  output.commit();
  print_result(options, {{"file", options.output}, {"bytes", bytes.size()}},
               fmt::format("wrote {} ({}B)", options.output, with_prefix(bytes.size())));
  return ExitStatus::Done;
}

}  // namespace clcnn
