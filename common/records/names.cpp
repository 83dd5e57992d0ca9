#include "common/records/names.hpp"

#include <algorithm>
#include <boost/url/ipv4_address.hpp>
#include <boost/url/parse.hpp>
#include <cctype>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace foldpost {

void check_label(std::string_view what, std::string_view label, std::size_t max_bytes) {
  if (label.empty() || label.size() > max_bytes) {
    throw BadInput("{} has {} bytes, but must have 1 to {}", what, label.size(), max_bytes);
  }
  if (printable(label, max_bytes) != label) {
    throw BadInput(
        "{} holds a tab, a line break, another control character or bytes that are not "
        "UTF-8, shown here as '?': {}",
        what, printable(label, max_bytes));
  }
  if (trimmed(label) != label) throw BadInput("{} must not begin or end with a space", what);
}

void check_identifier(std::string_view what, std::string_view name) {
  const auto alphanumeric = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto allowed = [&](char letter) {
    return alphanumeric(letter) || std::string_view("._-").contains(letter);
  };
  if (name.empty() || name.size() > kMaxIdentifierBytes || !alphanumeric(name[0]) ||
      !std::ranges::all_of(name, allowed)) {
    throw BadInput(
        "{} is '{}', but must be 1 to {} of the letters a-z and A-Z, digits, '.', '_' "
        "and '-', and begin with a letter or a digit",
        what, printable(name, 80), kMaxIdentifierBytes);
  }
}

bool HostAndPort::is_loopback() const {
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && boost::urls::parse_ipv4_address(host).has_value());
}

std::string HostAndPort::text() const {
  return fmt::format("{}:{}", host, port);
}

HostAndPort parse_address(std::string_view text) {
  const auto parsed = boost::urls::parse_authority(text);
  if (!parsed || parsed->has_userinfo() || parsed->encoded_host().empty() ||
      parsed->port_number() == 0) {
    throw BadInput("'{}' is not an address and a port from 1 to 65535, such as 127.0.0.1:8080",
                   printable(text));
  }
  return {.host = std::string(parsed->encoded_host()), .port = parsed->port_number()};
}

HostAndPort parse_server_url(std::string_view url) {
  constexpr std::uint16_t kHttpsPort = 443;
  const auto parsed = boost::urls::parse_absolute_uri(url);
  if (!parsed || parsed->scheme_id() != boost::urls::scheme::https || parsed->has_userinfo() ||
      parsed->encoded_host().empty() || parsed->encoded_host().contains(',') ||
      !parsed->segments().empty() || parsed->has_query() ||
      (parsed->has_port() && parsed->port_number() == 0)) {
    throw BadInput(
        "'{}' is not a server's URL: write it like https://work.example.org:8443, "
        "with no path",
        printable(url));
  }
  if (parsed->encoded_host() == "0.0.0.0" || parsed->encoded_host() == "[::]") {
    throw BadInput("nobody can connect to {}: put the machine's name or address in the URL", url);
  }
  return {.host = std::string(parsed->encoded_host()),
          .port = parsed->has_port() ? parsed->port_number() : kHttpsPort};
}

}  // namespace foldpost
