#pragma once

// Scientists' files, which may end in .gz or .bz2. Every error is a BadInput that names the file.

#include <pugixml.hpp>

#include "common/os/file.hpp"

namespace foldpost {

/// `max_bytes` limits the unpacked size.
std::string read_unpacked(const fs::path& path, std::int64_t max_bytes);
pugi::xml_document read_xml(const fs::path& path, std::int64_t max_bytes);

}  // namespace foldpost
