#include "bench/load/bare_receiver.hpp"

#include <netinet/in.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "common/crypto/openssl.hpp"

namespace foldpost::bench {

using openssl::Owned;

struct BareReceiver::Parts {
  /// False once the caller has hung up.
  bool take_upload(SSL* tls) {
    std::string header;
    for (char letter = 0; !header.ends_with("\r\n\r\n"); header += letter) {
      if (SSL_read(tls, &letter, 1) != 1) return false;
    }
    constexpr std::string_view kLength = "Content-Length: ";
    std::int64_t left = std::stoll(header.substr(header.find(kLength) + kLength.size()));
    const auto file = os::real_disk().open(folder / std::to_string(++uploads), os::Readers::anyone);
    Digest digest;
    for (std::string buffer(256 * kKiB, '\0'); left > 0; left -= std::ssize(buffer)) {
      buffer.resize(std::min(left, std::ssize(buffer)));
      for (std::size_t filled = 0, count = 0; filled < buffer.size(); filled += count) {
        if (SSL_read_ex(tls, &buffer[filled], buffer.size() - filled, &count) != 1) return false;
      }
      digest.add(buffer);
      file->append(buffer);
    }
    file->sync();
    const std::string reply =
        "HTTP/1.1 200 OK\r\nContent-Length: 64\r\n\r\n" + digest.finish().hex();
    return SSL_write(tls, reply.data(), static_cast<int>(reply.size())) > 0;
  }

  void serve_one_connection() {
    const os::Descriptor socket(::accept(listener.get(), nullptr, nullptr));
    const Owned<SSL, SSL_free> tls(SSL_new(context.get()));
    SSL_set_fd(tls.get(), socket.get());
    for (bool is_open = SSL_accept(tls.get()) == 1; is_open;) is_open = take_upload(tls.get());
  }

  fs::path folder;
  PrivateKey key = PrivateKey::generate();
  Owned<SSL_CTX, SSL_CTX_free> context{SSL_CTX_new(TLS_server_method())};
  os::Descriptor listener{::socket(AF_INET, SOCK_STREAM, 0)};
  std::uint16_t port = 0;
  std::atomic<std::int64_t> uploads = 0;
};

BareReceiver::BareReceiver(fs::path folder, std::int64_t connections)
    : parts_(std::make_unique<Parts>(std::move(folder))) {
  const fs::path pem = parts_->folder / "key.pem";
  os::real_disk().replace(pem, parts_->key.certificate_pem() + parts_->key.pem());
  SSL_CTX* const context = parts_->context.get();
  SSL_CTX_set_read_ahead(context, 1);
  openssl::require(SSL_CTX_use_certificate_chain_file(context, pem.c_str()) == 1 &&
                       SSL_CTX_use_PrivateKey_file(context, pem.c_str(), SSL_FILETYPE_PEM) == 1,
                   "load a key");

  auto address = std::bit_cast<sockaddr>(
      sockaddr_in{.sin_family = AF_INET, .sin_addr = {.s_addr = htonl(INADDR_LOOPBACK)}});
  socklen_t size = sizeof address;
  const int listener = parts_->listener.get();
  if (::bind(listener, &address, size) != 0 || ::listen(listener, SOMAXCONN) != 0 ||
      ::getsockname(listener, &address, &size) != 0) {
    os::fail("listen on", "loopback");
  }
  parts_->port = ntohs(std::bit_cast<sockaddr_in>(address).sin_port);
  while (std::ssize(threads_) < connections)
    threads_.emplace_back([this] { parts_->serve_one_connection(); });
}

BareReceiver::~BareReceiver() {
  ::shutdown(parts_->listener.get(), SHUT_RDWR);
}

net::Endpoint BareReceiver::endpoint() const {
  return {.url = fmt::format("https://127.0.0.1:{}", parts_->port),
          .keys = {parts_->key.public_key()}};
}

}  // namespace foldpost::bench
