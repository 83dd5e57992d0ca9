#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/base/time.hpp"

namespace foldpost::net {

struct ConnectionLimits {
  std::int64_t total = 0;
  std::int64_t per_address = 0;
};

/// Bounds a listener's connections. When it is full, the connection that has been waiting longest
/// for a request gives way, so silent callers cannot shut others out. Any thread may call it.
class ConnectionTable {
 public:
  /// So that in a rush, handshakes do not push each other out and all fail.
  static constexpr Duration kLeastIdle = 2s;

  /// One connection's place. It starts idle, and must not outlive the table.
  class Seat {
   public:
    Seat(ConnectionTable& table, std::string address, std::function<void()> close)
        : table_(table), address_(std::move(address)), close_(std::move(close)) {}
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();

    void become_idle(Instant now);
    void become_busy();
    [[nodiscard]] const std::string& address() const { return address_; }

   private:
    friend class ConnectionTable;
    void leave_idle_list();
    void vacate();

    ConnectionTable& table_;
    std::string address_;
    std::function<void()> close_;
    bool counted_ = true;
    Instant idle_since_;
    std::optional<std::list<Seat*>::iterator> idle_place_;
  };

  explicit ConnectionTable(ConnectionLimits limits) : limits_(limits) {}

  /// Null if there is no room. `close` may be called from any thread, and must not block.
  std::unique_ptr<Seat> seat(const std::string& address, Instant now, std::function<void()> close);

 private:
  ConnectionLimits limits_;
  std::mutex mutex_;
  std::int64_t total_ = 0;
  std::map<std::string, std::int64_t> by_address_;
  /// Longest idle first.
  std::list<Seat*> idle_;
};

}  // namespace foldpost::net
