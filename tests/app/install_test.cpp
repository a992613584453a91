// An installed copy, used from an unrelated folder.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>

#include "app/workspace.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

class Installed : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(shell(fmt::format("cmake --install '{}' --prefix usr",
                                fs::path(CLCNN_BINARY).parent_path().string())),
              0)
        << output();
  }

  // Runs a bash script with the installed program on the PATH.
  [[nodiscard]] int shell(const std::string& script) const {
    here.write("script", "set -eo pipefail; PATH=$PWD/usr/bin:$PATH\n" + script);
    return WEXITSTATUS(
        std::system(fmt::format("cd '{}' && bash script >output 2>&1", here.path().string()).c_str()));
  }

  [[nodiscard]] std::string output() const { return here.read("output"); }
  [[nodiscard]] bool printed(std::string_view text) const { return output().contains(text); }

  Workspace here;
};

TEST_F(Installed, TheExampleJobTrainsAndGates) {
  ASSERT_EQ(shell("usr/share/clcnn/scripts/example-ci-job.sh"), 0) << output();
  EXPECT_TRUE(fs::exists(here / "artifacts/model.onnx"));
  EXPECT_EQ(shell("clcnn eval artifacts/model.txt --min-accuracy 1 --device cpu"), 0) << output();
  EXPECT_FALSE(printed("GPU drivers"));
  const bool has_gpu = here.run("devices --device gpu").status == 0;
  EXPECT_EQ(shell("CLCNN_DEVICE= clcnn eval artifacts/model.txt"), 0);
  EXPECT_NE(printed("GPU drivers"), has_gpu) << output();

  // Opposite answers for the same inputs cannot all be right.
  EXPECT_EQ(shell(R"(cp usr/share/clcnn/configs/xor.json .
                     printf 'a,b,xor\n0,0,0\n0,0,1\n1,1,0\n1,1,1\n' >xor.csv
                     usr/share/clcnn/scripts/example-ci-job.sh xor.json 0.9 failed)"),
            1)
      << output();
  EXPECT_TRUE(fs::exists(here / "failed/report.html"));
  EXPECT_FALSE(fs::exists(here / "failed/model.onnx"));
}

TEST_F(Installed, EveryOptionIsInTheManPageAndCompletes) {
  ASSERT_EQ(shell(R"script(
    . usr/share/bash-completion/completions/clcnn
    offer() { COMP_WORDS=(clcnn "$@") COMP_CWORD=$#; _clcnn; echo " ${COMPREPLY[*]} "; }
    page=$(gzip -dc usr/share/man/man1/clcnn.1.gz | tr -d '\\')
    for command in $(offer ''); do
      help=$(clcnn "$command" --help)
      [[ $help == *Example:*"clcnn $command"* ]]
      for flag in $(grep -oE '^ +(-.,)?--[a-z-]+' <<<"$help" | grep -oE -- '--.*'); do
        echo "$command $flag"
        [[ $page == *"$flag"* && $(offer "$command" --) == *" $flag "* ]]
      done
    done
    echo "$(offer fetch cifar)$(offer --json train x --schedule t)$(offer eval --device g)$(offer train x -o '').")script"),
            0)
      << output();
  EXPECT_TRUE(printed("train --report"));
  EXPECT_TRUE(printed("\n cifar10 cifar100  tiled  gpu   .")) << output();
}

}  // namespace
}  // namespace clcnn
