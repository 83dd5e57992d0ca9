#include "admin/commands/host_commands.hpp"

namespace foldpost {

void HostCommands::define(Command host) {
  target_
      .on_server(host.command("list", "Show the devices that have asked for work lately",
                              "foldpost host list --name ada --server alpha"))
      .option("HOST", query_.host, "Only hosts whose keys start so")
      .option("--name NAME", query_.name, "Only this volunteer's")
      .action([this] { target_.show(target_.connect().hosts(query_)); });
  const auto on_host = [&](const char* name, const char* purpose, const char* example) {
    return target_.on_server(host.command(name, purpose, example))
        .required("HOST", drain_.host, "The start of its key, from 'foldpost host list'")
        .option("--device ID", drain_.device, "Only this one of its devices");
  };
  on_host("drain", "Ask a host's units back, and give it no more",
          "foldpost host drain 5f0c6d3e9a1b --reason 'wrong forces' --server alpha")
      .option("--reason TEXT", drain_.reason, "What its owner is told")
      .action([this] { target_.show(target_.connect().drain(drain_)); });
  on_host("resume", "Give a drained host units again",
          "foldpost host resume 5f0c6d3e9a1b --server alpha")
      .action([this] {
        drain_.drain = false;
        target_.show(target_.connect().drain(drain_));
      });
}

}  // namespace foldpost
