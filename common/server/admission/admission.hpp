#pragma once

#include <expected>
#include <mutex>

#include "common/link/directory_file.hpp"
#include "common/net/router.hpp"
#include "common/os/clock.hpp"
#include "common/server/admission/limits.hpp"
#include "common/server/admission/pacing.hpp"

namespace foldpost {

inline constexpr auto kStoreIsDown = "the server cannot use its store";

/// Applies a server's limits to its requests, before their bodies are read. Other servers and staff
/// are exempt from all but `pace`. Any thread may call it.
class Admission {
 public:
  /// A place in use. It is given back when this is destroyed.
  class Permit {
   public:
    Permit(Admission& admission, Slots& slots, Slots::Claim claim, std::int64_t disk_bytes);
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit();

    /// Answers 503 if the transfer crawls while others wait for its place. It can resume later.
    void note_moved(std::int64_t bytes);

   private:
    Admission& admission_;
    Slots& slots_;
    Slots::Claim claim_;
    std::int64_t disk_bytes_;
    Instant taken_at_;
    Instant counted_since_;
    std::int64_t counted_bytes_ = 0;
  };

  /// A message, with its place in the server's queue.
  template <class T>
  struct Admitted {
    T message;
    std::shared_ptr<Permit> place;
  };

  struct Parts {
    AdmissionLimits limits;
    Duration stall_limit;
    PublicKey own_key;
    const DirectoryFile& directory;
    const os::Clock& clock;
    os::Disk& disk;
    fs::path folder;
    Random random = fresh_random();
  };

  explicit Admission(Parts parts);

  // These answer 429 or 503, with Retry-After, if the caller must wait.

  /// For every request.
  void limit_caller(const Request& request);
  /// For a request to the public site, in place of that.
  void limit_reader(const std::string& address);
  /// For a request that costs a commit.
  void pace(const Request& request);
  /// For a record that anyone may make, and that every server then keeps for ever.
  void count_free_record(const Request& request);
  Task<Admitted<std::string>> read_text(Request& request, std::int64_t max_bytes);
  template <class T>
  Task<Admitted<T>> read(Request& request, std::int64_t max_bytes = kMaxMessageBytes) {
    auto body = co_await read_text(request, max_bytes);
    co_return Admitted<T>{.message = decode<T>(body.message), .place = std::move(body.place)};
  }
  std::shared_ptr<Permit> begin_download(const Request& request);

  /// Sets `bytes` of the disk aside. Blocks.
  std::expected<std::shared_ptr<Permit>, RetryAfter> begin_upload(const Request& request,
                                                                  std::int64_t bytes);

  /// Whether an upload of `bytes` could begin now. The permit is null. Blocks.
  std::expected<std::shared_ptr<Permit>, RetryAfter> check_upload(const Request& request,
                                                                  std::int64_t bytes);
  void note_store(bool is_down);
  [[nodiscard]] bool is_store_down() const { return store_is_down_; }
  /// Says so if the store is down, or the disk has no more than what is to be kept free. Blocks.
  [[nodiscard]] std::optional<std::string> disk_trouble() const;
  /// The same as of a second ago, with no call to the disk. A store gets some minutes to come back,
  /// as a host can wait that long for its inputs.
  [[nodiscard]] std::optional<std::string> lasting_disk_trouble() const;
  /// What is free, less what is to be kept free. Blocks.
  [[nodiscard]] std::int64_t room_on_disk() const;
  [[nodiscard]] std::int64_t turned_away() const { return turned_away_; }

  struct Traffic {
    std::int64_t uploads;
    std::int64_t downloads;
    Instant last_ended_at;
  };
  [[nodiscard]] Traffic traffic();

 private:
  static constexpr std::int64_t kMaxCommas = 65'536;
  /// Every usual message is within this, so none can be shut out by large ones.
  static constexpr std::int64_t kSmallBodyBytes = 16 * kKiB;

  [[nodiscard]] Slots::Claim claim_of(const Request& request, std::int64_t amount = 1) const;
  std::shared_ptr<Permit> enter(Slots& slots, const Request& request, std::int64_t amount = 1);
  /// The caller holds the lock.
  std::optional<RetryAfter> find_obstacle(const Slots::Claim& claim, std::int64_t room);
  [[nodiscard]] std::optional<std::string> describe_trouble(bool store_is_down,
                                                            std::int64_t room) const;
  void turn_away_if(const std::optional<RetryAfter>& retry, Status status);

  Parts parts_;
  std::atomic<std::int64_t> turned_away_ = 0;
  std::atomic<bool> store_is_down_ = false;
  std::atomic<Instant> store_worked_at_;
  mutable std::atomic<std::int64_t> last_room_ = 1;
  std::mutex mutex_;
  Pacer pacer_;
  CallerRates hosts_;
  CallerRates addresses_;
  CallerRates readers_;
  Slots queue_;
  Slots bodies_;
  Slots uploads_;
  Slots downloads_;
  Instant transfer_ended_at_;
  /// By address, in the hour that ends then.
  std::map<std::string, std::int64_t> free_records_;
  Instant free_records_until_;
  /// What the uploads in flight have still to write.
  std::int64_t promised_bytes_ = 0;
};

}  // namespace foldpost
