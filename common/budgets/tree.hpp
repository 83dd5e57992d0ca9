#pragma once

#include <map>
#include <span>

#include "common/protocol/budget_messages.hpp"

namespace foldpost {

struct Claim {
  double shares = 1;
  double floor = 0;
  /// It may be infinite.
  double demand = 0;
};

/// Meets the floors first, in proportion if they do not all fit. The rest goes by shares, and what
/// one claim does not want goes to the others.
std::vector<double> water_fill(std::span<const Claim> claims, double capacity);

/// Groups, each known by its place in `groups()`. A group's own projects stand beside its subgroups
/// with one share.
class BudgetTree {
 public:
  BudgetTree() = default;
  /// Throws BadInput unless they make a tree.
  explicit BudgetTree(std::vector<Group> groups);

  /// Each is followed by its subgroups.
  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  [[nodiscard]] std::size_t size() const { return groups_.size(); }
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;
  [[nodiscard]] std::optional<std::size_t> parent(std::size_t group) const {
    return parents_[group];
  }
  [[nodiscard]] bool is_leaf(std::size_t group) const { return children_[group].empty(); }

  /// What each group's own projects are owed of `capacity`, given their `demand`. Floors and caps
  /// in percent are of `fleet`.
  [[nodiscard]] std::vector<double> share_out(std::span<const double> demand, double capacity,
                                              double fleet) const;

  /// Adds each group's subgroups to it.
  template <class T>
  [[nodiscard]] std::vector<T> totals(std::vector<T> own) const {
    for (std::size_t group = size(); group-- > 0;) {
      if (const auto above = parent(group)) own[*above] += own[group];
    }
    return own;
  }

 private:
  std::vector<Group> groups_;
  std::map<std::string, std::size_t> places_;
  std::vector<std::optional<std::size_t>> parents_;
  std::vector<std::vector<std::size_t>> children_;
  std::vector<std::size_t> top_;
};

}  // namespace foldpost
