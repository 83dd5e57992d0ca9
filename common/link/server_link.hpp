#pragma once

#include <memory>
#include <string>

#include "common/link/directory_file.hpp"
#include "common/net/http_client.hpp"
#include "common/protocol/join_link.hpp"

namespace foldpost {

/// Who we are in a network, and how we call its servers. Cheap to copy.
struct Membership {
  PrivateKey key;
  DirectoryFile& directory;
  net::ClientOptions options;
};

/// Calls one server by its name in the directory. Whichever side has the older directory gets the
/// newer one along the way. For one thread at a time.
class ServerLink {
 public:
  ServerLink(Membership self, std::string server, std::stop_token stop);

  [[nodiscard]] const std::string& server() const { return server_; }
  [[nodiscard]] Signed<Directory> directory() const { return self_.directory.current(); }

  /// The body of a successful reply. Throws Error for anything else.
  std::string send(const net::Call& call);

  template <class Answer, class Message>
  Answer post(const std::string& target, const Message& message,
              std::int64_t max_reply_bytes = kMaxMessageBytes) {
    return decode<Answer>(send({.method = "POST",
                                .target = target,
                                .body = encode(message),
                                .max_reply_bytes = max_reply_bytes}));
  }

 private:
  net::HttpClient& client();
  void exchange_directories(std::int64_t their_version);
  bool keys_were_replaced();

  Membership self_;
  std::string server_;
  std::stop_token stop_;
  std::unique_ptr<net::HttpClient> client_;
};

/// Asks for the directory. The caller decides whether to trust its signer.
Envelope fetch_directory(net::HttpClient& client, const std::stop_token& stop = {});
/// From any server in the link.
Signed<Directory> find_directory(JoinLink link, const net::ClientOptions& options);
void send_directory(net::HttpClient& client, const Signed<Directory>& directory,
                    const std::stop_token& stop = {});

/// The wait that the server asked for, if `failure` is such a reply.
std::optional<Duration> requested_wait(const std::exception& failure);

}  // namespace foldpost
