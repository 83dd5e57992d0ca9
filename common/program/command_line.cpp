#include "common/program/command_line.hpp"

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <csignal>

namespace foldpost {
namespace {

constexpr int kUsageStatus = 2;

std::string example_footer(const std::string& example) {
  return "Example: " + example;
}

void start_logging() {
  spdlog::set_default_logger(spdlog::stderr_color_mt("foldpost"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%-7l%$ %v", spdlog::pattern_time_type::utc);
  spdlog::cfg::load_env_levels("FOLDPOST_LOG");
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
  return Command(*app_->add_subcommand(name, purpose)->footer(example_footer(example)));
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
  start_logging();
  CLI::App app(info.purpose, info.name);
  app.get_formatter()->enable_footer_formatting(false);
  app.footer(example_footer(info.example));
  app.set_version_flag("--version", fmt::format("{} {}", info.name, foldpost_version()));
  try {
    define(Command(app));
    app.parse(static_cast<int>(arguments.size()), arguments.data());
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto unknown = app.remaining(true);
    fmt::println(stderr, "{}: {}. Run it with --help for the choices and an example.", info.name,
                 unknown.empty() ? error.what() : fmt::format("'{}' is not expected", unknown[0]));
    return kUsageStatus;
  } catch (const AlreadyReported&) {
    return 1;
  } catch (const std::exception& error) {
    fmt::println(stderr, "{}: {}", info.name, error.what());
    return 1;
  }
}

}  // namespace foldpost
