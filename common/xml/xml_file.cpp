#include "common/xml/xml_file.hpp"

#include <boost/iostreams/device/file.hpp>
#include <boost/iostreams/filter/bzip2.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_streambuf.hpp>

namespace foldpost {

std::string read_unpacked(const fs::path& path, std::int64_t max_bytes) {
  namespace io = boost::iostreams;
  io::filtering_istreambuf input;
  if (path.extension() == ".gz") input.push(io::gzip_decompressor());
  if (path.extension() == ".bz2") input.push(io::bzip2_decompressor());
  if (input.empty()) return os::read_file(path, max_bytes);
  input.push(io::file_source(path, std::ios::binary));
  std::string text;
  std::string piece(kMiB, '\0');
  try {
    while (const auto count = input.sgetn(piece.data(), std::ssize(piece))) {
      text.append(piece, 0, count);
      if (std::ssize(text) > max_bytes) {
        throw BadInput("{} unpacks to over the limit of {} bytes", path, with_commas(max_bytes));
      }
    }
  } catch (const std::ios::failure&) {
    throw BadInput("{} is not a whole {} file: compress or copy it again", path, path.extension());
  }
  return text;
}

pugi::xml_document read_xml(const fs::path& path, std::int64_t max_bytes) {
  const std::string text = read_unpacked(path, max_bytes);
  pugi::xml_document document;
  const auto parsed = document.load_buffer(text.data(), text.size());
  if (!parsed) {
    const auto line = std::ranges::count(std::string_view(text).substr(0, parsed.offset), '\n') + 1;
    throw BadInput("{} is not whole, well-formed XML (line {}: {}): write or copy it again", path,
                   line, parsed.description());
  }
  return document;
}

}  // namespace foldpost
