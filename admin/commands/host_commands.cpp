#include "admin/commands/commands.hpp"

namespace foldpost {

void define_host_commands(Command program, Target& target) {
  Command host = program.command("host", "List, drain and resume volunteers' machines",
                                 "foldpost host list --server alpha");
  auto& query = host.keep<HostQuery>();
  auto& drain = host.keep<DrainRequest>();
  target
      .on_server(host, "list", "Show the devices that have asked for work lately",
                 "foldpost host list --name ada --server alpha")
      .option("HOST", query.host, "Only hosts whose keys start so")
      .option("--name NAME", query.name, "Only this volunteer's")
      .action([&] { target.show(target.connect().hosts(query)); });
  const auto on_host = [&](const char* name, const char* purpose, const char* example) {
    return target.on_server(host, name, purpose, example)
        .required("HOST", drain.host, "The start of its key, from 'foldpost host list'")
        .option("--device ID", drain.device, "Only this one of its devices");
  };
  on_host("drain", "Ask a host's units back, and give it no more",
          "foldpost host drain 5f0c6d3e9a1b --reason 'wrong forces' --server alpha")
      .option("--reason TEXT", drain.reason, "What its owner is told")
      .action([&] { target.show(target.connect().drain(drain)); });
  on_host("resume", "Give a drained host units again",
          "foldpost host resume 5f0c6d3e9a1b --server alpha")
      .action([&] {
        drain.drain = false;
        target.show(target.connect().drain(drain));
      });

  auto& release = program.keep<ReleaseRequest>();
  auto& ticket = program.keep<std::optional<std::string>>();
  auto& silent = program.keep<bool>();
  target
      .on_server(program, "release", "Issue units again now, without waiting for their timeout",
                 "foldpost release --host 5f0c6d3e9a1b --server alpha")
      .option("--ticket ID", ticket, "The unit of this ticket")
      .option("--host KEY", release.host, "All that this host holds; the start of its key will do")
      .option("--donor KEY", release.donor, "All that this donor's hosts hold")
      .flag("--silent", silent, "All that new hosts hold and have sent no heartbeat for")
      .action([&] {
        if (ticket) release.ticket = TicketId::parse(trimmed(*ticket));
        if (silent) release.silent = true;
        target.show(target.connect().release(release));
      });
}

}  // namespace foldpost
