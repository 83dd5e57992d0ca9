#include "common/program/command_line.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include "common/program/logging.hpp"

namespace foldpost {
namespace {

constexpr int kUsageStatus = 2;

std::string example_footer(const std::string& example) {
  return "Example: " + example;
}

/// What may follow `typed`, a line each. With none, the shell offers files.
void print_completions(CLI::App* app, std::span<char*> typed) {
  const CLI::Option* unfinished = nullptr;
  for (const std::string word : typed) {
    if (std::exchange(unfinished, nullptr) != nullptr) continue;
    if (word.starts_with("--")) {
      const CLI::Option* option = app->get_option_no_throw(word);
      if (option != nullptr && option->get_items_expected_max() > 0) unfinished = option;
    } else if (CLI::App* command = app->get_subcommand_no_throw(word)) {
      app = command;
    }
  }
  if (unfinished != nullptr) {
    const std::string choices = unfinished->get_type_name();
    if (choices.contains('|')) fmt::println("{}", fmt::join(split(choices, "|"), "\n"));
    return;
  }
  for (const CLI::App* command : app->get_subcommands({})) fmt::println("{}", command->get_name());
  for (const CLI::Option* option : app->get_options()) {
    for (const std::string& name : option->get_lnames()) fmt::println("--{}", name);
  }
}

int fail(const ProgramInfo& info, const std::string& cause) {
  report_failure(info.name, cause);
  if (info.on_failure) info.on_failure(cause);
  return 1;
}

}  // namespace

std::string_view foldpost_version() {
  return FOLDPOST_VERSION;
}

void read_argument(std::string_view /*name*/, const std::string& text, std::string& target) {
  target = text;
}

void read_argument(std::string_view name, const std::string& text, fs::path& target) {
  if (text.empty()) throw BadInput("{} is empty, but must be a path", name);
  target = text;
}

void read_argument(std::string_view name, const std::string& text, std::int64_t& target) {
  target = parse_integer(name, text);
}

void read_argument(std::string_view name, const std::string& text, double& target) {
  target = parse_number(name, text);
}

void read_argument(std::string_view name, const std::string& text, Duration& target) {
  try {
    target = parse_duration(text);
  } catch (const BadInput& cause) {
    throw BadInput("{}: {}", name, cause.what());
  }
}

Command Command::command(const std::string& name, const std::string& purpose,
                         const std::string& example) {
  app_->require_subcommand(1);
  return {*app_->add_subcommand(name, purpose)->footer(example_footer(example)), *kept_};
}

Command& Command::add(const std::string& usage, const std::string& help, bool needed, Reader read) {
  const auto space = usage.find(' ');
  const std::string name = usage.substr(0, space);
  const auto take = [name, read = std::move(read)](const std::string& text) { read(name, text); };
  app_->add_option_function<std::string>(name, take, help)
      ->required(needed)
      ->type_name(space == std::string::npos ? "" : usage.substr(space + 1));
  return *this;
}

Command& Command::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
  return *this;
}

void Command::action(std::function<void()> run) {
  app_->final_callback(std::move(run));
}

int run_program(const ProgramInfo& info, std::span<char*> arguments,
                const std::function<void(Command)>& define) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  Command::Kept kept;
  CLI::App app(info.purpose, info.name);
  app.get_formatter()->enable_footer_formatting(false);
  app.footer(example_footer(info.example));
  app.set_version_flag("--version", fmt::format("{} {}", info.name, foldpost_version()));
  try {
    start_logging();
    define(Command(app, kept));
    if (arguments.size() > 1 && std::string_view(arguments[1]) == "--complete") {
      print_completions(&app, arguments.subspan(2));
      return 0;
    }
    app.parse(static_cast<int>(arguments.size()), arguments.data());
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto unknown = app.remaining(true);
    const std::string cause =
        unknown.empty() ? error.what() : fmt::format("'{}' is not expected", unknown[0]);
    fmt::println(stderr, "{}: {}. Run it with --help for the choices and an example.", info.name,
                 cause);
    if (info.on_failure) info.on_failure(cause);
    return kUsageStatus;
  } catch (const AlreadyReported&) {
    return 1;
  } catch (const std::bad_alloc&) {
    return fail(info, "it ran out of memory: close other programs, or give it less at a time");
  } catch (const std::exception& error) {
    return fail(info, error.what());
  }
}

}  // namespace foldpost
