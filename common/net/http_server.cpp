#include "common/net/http_server.hpp"

#include <spdlog/spdlog.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <list>
#include <thread>

#include "common/net/addresses.hpp"
#include "common/net/http_connection.hpp"
#include "common/os/processors.hpp"

namespace foldpost::net {
namespace {

using Tcp = asio::ip::tcp;

asio::ssl::context tls_context(const PrivateKey& key) {
  asio::ssl::context context(asio::ssl::context::tlsv13_server);
  context.use_certificate_chain(asio::buffer(key.certificate_pem()));
  context.use_private_key(asio::buffer(key.pem()), asio::ssl::context::pem);
  // The handshake proves that the caller holds its key. Issuers and dates mean nothing here.
  context.set_verify_mode(asio::ssl::verify_peer);
  SSL_CTX_set_cert_verify_callback(
      context.native_handle(), [](X509_STORE_CTX*, void*) { return 1; }, nullptr);
  SSL_CTX_set_num_tickets(context.native_handle(), 0);
  return context;
}

struct Listener {
  Tcp::acceptor acceptor;
  std::optional<asio::ssl::context> tls;
  ConnectionRules rules;
  ConnectionTable& connections;
};

Task<> serve(Tcp::socket socket, Listener& listener) {
  const Tcp::endpoint peer = socket.remote_endpoint();
  const std::string address = shared_address(peer.address());
  const asio::any_io_executor strand = socket.get_executor();
  const auto wire = std::make_shared<Wire>(std::move(socket));
  const auto close = [strand, weak = std::weak_ptr(wire)] {
    asio::post(strand, [weak] {
      if (const auto open = weak.lock()) open->close();
    });
  };
  const auto seat = listener.connections.seat(address, os::real_clock().steady(), close);
  if (!seat) co_return;
  std::optional<PublicKey> key;
  wire->allow(listener.rules.stall_limit);
  if (listener.tls) key = co_await wire->start_tls(listener.tls->native_handle());
  co_await HttpConnection(*wire, listener.rules, *seat, key, peer.port()).serve();
}

Task<> accept_all(asio::io_context& io, Listener& listener) {
  for (;;) {
    const asio::any_io_executor strand = asio::make_strand(io);
    Tcp::socket socket(strand);
    const auto [error] = co_await listener.acceptor.async_accept(socket, asio::as_tuple);
    if (error) {
      spdlog::warn("cannot accept a connection: {}", error.message());
      co_await asio::steady_timer(io, 100ms).async_wait();
      continue;
    }
    // A connection that breaks ends its coroutine with an exception, which nobody needs.
    asio::co_spawn(strand, serve(std::move(socket), listener), asio::detached);
  }
}

}  // namespace

struct HttpServer::Parts {
  Duration stall_limit;
  Workers& file_readers;
  // Before `io`, whose end is the end of the connections that sit in them.
  std::list<ConnectionTable> tables;
  asio::io_context io;
  std::list<Listener> listeners;
  std::vector<std::jthread> threads;
};

HttpServer::HttpServer(Duration stall_limit, Workers& file_readers)
    : parts_(new Parts{.stall_limit = stall_limit, .file_readers = file_readers}) {}

HttpServer::~HttpServer() {
  parts_->io.stop();
}

std::uint16_t HttpServer::listen(const HostAndPort& address, const Router& router,
                                 const std::optional<PrivateKey>& tls_key,
                                 ConnectionLimits limits) {
  std::string host = address.host;
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  try {
    const auto found = Tcp::resolver(parts_->io)
                           .resolve(host, std::to_string(address.port), Tcp::resolver::passive);
    Listener& listener = parts_->listeners.emplace_back(
        Tcp::acceptor(parts_->io, found.begin()->endpoint()), tls_key.transform(tls_context),
        ConnectionRules{.router = router,
                        .stall_limit = parts_->stall_limit,
                        .file_readers = parts_->file_readers},
        parts_->tables.emplace_back(limits));
    // The headers of an old C library say 128, and callers beyond it would wait for seconds.
    listener.acceptor.listen(std::numeric_limits<int>::max());
    asio::co_spawn(parts_->io, accept_all(parts_->io, listener), asio::detached);
    return listener.acceptor.local_endpoint().port();
  } catch (const boost::system::system_error& error) {
    throw Error("cannot listen on {} ({}): free that port, or choose another in the settings",
                address.text(), error.code().message());
  }
}

void HttpServer::start(unsigned max_threads) {
  const unsigned count = std::clamp(os::usable_processors(), 1U, max_threads);
  for (unsigned each = 0; each < count; ++each) {
    parts_->threads.emplace_back([this] { parts_->io.run(); });
  }
}

void HttpServer::stop() {
  parts_->io.stop();
  parts_->threads.clear();
  for (Listener& listener : parts_->listeners) listener.acceptor.close();
}

}  // namespace foldpost::net
