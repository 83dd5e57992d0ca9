#include "common/net/addresses.hpp"

#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>

namespace foldpost::net {
namespace ip = boost::asio::ip;

std::string shared_address(const ip::address& address) {
  constexpr int kSubscriberBits = 64;
  if (address.is_v4()) return address.to_string();
  if (address.to_v6().is_v4_mapped())
    return ip::make_address_v4(ip::v4_mapped, address.to_v6()).to_string();
  return ip::make_network_v6(address.to_v6(), kSubscriberBits).canonical().to_string();
}

bool is_private(const std::string& shared) {
  if (shared.contains(':')) {
    return shared == "::/64" ||
           ip::make_network_v6(shared).is_subnet_of(ip::make_network_v6("fc00::/7"));
  }
  const ip::network_v4 host(ip::make_address_v4(shared), 32);
  return std::ranges::any_of(
      std::array{"127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"},
      [&](const char* range) { return host.is_subnet_of(ip::make_network_v4(range)); });
}

}  // namespace foldpost::net
