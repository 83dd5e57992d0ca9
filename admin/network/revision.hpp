#pragma once

#include "admin/network/network.hpp"

namespace foldpost {

/// One new version of the directory. Nothing changes until it is signed.
class Revision {
 public:
  explicit Revision(const fs::path& network);
  /// For a version whose root changes lead to a new key.
  Revision(fs::path network, PrivateKey root);

  Directory& draft() { return draft_; }
  /// Its folder gets this version and every later one. Throws if it is in another network.
  void add_local_server(const std::string& name, const fs::path& folder);
  /// Has the reader told to copy the directory to it.
  void note_remote_server() { needs_copy_ = true; }
  /// `news` completes "... in version N of the directory".
  void sign(const std::string& news);
  void sign_quietly();

 private:
  fs::path network_;
  PrivateKey root_;
  std::optional<os::Descriptor> lock_;
  Signed<Directory> before_;
  Directory draft_;
  std::map<std::string, fs::path> added_;
  bool needs_copy_ = false;
};

}  // namespace foldpost
