#include "common/net/wire.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/cancel_at.hpp>
#include <boost/asio/deferred.hpp>

namespace foldpost::net {

Wire::Wire(boost::asio::ip::tcp::socket socket) : socket_(std::move(socket)) {
  socket_.set_option(boost::asio::ip::tcp::no_delay(true));
  socket_.non_blocking(true);
}

Task<> Wire::wait(Direction direction) {
  if (std::chrono::steady_clock::now() > deadline_) throw ConnectionLost("it has stalled");
  const auto [error] = co_await socket_.async_wait(
      direction, boost::asio::cancel_at(deadline_, boost::asio::as_tuple(boost::asio::deferred)));
  if (error) throw ConnectionLost("it has stalled, or had to give way");
}

template <class Call>
Task<std::size_t> Wire::in_tls(Call call) {
  for (;;) {
    // Its descriptor may be another's by now.
    if (!socket_.is_open()) throw ConnectionLost("it had to give way");
    ERR_clear_error();
    const int result = call();
    if (result > 0) co_return result;
    const int need = SSL_get_error(tls_.get(), result);
    ERR_clear_error();
    if (need != SSL_ERROR_WANT_READ && need != SSL_ERROR_WANT_WRITE)
      throw ConnectionLost("it has ended");
    co_await wait(need == SSL_ERROR_WANT_READ ? Direction::wait_read : Direction::wait_write);
  }
}

template <class Call>
Task<std::size_t> Wire::in_plain(Direction direction, Call call) {
  for (;;) {
    boost::system::error_code error;
    const std::size_t size = call(error);
    if (!error) co_return size;
    if (error != boost::asio::error::would_block) throw ConnectionLost("{}", error.message());
    co_await wait(direction);
  }
}

Task<std::optional<PublicKey>> Wire::start_tls(SSL_CTX* context) {
  tls_.reset(SSL_new(context));
  openssl::require(tls_ && SSL_set_fd(tls_.get(), socket_.native_handle()) == 1,
                   "take a connection");
  SSL_set_mode(tls_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  SSL_set_read_ahead(tls_.get(), 1);
  SSL_set_default_read_buffer_len(tls_.get(), 64 * kKiB);
  co_await in_tls([this] { return SSL_accept(tls_.get()); });
  const X509* certificate = SSL_get0_peer_certificate(tls_.get());
  co_return public_key_of(certificate != nullptr ? X509_get0_pubkey(certificate) : nullptr);
}

Task<std::size_t> Wire::read_some(std::span<char> buffer) {
  if (tls_)
    return in_tls(
        [=, this] { return SSL_read(tls_.get(), buffer.data(), static_cast<int>(buffer.size())); });
  return in_plain(Direction::wait_read, [=, this](auto& error) {
    return socket_.read_some(boost::asio::buffer(buffer), error);
  });
}

Task<std::size_t> Wire::write_some(std::string_view bytes) {
  bytes = bytes.substr(0, kGiB);
  if (tls_)
    return in_tls(
        [=, this] { return SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())); });
  return in_plain(Direction::wait_write, [=, this](auto& error) {
    return socket_.write_some(boost::asio::buffer(bytes), error);
  });
}

Task<> Wire::linger() {
  tls_.reset();
  socket_.shutdown(boost::asio::socket_base::shutdown_send);
  allow(2s);
  for (std::string unread(16 * kKiB, '\0');;) {
    co_await wait(Direction::wait_read);
    co_await read_some(unread);
  }
}

}  // namespace foldpost::net
