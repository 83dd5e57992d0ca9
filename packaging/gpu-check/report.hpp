#pragma once

#include <functional>
#include <stop_token>

#include "common/os/file.hpp"

namespace foldpost {

/// What the GPU check has found so far. The file is whole after each part.
class CheckReport {
 public:
  /// Fills in its findings, which stand even if it then throws.
  using Part = std::function<void(boost::json::object&)>;

  /// No part begins after `out_of_time`.
  CheckReport(const fs::path& file, std::stop_token out_of_time);

  /// Prints its findings, and says whether it passed.
  bool attempt(const std::string& name, const Part& part);
  /// Throws Error unless all parts have passed.
  void conclude();

 private:
  void save(bool is_complete);

  fs::path file_;
  std::stop_token out_of_time_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  boost::json::object parts_;
  std::vector<std::string> failed_;
};

}  // namespace foldpost
