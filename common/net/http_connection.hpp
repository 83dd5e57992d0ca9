#pragma once

// One connection's requests and replies. Beast is slow to compile: only http_server.cpp has this.

#include <boost/asio/post.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/url/parse.hpp>

#include "common/net/http_server.hpp"
#include "common/net/wire.hpp"
#include "common/os/clock.hpp"

namespace foldpost::net {
namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;

struct ConnectionRules {
  const Router& router;
  Duration stall_limit;
  Workers& file_readers;
};

class HttpConnection {
 public:
  HttpConnection(Wire& wire, const ConnectionRules& rules, ConnectionTable::Seat& seat,
                 std::optional<PublicKey> peer_key, std::uint16_t peer_port)
      : wire_(wire), rules_(rules), seat_(seat), peer_key_(peer_key), peer_port_(peer_port) {}

  Task<> serve() {
    for (bool reusable = true; reusable;) {
      Incoming request(*this);
      Response response;
      try {
        co_await request.read_header();
        seat_.become_busy();
        response = co_await rules_.router.answer(request);
      } catch (const HttpError& error) {
        response = error_response(error);
      }
      reusable = request.body_left == 0 && request.parser.keep_alive();
      co_await send(request, std::move(response), reusable);
      buffer_.shrink_to_fit();
      seat_.become_idle(os::real_clock().steady());
      // A caller whose next request is always there must not keep the thread.
      co_await asio::post(co_await asio::this_coro::executor);
    }
    co_await wire_.linger();
  }

 private:
  static constexpr std::int64_t kPieceBytes = 64 * kKiB;
  static constexpr std::int64_t kFilePieceBytes = 256 * kKiB;

  struct Incoming final : Request {
    explicit Incoming(HttpConnection& from) : connection(from) {
      parser.header_limit(kMaxHeaderBytes);
      parser.body_limit(std::numeric_limits<std::int64_t>::max());
      peer_key = from.peer_key_;
      peer_port = from.peer_port_;
      address = from.seat_.address();
      stall_limit = from.rules_.stall_limit;
    }

    /// Whether it is all there.
    bool parse_header() {
      if (connection.buffer_.size() == 0) return false;
      boost::system::error_code error;
      connection.buffer_.consume(parser.put(connection.buffer_.data(), error));
      if (error == http::error::header_limit) {
        throw HttpError(Status::header_too_large, "the header is over the limit of {} bytes",
                        kMaxHeaderBytes);
      }
      if (error && error != http::error::need_more) throw ConnectionLost("{}", error.message());
      return parser.is_header_done();
    }

    Task<> read_header() {
      connection.restart_stall_timer();
      while (!parse_header()) {
        const auto room = connection.buffer_.prepare(2 * kKiB);
        connection.buffer_.commit(
            co_await connection.wire_.read_some({static_cast<char*>(room.data()), room.size()}));
      }
      if (parser.chunked()) throw HttpError(Status::length_required, "send a Content-Length");
      const auto target = boost::urls::parse_origin_form(parser.get().target());
      if (!target) throw HttpError(Status::bad_request, "the request's target is not a valid path");
      method = parser.get().method_string();
      encoded_path = target->encoded_path();
      for (auto segment : target->segments()) path.push_back(std::move(segment));
      for (auto parameter : target->params()) query[parameter.key] = std::move(parameter.value);
      body_size = static_cast<std::int64_t>(parser.content_length().value_or(0));
      body_left = body_size;
    }

    Task<std::string_view> read_some(std::span<char> buffer) override {
      // Past the parser, which would only copy the bytes once more.
      buffer = buffer.first(std::min(std::ssize(buffer), body_left));
      std::size_t size = asio::buffer_copy(asio::buffer(buffer), connection.buffer_.data());
      connection.buffer_.consume(size);
      if (size == 0 && !buffer.empty()) {
        connection.restart_stall_timer();
        size = co_await connection.wire_.read_some(buffer);
      }
      body_left -= static_cast<std::int64_t>(size);
      co_return std::string_view(buffer.data(), size);
    }

    [[nodiscard]] std::string_view header(std::string_view name) const override {
      return parser.get()[name];
    }

    void note_waiting(bool waiting) override {
      waiting ? connection.seat_.become_idle(os::real_clock().steady())
              : connection.seat_.become_busy();
    }

    HttpConnection& connection;
    http::request_parser<http::buffer_body> parser;
    /// Negative until the header has been understood.
    std::int64_t body_left = -1;
  };

  void restart_stall_timer() { wire_.allow(rules_.stall_limit); }

  Task<> write(std::string_view bytes, std::function<void(std::int64_t)> on_sent = {}) {
    while (!bytes.empty()) {
      restart_stall_timer();
      const std::size_t sent = co_await wire_.write_some(bytes);
      bytes.remove_prefix(sent);
      if (on_sent) on_sent(static_cast<std::int64_t>(sent));
    }
  }

  Task<> send(const Incoming& request, Response response, bool keep_alive) {
    const std::int64_t start =
        response.file ? range_start(request.parser.get()[http::field::range]) : 0;
    if (start > 0 && start >= response.file->size()) {
      response = error_response({Status::bad_range, "the range starts past the end of the file"});
    } else if (start > 0) {
      response.status = Status::partial_content;
      response.headers["Content-Range"] =
          fmt::format("bytes {}-{}/{}", start, response.file->size() - 1, response.file->size());
    }
    http::response<http::empty_body> header;
    header.result(std::to_underlying(response.status));
    header.set(http::field::content_type, response.content_type);
    for (const auto& [name, value] : response.headers) header.set(name, value);
    header.content_length(response.file ? response.file->size() - start
                                        : std::ssize(response.text()));
    header.keep_alive(keep_alive);
    std::ostringstream text;
    text << header.base();
    if (request.method == "HEAD") co_return co_await write(text.view());

    if (response.file) co_return co_await write_file(text.str(), response, start);
    // One packet for a short reply, and no copy of a long one.
    const std::string_view opening = response.text().substr(0, kPieceBytes);
    co_await write(text.str().append(opening));
    co_await write(response.text().substr(opening.size()));
  }

  /// The header goes with the first piece.
  Task<> write_file(std::string header, const Response& response, std::int64_t offset) {
    const os::ReadableFile& file = *response.file;
    std::string buffer = std::move(header);
    auto kept = std::ssize(buffer);
    do {
      const std::int64_t size = std::min(file.size() - offset, kFilePieceBytes);
      buffer.resize(kept + size);
      const auto piece = co_await rules_.file_readers.run(
          [&] { return file.read(offset, std::span(buffer).subspan(kept)); });
      co_await write({buffer.data(), std::exchange(kept, 0) + piece.size()}, response.on_sent);
      offset += size;
    } while (offset < file.size());
  }

  Wire& wire_;
  const ConnectionRules& rules_;
  ConnectionTable::Seat& seat_;
  std::optional<PublicKey> peer_key_;
  std::uint16_t peer_port_;
  beast::flat_buffer buffer_;
};

}  // namespace foldpost::net
