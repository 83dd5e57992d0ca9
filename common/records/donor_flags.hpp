#pragma once

// Hiding or erasing a donor's name, and cancelling their credit. Each acts on a key, never on a
// name. docs/developers/formats.md specifies the records; they are permanent.

#include <optional>
#include <string>
#include <vector>
#include "common/records/envelope.hpp"

namespace foldpost {

namespace route {
inline constexpr auto kDonor = "/v1/donors/{}";
inline constexpr auto kFlags = "/v1/flags";
inline constexpr auto kDonors = "/v1/staff/donors";
}  // namespace route

/// What the stats show in place of a hidden name.
inline constexpr auto kHiddenName = "Anonymous";
inline constexpr std::size_t kMaxReasonBytes = 500;

/// Hides the name on all of a donor's receipts, or shows it again. Signed by the donor or by staff.
struct Hide {
  static constexpr std::string_view kRecord = "hide";

  PublicKey donor;
  /// Counts the donor's own records, or those of staff. A volunteer's clock cannot order them.
  std::int64_t version = 0;
  bool hidden = true;
  std::optional<std::string> reason;
};

/// Takes all of a donor's credit out of the stats, or puts it back. Signed by staff.
struct Cancel {
  static constexpr std::string_view kRecord = "cancel";

  PublicKey donor;
  std::int64_t version = 0;
  bool cancelled = true;
  std::optional<std::string> reason;
};

/// Has every server forget a donor's names and machines, for good. Signed by the donor or by staff.
/// It has no reason, which might hold the name.
struct Erase {
  static constexpr std::string_view kRecord = "erase";

  PublicKey donor;
};

struct Flag {
  std::int64_t version = 0;
  bool set = false;
  std::optional<std::string> reason;

  /// Of two records, the greater stands.
  auto operator<=>(const Flag&) const = default;
};

/// What a donor's hide, cancel and erase records come to, in any order.
struct DonorFlags {
  /// Kept apart, so that neither can undo the other's.
  Flag hidden_by_donor;
  Flag hidden_by_staff;
  Flag cancelled;
  std::optional<bool> erased;

  [[nodiscard]] bool is_erased() const { return erased.value_or(false); }
  [[nodiscard]] bool hidden() const {
    return hidden_by_donor.set || hidden_by_staff.set || is_erased();
  }
  bool operator==(const DonorFlags&) const = default;
};

/// What a donor, or staff, may know of that donor.
struct DonorReply {
  PublicKey donor;
  DonorFlags flags;
  /// Those that the donor leads.
  std::vector<std::int64_t> teams;
};

/// What one hide, cancel or erase record says.
struct FlagChange {
  PublicKey donor;
  bool needs_staff = true;
  /// Null for an erasure.
  Flag DonorFlags::* which = nullptr;
  Flag flag;

  /// Empty for a record of another type. Throws BadInput.
  static std::optional<FlagChange> of(const Envelope& record);
  void apply_to(DonorFlags& flags) const;
};

/// A line for each flag that is set.
std::vector<std::string> describe(const DonorFlags& flags);
/// A few lines, for a terminal.
std::string describe(const DonorReply& donor);

/// Throws BadInput.
PublicKey parse_donor_key(std::string_view text);

/// Holds one of the two.
struct DonorQuery {
  std::optional<std::string> name;
  std::optional<PublicKey> donor;
};

/// What one key has earned under one name, whatever the stats show of it.
struct DonorReport {
  PublicKey donor;
  std::string name;
  std::int64_t points = 0;
  std::int64_t units = 0;
  std::int64_t invalid = 0;
  Time last_at;
  DonorFlags flags;
};

struct DonorList {
  static constexpr std::int64_t kMaxDonors = 200;

  /// Most points first.
  std::vector<DonorReport> donors;
};

}  // namespace foldpost
