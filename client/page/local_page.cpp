#include "client/page/local_page.hpp"

#include <spdlog/spdlog.h>

#include "common/crypto/random.hpp"
#include "common/net/http_server.hpp"
#include "common/os/disk.hpp"

namespace foldpost {
namespace {

constexpr net::ConnectionLimits kConnections{.total = 32, .per_address = 32};
constexpr std::string_view kBeforeLink = R"(<meta http-equiv="refresh" content="0; url=)";

void write_link_file(const fs::path& client_folder, std::string_view contents) {
  os::real_disk().replace(LocalPage::link_file(client_folder),
                          fmt::format("<!doctype html>\n<title>Foldpost</title>\n{}\n", contents),
                          os::Readers::owner);
}

}  // namespace

struct LocalPage::Listener {
  explicit Listener(Router routes) : router(std::move(routes)) {}
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { server.stop(); }

  Router router;
  net::Workers no_files{0};
  net::HttpServer server{30s, no_files};
};

LocalPage::LocalPage(fs::path client_folder, ReadStatus read_status)
    : folder_(std::move(client_folder)), read_status_(std::move(read_status)) {
  // A crash leaves a link to a port that is anyone's now.
  std::error_code none_there;
  fs::remove(link_file(folder_), none_there);
}

LocalPage::~LocalPage() {
  serve_on(std::nullopt);
}

void LocalPage::serve_on(std::optional<std::uint16_t> port) {
  if (std::exchange(port_, port) == port) return;
  try {
    if (std::exchange(listener_, nullptr)) {
      write_link_file(folder_, "<p>The client is not running, or its page is off.");
    }
    if (!port) return;
    const std::string secret = to_hex(random_bytes(16));
    listener_ = std::make_unique<Listener>(page_routes(folder_, secret, read_status_));
    const std::uint16_t bound = listener_->server.listen(
        {.host = "127.0.0.1", .port = *port}, listener_->router, std::nullopt, kConnections);
    listener_->server.start(1);
    write_link_file(folder_,
                    fmt::format("{}http://127.0.0.1:{}/#{}\">", kBeforeLink, bound, secret));
    spdlog::info("to see the page, open {} in a browser, or run 'foldpost-client page'",
                 link_file(folder_));
  } catch (const std::exception& failure) {
    spdlog::error("there is no page: {}", failure.what());
  }
}

std::optional<std::string> LocalPage::link(const fs::path& client_folder) {
  if (!fs::exists(link_file(client_folder))) return std::nullopt;
  const std::string text = os::read_file(link_file(client_folder), kKiB);
  if (!text.contains(kBeforeLink)) return std::nullopt;
  const auto start = text.find(kBeforeLink) + kBeforeLink.size();
  return text.substr(start, text.find('"', start) - start);
}

}  // namespace foldpost
