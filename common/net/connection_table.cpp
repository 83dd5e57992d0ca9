#include "common/net/connection_table.hpp"

#include <utility>

namespace foldpost::net {

std::unique_ptr<ConnectionTable::Seat> ConnectionTable::seat(const std::string& address,
                                                             Instant now,
                                                             std::function<void()> close) {
  const std::scoped_lock lock(mutex_);
  if (const auto held = by_address_.find(address);
      held != by_address_.end() && held->second >= limits_.per_address) {
    return nullptr;
  }
  if (total_ >= limits_.total) {
    if (idle_.empty() || now - idle_.front()->idle_since_ < kLeastIdle) return nullptr;
    idle_.front()->close_();
    idle_.front()->vacate();
  }
  ++total_;
  ++by_address_[address];
  auto seat = std::make_unique<Seat>(*this, address, std::move(close));
  seat->idle_since_ = now;
  seat->idle_place_ = idle_.insert(idle_.end(), seat.get());
  return seat;
}

ConnectionTable::Seat::~Seat() {
  const std::scoped_lock lock(table_.mutex_);
  vacate();
}

void ConnectionTable::Seat::become_idle(Instant now) {
  const std::scoped_lock lock(table_.mutex_);
  if (!counted_ || idle_place_) return;
  idle_since_ = now;
  idle_place_ = table_.idle_.insert(table_.idle_.end(), this);
}

void ConnectionTable::Seat::become_busy() {
  const std::scoped_lock lock(table_.mutex_);
  leave_idle_list();
}

void ConnectionTable::Seat::leave_idle_list() {
  if (idle_place_) table_.idle_.erase(*idle_place_);
  idle_place_.reset();
}

void ConnectionTable::Seat::vacate() {
  leave_idle_list();
  if (!std::exchange(counted_, false)) return;
  --table_.total_;
  if (--table_.by_address_[address_] == 0) table_.by_address_.erase(address_);
}

}  // namespace foldpost::net
