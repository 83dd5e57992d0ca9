#pragma once

#include <boost/asio/ip/address.hpp>
#include <string>

namespace foldpost::net {

/// An IPv4 address, or an IPv6 /64: one household or one campus may share either.
std::string shared_address(const boost::asio::ip::address& address);

/// Whether what shared_address() gave is this machine, or in a private network.
bool is_private(const std::string& shared);

}  // namespace foldpost::net
