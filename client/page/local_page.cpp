#include "client/page/local_page.hpp"

#include <spdlog/spdlog.h>

#include "common/net/http_server.hpp"

namespace foldpost {
namespace {

constexpr net::ConnectionLimits kConnections{.total = 32, .per_address = 32};
/// For calls to servers, and for the viewer.
constexpr std::size_t kPageWorkers = 3;

}  // namespace

struct LocalPage::Listener {
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() {
    stop.request_stop();
    server.stop();
    workers.join();
  }

  std::stop_source stop;
  Router router;
  net::Workers workers{kPageWorkers};
  net::HttpServer server{30s, workers};
  std::uint16_t port = 0;
};

LocalPage::LocalPage(os::Disk& disk, fs::path client_folder, std::string secret,
                     AddPageRoutes add_routes)
    : disk_(disk),
      folder_(std::move(client_folder)),
      secret_(std::move(secret)),
      add_routes_(std::move(add_routes)) {
  // A crash leaves a link to a port that is anyone's now.
  PageLinks::withdraw(folder_);
}

LocalPage::~LocalPage() {
  PageLinks::withdraw(folder_);
}

void LocalPage::listen_on(std::uint16_t port, const LastingAddress& lasting) {
  auto next = std::make_unique<Listener>();
  next->port = next->server.listen({.host = "127.0.0.1", .port = port}, next->router, std::nullopt,
                                   kConnections);
  const PageContext page{.folder = folder_,
                         .port = next->port,
                         .workers = next->workers,
                         .stop = next->stop.get_token()};
  next->router = page_routes(page, secret_, lasting);
  add_routes_(next->router, page);
  next->server.start(1);
  listener_ = std::move(next);
  const auto link_with = [&](const std::string& secret) {
    return fmt::format("http://127.0.0.1:{}/#{}", page.port, secret);
  };
  PageLinks{.url = link_with(secret_), .bookmark = link_with(lasting.secret)}.publish(folder_);
  spdlog::info("to see the page, open {} in a browser, or run 'foldpost-client open'",
               PageLinks::file(folder_));
}

void LocalPage::serve_on(std::optional<std::uint16_t> port) {
  if (std::exchange(port_, port) == port) return;
  problem_.reset();
  if (!port) {
    listener_.reset();
    PageLinks::withdraw(folder_);
    return;
  }
  try {
    const LastingAddress lasting = LastingAddress::of(disk_, folder_);
    const auto wanted = static_cast<std::uint16_t>(*port == 0 ? lasting.port : *port);
    if (listener_ && listener_->port == wanted) return;
    const bool is_free = is_port_free(wanted);
    if (is_free || !listener_) listen_on(is_free ? wanted : 0, lasting);
    if (is_free) return;
    problem_ = fmt::format("Another program has port {}, so the page is on port {} for now", wanted,
                           listener_->port);
  } catch (const std::exception& failure) {
    problem_ = fmt::format("There is no page: {}", failure.what());
  }
  spdlog::error("{}", *problem_);
}

}  // namespace foldpost
