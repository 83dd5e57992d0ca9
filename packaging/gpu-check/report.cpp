#include "packaging/gpu-check/report.hpp"

#include <fmt/ranges.h>

#include "common/os/disk.hpp"

namespace foldpost {
namespace {

/// For people: no quotes, and few digits.
std::string in_brief(const Json& value) {
  if (value.is_double()) return fmt::format("{:.4g}", value.get_double());
  if (value.is_string()) return std::string(value.get_string());
  std::vector<std::string> items;
  if (value.is_array()) {
    for (const Json& each : value.get_array()) items.push_back(in_brief(each));
    return fmt::format("[{}]", fmt::join(items, ", "));
  }
  if (!value.is_object()) return boost::json::serialize(value);
  for (const auto& [key, each] : value.get_object()) {
    items.push_back(fmt::format("{} {}", std::string_view(key), in_brief(each)));
  }
  return fmt::format("({})", fmt::join(items, ", "));
}

}  // namespace

CheckReport::CheckReport(const fs::path& file, std::stop_token out_of_time)
    : file_(fs::absolute(file)), out_of_time_(std::move(out_of_time)) {
  save(false);
}

bool CheckReport::attempt(const std::string& name, const Part& part) {
  boost::json::object findings;
  try {
    if (!out_of_time_.stop_requested()) part(findings);
  } catch (const std::exception& failure) {
    findings["error"] = printable(failure.what(), 2000);
  }
  if (out_of_time_.stop_requested()) findings["error"] = "the check ran out of time";
  const bool passed = !findings.contains("error");
  if (!passed) failed_.push_back(name);
  fmt::println("{}", name);
  for (const auto& [key, value] : findings) {
    fmt::println("  {}: {}", std::string_view(key), in_brief(value));
  }
  std::ignore = std::fflush(stdout);
  parts_[name] = std::move(findings);
  save(false);
  return passed;
}

void CheckReport::conclude() {
  save(true);
  if (!failed_.empty()) throw Error("these failed: {}. See {}", fmt::join(failed_, ", "), file_);
  fmt::println("Passed. The report is {}", file_);
}

void CheckReport::save(bool is_complete) {
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began_;
  boost::json::object whole = parts_;
  whole["passed"] = is_complete && failed_.empty();
  whole["failed"] = to_json(failed_);
  whole["seconds"] = std::lround(took.count());
  os::real_disk().replace(file_, boost::json::serialize(whole) + '\n');
}

}  // namespace foldpost
