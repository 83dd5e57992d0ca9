#include "client/status/progress_bars.hpp"

#include <spdlog/sinks/dist_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdlib>

#include "client/status/status_text.hpp"
#include "common/os/clock.hpp"

namespace foldpost {

bool is_terminal(std::FILE* stream) {
  const char* const kind = std::getenv("TERM");
  return ::isatty(::fileno(stream)) != 0 && kind != nullptr && std::string_view(kind) != "dumb";
}

/// Wipes the bars before each line of the log, and draws them again after it.
class ProgressBars::Screen final : public spdlog::sinks::dist_sink_mt {
 public:
  using dist_sink::dist_sink;

  void show(std::vector<std::string> lines) {
    const std::scoped_lock lock(mutex_);
    const std::string wipe = wiping();
    lines_ = std::move(lines);
    write(wipe + drawing());
  }

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    write(wiping());
    dist_sink::sink_it_(message);
    write(drawing());
  }

 private:
  [[nodiscard]] std::string wiping() const {
    return lines_.empty() ? "" : fmt::format("\r\x1b[{}A\x1b[J", lines_.size());
  }

  /// With wrapping off, so that each line takes one row however narrow the window.
  [[nodiscard]] std::string drawing() const {
    std::string text;
    for (const std::string& line : lines_)
      text += fmt::format("\x1b[?7l{}\x1b[?7h\n", printable(line));
    return text;
  }

  /// The terminal may have gone.
  static void write(const std::string& text) { std::ignore = std::fputs(text.c_str(), stderr); }

  std::vector<std::string> lines_;
};

ProgressBars::ProgressBars() {
  if (!is_terminal(stderr)) return;
  auto& sinks = spdlog::default_logger()->sinks();
  screen_ = std::make_shared<Screen>(sinks);
  sinks = {screen_};
}

ProgressBars::~ProgressBars() {
  if (!screen_) return;
  screen_->show({});
  spdlog::default_logger()->sinks() = screen_->sinks();
}

bool ProgressBars::is_due() const {
  // A job in the background must not draw over the shell.
  return screen_ && os::real_clock().steady() >= next_draw_ &&
         (::tcgetpgrp(STDERR_FILENO) < 0 || ::tcgetpgrp(STDERR_FILENO) == ::getpgrp());
}

void ProgressBars::draw(const ClientStatus& status) {
  next_draw_ = os::real_clock().steady() + 900ms;
  screen_->show(progress_lines(status));
}

}  // namespace foldpost
