#pragma once

// What every program's main() needs. CLI11 is slow to compile, so it stays behind this header.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "common/os/file.hpp"

namespace CLI {
class App;
}

namespace foldpost {

std::string_view foldpost_version();

void read_argument(std::string_view name, const std::string& text, std::string& target);
void read_argument(std::string_view name, const std::string& text, fs::path& target);
void read_argument(std::string_view name, const std::string& text, std::int64_t& target);
void read_argument(std::string_view name, const std::string& text, double& target);
void read_argument(std::string_view name, const std::string& text, Duration& target);
template <class T>
void read_argument(std::string_view name, const std::string& text, std::optional<T>& target) {
  read_argument(name, text, target.emplace());
}

/// A handle on a program or one of its commands. Targets must outlive `run_program`.
class Command {
 public:
  using Kept = std::vector<std::shared_ptr<void>>;

  Command(CLI::App& app, Kept& kept) : app_(&app), kept_(&kept) {}

  /// A new value that lasts until `run_program` returns, for options to be read into.
  template <class T>
  T& keep(auto&... arguments) {
    return *static_cast<T*>(kept_->emplace_back(std::make_shared<T>(arguments...)).get());
  }

  /// A command that only holds other commands, or whose `action` is set next.
  Command command(const std::string& name, const std::string& purpose, const std::string& example);

  /// `usage` is a positional argument ("PATH") or an option with its value ("--name NAME").
  template <class T>
  Command& required(const std::string& usage, T& target, const std::string& help) {
    return add(usage, help, true, reader(target));
  }
  template <class T>
  Command& option(const std::string& usage, T& target, const std::string& help) {
    return add(usage, help, false, reader(target));
  }
  Command& flag(const std::string& name, bool& target, const std::string& help);
  /// Runs once the whole line is read. To fail, it throws.
  void action(std::function<void()> run);

 private:
  using Reader = std::function<void(std::string_view name, const std::string& text)>;

  template <class T>
  static Reader reader(T& target) {
    return [&target](std::string_view name, const std::string& text) {
      read_argument(name, text, target);
    };
  }
  Command& add(const std::string& usage, const std::string& help, bool needed, Reader read);

  CLI::App* app_;
  Kept* kept_;
};

/// Thrown by a command that has said all there is to say, to exit with status 1.
class AlreadyReported : public std::exception {};

struct ProgramInfo {
  std::string name;
  std::string purpose;
  std::string example;
  /// Hears of a failure too, beside standard error.
  std::function<void(const std::string&)> on_failure;
};

/// Sets logging up, lets `define` add the commands, runs the one given, and returns the exit
/// status. An exception becomes a message on standard error.
int run_program(const ProgramInfo& info, std::span<char*> arguments,
                const std::function<void(Command)>& define);

}  // namespace foldpost
