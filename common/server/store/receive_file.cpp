#include "common/server/store/receive_file.hpp"

namespace foldpost {

Task<> receive_file(Request& request, Hash hash, BlobStore& blobs, os::Disk& disk,
                    net::Workers& disk_workers, fs::path scratch_folder) {
  const os::ScratchFolder scratch(scratch_folder);
  const fs::path path = scratch.path() / "upload";
  const auto file = disk.open(path, os::Readers::anyone);
  co_await request.stream_body(disk_workers, [&](std::string_view bytes) { file->append(bytes); });
  co_await disk_workers.run([&] {
    if (sha256_of_file(os::ReadableFile(path)) != hash) {
      throw BadInput("the file does not match its hash");
    }
    blobs.commit(path, hash);
  });
}

}  // namespace foldpost
