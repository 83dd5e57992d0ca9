#pragma once

#include <list>
#include <mutex>

#include "common/protocol/client_status.hpp"

namespace foldpost {

/// The uploads and downloads under way, for the owner to see. Any thread may call it.
class Transfers {
 public:
  /// Lists one for as long as it lives.
  class Entry {
   public:
    Entry(Transfers& all, TransferStatus transfer) : all_(all) {
      const std::scoped_lock lock(all_.mutex_);
      place_ = all_.list_.insert(all_.list_.end(), std::move(transfer));
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      const std::scoped_lock lock(all_.mutex_);
      all_.list_.erase(place_);
    }

    void reach(std::int64_t bytes_done) const {
      const std::scoped_lock lock(all_.mutex_);
      place_->bytes_done = bytes_done;
    }

   private:
    Transfers& all_;
    std::list<TransferStatus>::iterator place_;
  };

  [[nodiscard]] std::vector<TransferStatus> list() const {
    const std::scoped_lock lock(mutex_);
    return {list_.begin(), list_.end()};
  }

 private:
  mutable std::mutex mutex_;
  std::list<TransferStatus> list_;
};

}  // namespace foldpost
