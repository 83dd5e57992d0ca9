#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace foldpost {

/// One zstd frame, with its size and a checksum.
std::string compress(std::string_view bytes, int level = 3);
/// Throws BadInput if the frame is damaged or, before allocating, if it declares over `max_bytes`.
std::string decompress(std::string_view frame, std::size_t max_bytes);
/// The same for a frame too large to hold: `next` gives its pieces, and an empty one at the end.
void decompress(const std::function<std::string()>& next, std::size_t max_bytes,
                const std::function<void(std::string_view)>& take);

}  // namespace foldpost
