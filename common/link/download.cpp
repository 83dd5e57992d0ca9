#include "common/link/download.hpp"

#include "common/protocol/messages.hpp"

namespace foldpost {
namespace {

void download_once(const FileRef& file, const fs::path& path, os::Disk& disk,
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

/// False if the server has no good copy.
bool has_it_whole(const FileRef& file, const std::function<void(const net::Call&)>& send) try {
  send(check_call(file.sha256));
  return true;
} catch (const HttpError& reply) {
  if (reply.status != Status::not_found) throw;
  return false;
}

}  // namespace

void download(const FileRef& file, const fs::path& path, os::Disk& disk,
              const std::function<void(const net::Call&)>& send) {
  try {
    download_once(file, path, disk, send);
  } catch (const Error& failure) {
    if (!is_bad_download(failure) || !has_it_whole(file, send)) throw;
    disk.remove(path.string() + ".part");
    download_once(file, path, disk, send);
  }
}

net::Call check_call(const Hash& hash) {
  return {.method = "POST", .target = fmt::format(route::kBlobCheck, hash), .body = "{}"};
}

bool is_bad_download(const std::exception& failure) {
  const auto* reply = dynamic_cast<const HttpError*>(&failure);
  return dynamic_cast<const BadInput*>(&failure) != nullptr ||
         (reply != nullptr &&
          (reply->status == Status::not_found || reply->status == Status::bad_range));
}

}  // namespace foldpost
