#pragma once

#include <optional>
#include <string>

#include "common/os/file.hpp"

namespace foldpost {

struct S3Settings {
  std::string bucket;
  /// Empty, or ends in a slash.
  std::string prefix;
  /// Without it, Amazon's for the region.
  std::optional<std::string> endpoint;
  std::string region = "us-east-1";
  /// Without them, the AWS_ variables of the environment, and then ~/.aws/credentials.
  std::optional<std::string> access_key;
  std::optional<std::string> secret_key;
  /// The authorities that may vouch for the endpoint.
  fs::path ca_file = "/etc/ssl/certs/ca-certificates.crt";

  [[nodiscard]] std::string url() const { return "s3://" + bucket + "/" + prefix; }
};

}  // namespace foldpost
