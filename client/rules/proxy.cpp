#include "client/rules/proxy.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <optional>

#include "common/base/error.hpp"

namespace foldpost {
namespace {

constexpr auto kStars = "***";

struct ProxyText {
  /// The scheme, if any.
  std::string before;
  std::optional<std::string> user;
  std::optional<std::string> password;
  std::string after;

  [[nodiscard]] std::string joined() const {
    return fmt::format("{}{}:{}@{}", before, user.value_or(""), password.value_or(""), after);
  }
};

ProxyText split_proxy(std::string text) {
  ProxyText parts;
  if (const auto colon = text.find(':');
      colon != std::string::npos && text.substr(colon).starts_with("://"))
    parts.before = text.substr(0, colon + 3);
  text.erase(0, parts.before.size());
  const auto at = text.rfind('@');
  parts.after = text.substr(at + 1);
  if (at == std::string::npos) return parts;
  const auto colon = std::min(text.find(':'), at);
  parts.user = text.substr(0, colon);
  if (colon < at) parts.password = text.substr(colon + 1, at - colon - 1);
  return parts;
}

std::string escaped_login(const std::string& text) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  return boost::urls::encode(escaped ? escaped->decode() : text, boost::urls::unreserved_chars);
}

}  // namespace

std::string parse_proxy(const std::string& text) {
  const auto [before, user, password, after] = split_proxy(text);
  std::string plain = (before.empty() ? "http://" : before) + after;
  const auto url = boost::urls::parse_uri(plain);
  if (!url || url->scheme_id() != boost::urls::scheme::http || url->host().empty() ||
      url->port_number() == 0 || !url->segments().empty())
    throw BadInput("write a proxy like http://host:3128 or http://user:password@host:3128");
  if (!user) return plain;
  return fmt::format("http://{}:{}@{}", escaped_login(*user), escaped_login(password.value_or("")),
                     after);
}

std::string with_password_hidden(const std::string& text) {
  ProxyText proxy = split_proxy(text);
  if (!proxy.password) return text;
  proxy.password = kStars;
  return proxy.joined();
}

std::string with_password_of(const std::string& earlier, const std::string& text) {
  ProxyText proxy = split_proxy(text);
  if (proxy.password != kStars) return text;
  proxy.password = split_proxy(earlier).password.value_or(kStars);
  return proxy.joined();
}

}  // namespace foldpost
