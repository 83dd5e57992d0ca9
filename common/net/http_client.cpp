#include "common/net/http_client.hpp"

#include <curl/curl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <ranges>

#include "common/crypto/base64.hpp"
#include "common/crypto/openssl.hpp"
#include "common/net/socket_meter.hpp"
#include "common/os/clock.hpp"
#include "common/records/names.hpp"

namespace foldpost::net {
namespace {

using openssl::Owned;

constexpr Duration kConnectLimit = 15s;

template <class Value>
void set(CURL* handle, CURLoption option, Value value) {
  const CURLcode code = curl_easy_setopt(handle, option, value);
  if (code != CURLE_OK) throw Error("libcurl rejects an option: {}", curl_easy_strerror(code));
}

void set_blob(CURL* handle, CURLoption option, std::string& bytes) {
  curl_blob blob{.data = bytes.data(), .len = bytes.size(), .flags = CURL_BLOB_COPY};
  set(handle, option, &blob);
}

std::string pin(const PublicKey& key) {
  return "sha256//" + to_base64(sha256(subject_key_info(key)).bytes());
}

/// One call in progress, as libcurl's callbacks see it.
struct Transfer {
  CURL* handle;
  const Call& call;
  TrafficMeter* line;
  const std::stop_token& stop;
  Reply reply;
  std::int64_t received = 0;
  curl_off_t bytes_moved = 0;
  Instant last_progress = os::real_clock().steady();
  /// Exceptions must not unwind through libcurl.
  std::exception_ptr failure;

  [[nodiscard]] Status status() const {
    long code = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<Status>(code);
  }

  void take(std::string_view bytes) {
    const bool wanted = status() == Status::ok || status() == Status::partial_content;
    const std::int64_t limit = wanted ? call.max_reply_bytes : kMaxMessageBytes;
    received += std::ssize(bytes);
    if (received > limit) throw Error("the reply is over the limit of {} bytes", limit);
    if (wanted && call.sink) {
      call.sink(bytes);
    } else {
      reply.body += bytes;
    }
    if (line != nullptr) line->pace(Direction::down, std::ssize(bytes), stop);
  }

  [[nodiscard]] std::size_t give(std::span<char> buffer) const {
    if (line == nullptr) return call.source(buffer);
    // Small pieces, so that a slow line never has a long queue of ours.
    constexpr std::int64_t kPiecesASecond = 20;
    if (const auto rate = line->rate_limit(Direction::up)) {
      buffer = buffer.first(std::min(std::ssize(buffer), (*rate / kPiecesASecond) + 1));
    }
    const std::size_t size = call.source(buffer);
    line->pace(Direction::up, static_cast<std::int64_t>(size), stop);
    return size;
  }

  static std::size_t on_write(char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    try {
      self->take({data, size});
      return size;
    } catch (...) {
      self->failure = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  static std::size_t on_read(char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    try {
      return self->give({data, size});
    } catch (...) {
      self->failure = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }

  /// Notes any progress, and gives the time since the last.
  Duration quiet_for() {
    curl_off_t sent = 0;
    curl_easy_getinfo(handle, CURLINFO_SIZE_UPLOAD_T, &sent);
    const Instant now = os::real_clock().steady();
    if (std::exchange(bytes_moved, sent + received) != sent + received) last_progress = now;
    return now - last_progress;
  }

  Reply finish() {
    reply.status = status();
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > 0) reply.retry_after = std::chrono::seconds(seconds);
    curl_header* header = nullptr;
    if (curl_easy_header(handle, kDirectoryVersionHeader, 0, CURLH_HEADER, -1, &header) ==
        CURLHE_OK) {
      reply.directory_version = parse_integer(kDirectoryVersionHeader, header->value);
    }
    return std::move(reply);
  }
};

}  // namespace

void Reply::require_success() const {
  if (status == Status::ok || status == Status::partial_content) return;
  std::string message;
  try {
    message = printable(decode<ErrorReply>(body).error, 2000);
  } catch (const BadInput&) {
    message = fmt::format("the server answered with HTTP status {}", std::to_underlying(status));
  }
  throw HttpError(status, retry_after, "{}", message);
}

struct HttpClient::Parts {
  Endpoint endpoint;
  ClientOptions options;
  std::string certificate;
  std::string key;
  std::optional<SocketMeter> meter;
  /// Holds the connection between calls.
  Owned<CURLM, curl_multi_cleanup> connections{curl_multi_init()};

  static int on_open(SocketMeter* meter, curl_socket_t socket, curlsocktype /*purpose*/) {
    meter->add(socket);
    return CURL_SOCKOPT_OK;
  }

  static int on_close(SocketMeter* meter, curl_socket_t socket) {
    meter->remove(socket);
    return ::close(socket);
  }

  void configure_connection(CURL* handle) {
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
    set(handle, CURLOPT_SSLVERSION, CURL_SSLVERSION_TLSv1_3);
    set(handle, CURLOPT_CONNECTTIMEOUT_MS, long{kConnectLimit.count()});
    if (options.direct || parse_server_url(endpoint.url).is_loopback()) {
      set(handle, CURLOPT_PROXY, "");
    }
    set(handle, CURLOPT_PROXYAUTH, CURLAUTH_ANY);
    if (options.proxy) {
      set(handle, CURLOPT_PROXY, options.proxy->c_str());
      set(handle, CURLOPT_NOPROXY, "");
    }
    if (meter) {
      set(handle, CURLOPT_SOCKOPTFUNCTION, &on_open);
      set(handle, CURLOPT_SOCKOPTDATA, &*meter);
      set(handle, CURLOPT_CLOSESOCKETFUNCTION, &on_close);
      set(handle, CURLOPT_CLOSESOCKETDATA, &*meter);
    }
    set_blob(handle, CURLOPT_SSLCERT_BLOB, certificate);
    set_blob(handle, CURLOPT_SSLKEY_BLOB, key);
    // A server is known by its key, not by an authority, a name or a date.
    set(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    set(handle, CURLOPT_SSL_VERIFYPEER, 0L);
    set(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    if (endpoint.keys.empty()) return;
    const auto pins = fmt::format("{}", fmt::join(endpoint.keys | std::views::transform(pin), ";"));
    set(handle, CURLOPT_PINNEDPUBLICKEY, pins.c_str());
  }

  void configure_call(Transfer& transfer) const {
    CURL* const handle = transfer.handle;
    const Call& call = transfer.call;
    set(handle, CURLOPT_URL, (endpoint.url + call.target).c_str());
    set(handle, CURLOPT_CUSTOMREQUEST, call.method.c_str());
    set(handle, CURLOPT_WRITEFUNCTION, &Transfer::on_write);
    set(handle, CURLOPT_WRITEDATA, &transfer);
    set(handle, CURLOPT_RESUME_FROM_LARGE, curl_off_t{call.resume_from});
    if (call.source) {
      set(handle, CURLOPT_UPLOAD, 1L);
      set(handle, CURLOPT_READFUNCTION, &Transfer::on_read);
      set(handle, CURLOPT_READDATA, &transfer);
      set(handle, CURLOPT_INFILESIZE_LARGE, curl_off_t{call.source_size});
    } else if (call.method != "GET") {
      set(handle, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t{std::ssize(call.body)});
      set(handle, CURLOPT_POSTFIELDS, call.body.data());
    }
  }

  CURLcode perform(Transfer& transfer, const std::stop_token& stop) {
    CURLM* const multi = connections.get();
    curl_multi_add_handle(multi, transfer.handle);
    const std::stop_callback wake(stop, [multi] { curl_multi_wakeup(multi); });
    for (;;) {
      int count = 0;
      if (options.line != nullptr) options.line->require_open();
      curl_multi_perform(multi, &count);
      if (meter) meter->report();
      if (const CURLMsg* done = curl_multi_info_read(multi, &count)) return done->data.result;
      if (stop.stop_requested()) throw Error("stopped");
      if (transfer.quiet_for() > options.stall_limit) {
        throw Error("nothing has come from {} for {}", endpoint.url, describe(options.stall_limit));
      }
      curl_multi_poll(multi, nullptr, 0, 1000, nullptr);
    }
  }
};

HttpClient::HttpClient(Endpoint endpoint, const PrivateKey& identity, ClientOptions options) {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  parts_ = std::make_unique<Parts>(std::move(endpoint), std::move(options),
                                   identity.certificate_pem(), identity.pem());
  if (parts_->options.line != nullptr) parts_->meter.emplace(*parts_->options.line);
}

HttpClient::~HttpClient() = default;

const Endpoint& HttpClient::endpoint() const {
  return parts_->endpoint;
}

Reply HttpClient::send(const Call& call, const std::stop_token& stop) {
  const Owned<curl_slist, curl_slist_free_all> headers(curl_slist_append(nullptr, "Expect:"));
  curl_slist_append(headers.get(), call.source ? "Content-Type: application/octet-stream"
                                               : "Content-Type: application/json");
  for (const auto& [name, value] : call.headers) {
    curl_slist_append(headers.get(), fmt::format("{}: {}", name, value).c_str());
  }
  std::array<char, CURL_ERROR_SIZE> message{};
  const Owned<CURL, curl_easy_cleanup> handle(curl_easy_init());
  Transfer transfer{
      .handle = handle.get(), .call = call, .line = parts_->options.line, .stop = stop};
  parts_->configure_connection(handle.get());
  parts_->configure_call(transfer);
  set(handle.get(), CURLOPT_HTTPHEADER, headers.get());
  set(handle.get(), CURLOPT_ERRORBUFFER, message.data());

  const CURLcode code = parts_->perform(transfer, stop);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  const std::string& url = parts_->endpoint.url;
  if (code == CURLE_SSL_PINNEDPUBKEYNOTMATCH) {
    throw WrongServerKey("the server at {} has the wrong key: it is not the one in the directory",
                         url);
  }
  const char* const cause = message[0] != '\0' ? message.data() : curl_easy_strerror(code);
  if (code == CURLE_COULDNT_CONNECT) {
    const bool by_proxy = !parts_->options.proxy.value_or("").empty();
    throw CannotConnect("cannot connect to {}{}", url,
                        by_proxy ? fmt::format(" through the proxy: {}", cause) : "");
  }
  if (code != CURLE_OK) throw Error("the call to {} failed: {}", url, cause);
  return transfer.finish();
}

Call upload_call(std::string target, os::ReadableFile file) {
  const std::int64_t size = file.size();
  return {.method = "PUT",
          .target = std::move(target),
          .source =
              [file = std::move(file),
               sent = std::make_shared<std::int64_t>()](std::span<char> buffer) {
                const auto piece = file.read(*sent, buffer);
                *sent += std::ssize(piece);
                return piece.size();
              },
          .source_size = size};
}

}  // namespace foldpost::net
