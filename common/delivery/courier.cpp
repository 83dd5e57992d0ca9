#include "common/delivery/courier.hpp"

namespace foldpost {
namespace {

/// A result's files, read as one stream.
class ResultStream {
 public:
  ResultStream(const std::vector<FileRef>& files, const OpenFile& open, std::int64_t offset)
      : rest_(files), open_(open), offset_(offset) {}

  std::size_t read(std::span<char> buffer) {
    while (!rest_.empty() && offset_ >= rest_.front().size) {
      offset_ -= rest_.front().size;
      rest_ = rest_.subspan(1);
      file_.reset();
    }
    if (rest_.empty()) return 0;
    if (!file_) file_ = open_(rest_.front());
    const auto wanted = std::min(std::ssize(buffer), rest_.front().size - offset_);
    const auto bytes = file_->read(offset_, buffer.first(wanted));
    offset_ += std::ssize(bytes);
    return bytes.size();
  }

 private:
  std::span<const FileRef> rest_;
  const OpenFile& open_;
  std::int64_t offset_;
  std::optional<os::ReadableFile> file_;
};

/// So that a file which we have lost is not held against the server.
std::optional<std::string> find_damage(const Parcel& parcel, const OpenFile& open) {
  try {
    for (const FileRef& file : parcel.manifest->files) {
      if (open(file).size() < file.size) {
        return fmt::format("our copy of the {} file is cut short", file.name);
      }
    }
    return std::nullopt;
  } catch (const Error& failure) {
    return failure.what();
  }
}

std::string upload(const Parcel& parcel, const OpenFile& open, const SendFrom& asked,
                   ServerLink& link, const std::function<void(std::int64_t)>& on_progress) {
  const std::int64_t offset = asked.offset;
  const std::int64_t end = asked.until.value_or(total_size(parcel.manifest->files));
  ResultStream stream(parcel.manifest->files, open, offset);
  std::int64_t reached = offset;
  const auto source = [&](std::span<char> buffer) {
    if (on_progress) on_progress(reached);
    const std::size_t size = stream.read(buffer.first(std::min(std::ssize(buffer), end - reached)));
    reached += static_cast<std::int64_t>(size);
    return size;
  };
  return link.send({.method = "PUT",
                    .target = fmt::format(route::kResult, parcel.manifest.hash()) +
                              fmt::format("?offset={}", offset),
                    .source = source,
                    .source_size = end - offset});
}

}  // namespace

Delivery deliver(const Parcel& parcel, const OpenFile& open, ServerLink& link,
                 const std::function<void(std::int64_t offset)>& on_progress) {
  try {
    Handover handover(parcel);
    std::string reply =
        link.send({.method = "POST", .target = route::kOffers, .body = encode(parcel.offer())});
    for (;;) {
      auto step = handover.next(decode_reply(reply), *link.directory());
      if (auto* ended = std::get_if<Delivery>(&step)) return std::move(*ended);
      if (auto damage = find_damage(parcel, open)) {
        return RetryAfter{.reason = *std::move(damage), .only_this_result = true};
      }
      reply = upload(parcel, open, std::get<SendFrom>(step), link, on_progress);
    }
  } catch (const std::exception& failure) {
    return RetryAfter{.reason = failure.what(), .after = requested_wait(failure)};
  }
}

}  // namespace foldpost
