#include "client/fetch/time_split.hpp"

#include "tests/unit/samples.hpp"

namespace foldpost {
namespace {

/// A device, with "origin" at three shares and "other" at one.
struct Splitter {
  Directory directory = samples::directory();
  Random random = samples::seeded(1);
  TimeSplit split;

  Splitter() { directory.servers[0].share = 3; }

  /// The part of the time that "origin" gets. A server with no length has no work.
  double play(int units, const std::map<std::string, Duration>& lengths) {
    std::map<std::string, Duration> spent;
    for (int unit = 0; unit < units; ++unit) {
      auto order = split.order(directory, random);
      while (!lengths.contains(order.front())) order.erase(order.begin());
      const std::string& server = order.front();
      split.note_issue(server, {order.begin() + 1, order.end()});
      split.note_time(directory, server, lengths.at(server));
      spent[server] += lengths.at(server);
    }
    return to_seconds(spent["origin"]) / to_seconds(spent["origin"] + spent["other"]);
  }
};

}  // namespace

TEST_CASE("a device's time follows the shares, whatever the length of the units") {
  CHECK(Splitter().play(2000, {{"origin", 10min}, {"other", 8h}}) ==
        doctest::Approx(0.75).epsilon(0.01));
  CHECK(Splitter().play(2000, {{"origin", 8h}, {"other", 10min}}) ==
        doctest::Approx(0.75).epsilon(0.01));
}

TEST_CASE("a server banks no time while it has no work") {
  Splitter device;
  device.play(500, {{"other", 1h}});
  CHECK(device.play(40, {{"origin", 1h}, {"other", 1h}}) == doctest::Approx(0.75).epsilon(0.06));
}

TEST_CASE("a server with no share is asked last, and leaves the others' split alone") {
  Splitter device;
  device.directory.servers[1].share = 0;
  device.play(5, {{"other", 1h}});
  CHECK(device.play(100, {{"origin", 1h}, {"other", 1h}}) == 1);
}

}  // namespace foldpost
