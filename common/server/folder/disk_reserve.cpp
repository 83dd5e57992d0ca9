#include "common/server/folder/disk_reserve.hpp"

#include <fcntl.h>

#include "common/base/quantities.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kLargestReserve = 64 * kMiB;
constexpr std::int64_t kPartsOfReserve = 4;

}  // namespace

DiskReserve::DiskReserve(const ServerFolder& folder)
    : file_(folder.reserve()),
      whole_(std::min(kLargestReserve, folder.settings.limits.keep_free_bytes)) {}

std::int64_t DiskReserve::free_bytes() const {
  return os::real_disk().free_bytes(file_.parent_path());
}

void DiskReserve::draw_down_to(std::int64_t least) const {
  const std::int64_t part = whole_ / kPartsOfReserve;
  const std::int64_t size = os::size_or_zero(file_);
  if (size <= least || free_bytes() >= part / 2) return;
  fs::resize_file(file_, std::max(size - part, least));
  spdlog::warn("the disk has run out, so {} of {} is given up", describe_bytes(part), file_);
}

void DiskReserve::tend() const {
  draw_down_to(whole_ / 2);
  if (os::size_or_zero(file_) >= whole_ || free_bytes() < 2 * whole_) return;
  std::ignore = ::posix_fallocate(os::Descriptor(file_, O_WRONLY | O_CREAT).get(), 0, whole_);
}

bool DiskReserve::is_in_use() const {
  const std::int64_t free = free_bytes();
  return free == 0 || (fs::exists(file_) && os::size_or_zero(file_) < whole_ && free < 2 * whole_);
}

}  // namespace foldpost
