#include "common/server/web/reader.hpp"

#include <boost/url/authority_view.hpp>

#include "common/net/addresses.hpp"

namespace foldpost::web {
namespace {

/// A proxy adds its word after any that the reader has made up.
std::optional<std::string> said_by_proxy(const Request& request, std::string_view header) {
  if (!net::is_private(request.address)) return std::nullopt;
  const auto values = split(request.header(header), ",");
  return values.empty() ? std::nullopt : std::optional(values.back());
}

}  // namespace

std::optional<std::string> reader_address(const Request& request) {
  if (!net::is_private(request.address)) return request.address;
  return said_by_proxy(request, "X-Forwarded-For").transform([&](const std::string& text) {
    boost::system::error_code error;
    const auto address = boost::asio::ip::make_address(text, error);
    return error ? request.address : net::shared_address(address);
  });
}

std::string url_seen_by_reader(const Request& request) {
  const std::string host =
      said_by_proxy(request, "X-Forwarded-Host").value_or(std::string(request.header("Host")));
  const auto authority = boost::urls::parse_authority(host);
  if (!authority) throw BadInput("the header Host is not a host's name");
  return fmt::format("{}://{}",
                     said_by_proxy(request, "X-Forwarded-Proto") == "https" ? "https" : "http",
                     std::string_view(authority->encoded_host_and_port()));
}

}  // namespace foldpost::web
