#include "manual.h"

#include <fmt/format.h>

#include "support/resources.h"

namespace clcnn {
namespace {

// Hyphens must stay minus signs, so that options can be copied.
std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char letter : text) {
    if (letter == '-' || letter == '`') result += '\\';
    result += letter == '\\' ? "\\e" : std::string(1, letter);
  }
  return result;
}

std::string man_section(const CommandHelp& command) {
  std::string arguments;
  std::string items;
  for (const OptionHelp& option : command.options) {
    if (option.flags.empty()) arguments += " " + option.value;
    items += fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n",
                         roff(fmt::format("{}", fmt::join(option.flags, ", "))),
                         option.flags.empty() ? "" : " ", roff(option.value), roff(option.purpose));
  }
  return fmt::format(".SS clcnn {}{}\n{}.\n{}.PP\nExample:\n.RS\n.EX\n{}\n.EE\n.RE\n", roff(command.name),
                     arguments, roff(command.purpose), items, roff("clcnn " + command.example));
}

}  // namespace

std::string man_page(const std::vector<CommandHelp>& commands, const std::string& version,
                     const std::string& exit_statuses) {
  std::string sections;
  for (const CommandHelp& command : commands) sections += man_section(command);
  return fmt::format(fmt::runtime(resource("clcnn.1")), fmt::arg("version", version),
                     fmt::arg("commands", sections), fmt::arg("exit_statuses", roff(exit_statuses)));
}

std::string bash_completion(const std::vector<CommandHelp>& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> flags;
    std::vector<std::string> values;
    for (const OptionHelp& option : command.options) {
      flags.append_range(option.flags);
      if (option.value.empty()) continue;
      for (const std::string& flag :
           option.flags.empty() ? std::vector<std::string>{"argument"} : option.flags) {
        values.push_back(fmt::format("[{}]='{}'", flag, option.value));
      }
    }
    cases += fmt::format("    {}) flags='{}' values=({}) ;;\n", command.name, fmt::join(flags, " "),
                         fmt::join(values, " "));
  }
  return fmt::format("_clcnn_commands='{}'\n\n_clcnn_options() {{\n  case $1 in\n{}  esac\n}}\n\n{}",
                     fmt::join(names, " "), cases, resource("completion.bash"));
}

}  // namespace clcnn
