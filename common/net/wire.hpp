#pragma once

// Asio is slow to compile: only the HTTP server has this.

#include <openssl/ssl.h>

#include <boost/asio/ip/tcp.hpp>

#include "common/crypto/openssl.hpp"
#include "common/net/router.hpp"

namespace foldpost::net {

/// A caller's connection, in TLS or plain. OpenSSL works on the socket itself: Asio's own stream
/// would copy each byte twice more, and keep 70 kB for each idle caller. Calls throw
/// ConnectionLost, and are made on the socket's strand.
class Wire {
 public:
  explicit Wire(boost::asio::ip::tcp::socket socket);

  /// The calls that follow may wait this long in all.
  void allow(Duration patience) { deadline_ = std::chrono::steady_clock::now() + patience; }

  /// Gives the key that the caller proved to hold.
  Task<std::optional<PublicKey>> start_tls(SSL_CTX* context);
  Task<std::size_t> read_some(std::span<char> buffer);
  Task<std::size_t> write_some(std::string_view bytes);
  /// Closing with bytes unread resets the connection, and the caller may never see our reply.
  Task<> linger();
  void close() { socket_.close(); }

 private:
  using Direction = boost::asio::socket_base::wait_type;

  Task<> wait(Direction direction);
  /// Repeats `call`, which gives what OpenSSL does, until it succeeds.
  template <class Call>
  Task<std::size_t> in_tls(Call call);
  template <class Call>
  Task<std::size_t> in_plain(Direction direction, Call call);

  boost::asio::ip::tcp::socket socket_;
  openssl::Owned<SSL, SSL_free> tls_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace foldpost::net
