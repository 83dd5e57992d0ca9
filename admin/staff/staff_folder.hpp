#pragma once

#include "common/link/directory_file.hpp"

namespace foldpost {

/// The public part of a member of staff: all that `staff add` needs.
struct StaffCard {
  std::string staff;
  PublicKey key;
};

/// A person's key and their copy of the directory, on their own machine.
struct StaffFolder {
  fs::path path;
  PrivateKey key;

  /// FOLDPOST_STAFF, or else one in the XDG configuration folder.
  static fs::path own_path();
  static bool exists();
  /// Throws BadInput, with the remedy, if there is none.
  static StaffFolder open();
  /// `network` is a join link, a network's folder or a copy of its directory. A key that is there
  /// is kept, unless the network has removed it. Gives the card's file.
  static fs::path create(const std::string& name, const std::string& network);
};

}  // namespace foldpost
