#include "common/link/download.hpp"

namespace foldpost {

void download(const FileRef& file, const fs::path& path, os::Disk& disk,
              const std::function<void(const net::Call&)>& send) {
  const fs::path partial = path.string() + ".part";
  const auto output = disk.open(partial, os::Readers::anyone);
  const std::int64_t have = os::size_or_zero(partial);
  if (have < file.size) {
    send({.target = fmt::format(route::kBlob, file.sha256),
          .sink = [&](std::string_view bytes) { output->append(bytes); },
          .resume_from = have,
          .max_reply_bytes = file.size - have});
  }
  if (sha256_of_file(os::ReadableFile(partial)) != file.sha256) {
    disk.remove(partial);
    throw BadInput("the {} file arrived damaged: its hash is not {}", file.name, file.sha256);
  }
  disk.commit(partial, path);
}

bool is_bad_download(const std::exception& failure) {
  const auto* reply = dynamic_cast<const HttpError*>(&failure);
  return dynamic_cast<const BadInput*>(&failure) != nullptr ||
         (reply != nullptr &&
          (reply->status == Status::not_found || reply->status == Status::bad_range));
}

}  // namespace foldpost
