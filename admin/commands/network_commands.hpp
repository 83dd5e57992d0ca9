#pragma once

#include "common/program/command_line.hpp"

namespace foldpost {

/// `foldpost network ...` and `foldpost server ...`, which work on folders.
class NetworkCommands {
 public:
  void define_network(Command network);
  void define_server(Command server);

 private:
  fs::path network_;
  fs::path server_;
  std::string name_;
  std::string role_;
  std::string url_;
  std::optional<std::string> listen_;
  std::optional<std::string> web_;
  std::optional<std::string> help_url_;
  std::optional<double> share_;
};

}  // namespace foldpost
