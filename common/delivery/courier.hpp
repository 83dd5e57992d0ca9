#pragma once

#include <functional>

#include "common/delivery/handover.hpp"
#include "common/link/server_link.hpp"

namespace foldpost {

using OpenFile = std::function<os::ReadableFile(const FileRef&)>;

/// Offers `parcel`, and uploads what the server asks for. Blocks. Every failure, here or there,
/// comes back as RetryAfter.
/// `on_progress` is told where each upload starts, and then how far it has got.
Delivery deliver(const Parcel& parcel, const OpenFile& open, ServerLink& link,
                 const std::function<void(std::int64_t offset)>& on_progress = {});

}  // namespace foldpost
