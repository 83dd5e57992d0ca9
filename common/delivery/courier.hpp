#pragma once

#include <functional>

#include "common/delivery/handover.hpp"
#include "common/link/server_link.hpp"

namespace foldpost {

using OpenFile = std::function<os::ReadableFile(const FileRef&)>;

/// Offers `parcel`, and uploads what the server asks for. Blocks. Every failure, here or there,
/// comes back as RetryAfter.
Delivery deliver(const Parcel& parcel, const OpenFile& open, ServerLink& link);

}  // namespace foldpost
