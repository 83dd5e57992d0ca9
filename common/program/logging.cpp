#include "common/program/logging.hpp"

#include <fmt/chrono.h>
#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <cstdlib>
#include "common/base/json.hpp"

namespace foldpost {
namespace {

constexpr std::string_view kTicketWord = "ticket ";
constexpr std::size_t kTicketDigits = 32;

std::string_view from_environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool logs_json() {
  return from_environment("FOLDPOST_LOG_FORMAT") == "json";
}

std::optional<std::string_view> first_ticket_in(std::string_view text) {
  for (auto at = text.find(kTicketWord); at != std::string_view::npos;
       at = text.find(kTicketWord, at + 1)) {
    const auto id = text.substr(at + kTicketWord.size(), kTicketDigits);
    if (id.size() == kTicketDigits &&
        id.find_first_not_of("0123456789abcdef") == std::string_view::npos)
      return id;
  }
  return std::nullopt;
}

class JsonFormatter final : public spdlog::formatter {
 public:
  explicit JsonFormatter(std::string prefix) : prefix_(std::move(prefix)) {}

  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    constexpr std::size_t kMaxMessage = 8000;
    const std::string message = printable(fmt::format("{}{}", prefix_, entry.payload), kMaxMessage);
    boost::json::object line{
        {"time", fmt::format("{:%FT%T}Z", std::chrono::floor<Duration>(entry.time))},
        {"level", fmt::to_string(spdlog::level::to_string_view(entry.level))},
        {"message", message}};
    if (const auto ticket = first_ticket_in(message)) line["ticket"] = *ticket;
    out.append(boost::json::serialize(line) + '\n');
  }
  [[nodiscard]] std::unique_ptr<formatter> clone() const override {
    return std::make_unique<JsonFormatter>(prefix_);
  }

 private:
  std::string prefix_;
};

}  // namespace

void start_logging() {
  spdlog::set_default_logger(spdlog::stderr_color_mt("foldpost"));
  spdlog::cfg::load_env_levels("FOLDPOST_LOG");
  const std::string_view ticket = from_environment(kLogTicketVariable);
  const std::string prefix = ticket.empty() ? "" : fmt::format("{}{}: ", kTicketWord, ticket);
  const std::string_view format = from_environment("FOLDPOST_LOG_FORMAT");
  if (logs_json()) {
    spdlog::set_formatter(std::make_unique<JsonFormatter>(prefix));
  } else if (format.empty() || format == "text") {
    spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%-7l%$ " + prefix + "%v",
                        spdlog::pattern_time_type::utc);
  } else {
    throw BadInput("FOLDPOST_LOG_FORMAT must be text or json, not '{}'", printable(format, 40));
  }
}

void report_failure(std::string_view program, std::string_view cause) {
  logs_json() ? spdlog::critical("{}: {}", program, cause)
              : fmt::println(stderr, "{}: {}", program, cause);
}

}  // namespace foldpost
