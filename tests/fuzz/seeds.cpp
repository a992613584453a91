#include "fuzz/seeds.h"

#include <fmt/format.h>

#include "data/generated.h"
#include "formats/safetensors.h"
#include "network/limits.h"
#include "support/files.h"
#include "train/sealed.h"

namespace clcnn {
namespace {

std::vector<std::string> operator+(std::vector<std::string> first, const std::vector<std::string>& second) {
  first.append_range(second);
  return first;
}

std::string as_one_input(const std::vector<std::string>& files) {
  return fmt::to_string(fmt::join(files, kNextFile));
}

// The content of each file that has this extension, in a folder of the project.
std::vector<std::string> project_files(const std::filesystem::path& folder, std::string_view extension) {
  std::vector<std::string> contents;
  for (const auto& entry : std::filesystem::directory_iterator(CLCNN_SOURCE_DIR / folder)) {
    if (entry.path().extension() == extension) contents.push_back(read_file(entry, kMaxConfigBytes));
  }
  return contents;
}

}  // namespace

std::vector<std::string> config_seeds() {
  return project_files("configs", ".json") + project_files("tests/fixtures", ".json");
}

std::vector<std::string> model_seeds() {
  return project_files("tests/fixtures", ".txt") + project_files("tests/fixtures/compat", ".net");
}

std::vector<std::string> encog_seeds() {
  return project_files("tests/fixtures/encog", ".eg");
}

std::vector<std::string> safetensors_seeds() {
  std::vector<std::string> seeds;
  for (const std::string& text : model_seeds() + encog_seeds())
    seeds.push_back(safetensors_bytes(parse_model(text)));
  const std::string halves = R"({"a":{"dtype":"F16","shape":[2],"data_offsets":[0,4]},)"
                             R"("b":{"dtype":"BF16","shape":[],"data_offsets":[4,6]}})";
  seeds.push_back(safetensors_file(halves, "123456"));
  return seeds;
}

std::vector<std::string> checkpoint_seeds() {
  const std::string whole = project_files("tests/fixtures/checkpoint-v1", ".checkpoint").at(0);
  return {whole, unsealed(whole)};
}

std::vector<std::string> idx_seeds() {
  const std::string labels = idx_bytes({2}, "\1\2");
  std::vector<std::string> seeds{as_one_input({gzipped(idx_bytes({2, 2, 1, 1}, "abcd")), gzipped(labels)})};
  for (const auto& [type, width] :
       {std::pair{0x08, 1}, {0x09, 1}, {0x0B, 2}, {0x0C, 4}, {0x0D, 4}, {0x0E, 8}}) {
    const auto filled = [code = static_cast<char>(type)](const std::vector<unsigned>& dims, int bytes) {
      return idx_bytes(dims, std::string(bytes, 0), code);
    };
    seeds.push_back(as_one_input({filled({2, 1, 3}, 6 * width), filled({2}, 2 * width)}));
  }
  return seeds;
}

std::vector<std::string> cifar_seeds() {
  const std::string fine = cifar_record("\1\2", 'a');
  const std::string ten = cifar_record("\1", 'b');
  return {as_one_input({fine + fine, "ant\nbee\ncat\n"}),
          as_one_input({"", "", "ant\nbee\n", ten, ten, ten, ten, ten})};
}

}  // namespace clcnn
