#include <cmath>

#include "common/base/compress.hpp"
#include "common/crypto/base64.hpp"
#include "common/protocol/join_link.hpp"
#include "common/science/sanity.hpp"
#include "tests/unit/samples.hpp"

namespace foldpost {
namespace {

State sample_state() {
  return {.step = 5'000'000'000,
          .time = 0.1,
          .box = {2, 0, 0, 0, 3, 0, 1, 1, 4},
          .positions = {1.0 / 3, -0.0, 5e-324, 1e300, 2, 3},
          .velocities = {1, 2, 3, 0, 0, 0},
          .parameters = {{"lambda", 0.7}},
          .integrator = std::string("opaque\0bytes", 12)};
}

}  // namespace

TEST_CASE("a state comes back bit for bit") {
  const State state = sample_state();
  const State read = decode_state(encode_state(state), 2);
  CHECK(read.step == state.step);
  CHECK(read.time == state.time);
  CHECK(read.box == state.box);
  CHECK(read.positions == state.positions);
  CHECK(std::signbit(read.positions[1]));
  CHECK(read.velocities == state.velocities);
  CHECK(read.parameters == state.parameters);
  CHECK(read.integrator == state.integrator);
}

TEST_CASE("a state that is cut at any byte, too long or too large is rejected") {
  const std::string bytes = encode_state(sample_state());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_REJECTED(decode_state(bytes.substr(0, size), 2), "the state");
  }
  CHECK_REJECTED(decode_state(bytes + 'x', 2), "after its end");
  CHECK_REJECTED(decode_state(bytes, 1), "number of atoms");
  CHECK_REJECTED(decompress(compress(std::string(kMiB, '\0')), 1000), "over the limit");
}

TEST_CASE("only atoms with mass need to move") {
  const State state = sample_state();
  ResultLimits limits{.atoms = 2, .moving_atoms = 1, .max_velocity = 3};
  CHECK_NOTHROW(check_state(state, state.step, limits));
  State slower = state;
  slower.velocities[0] = 0;
  CHECK_NOTHROW(check_state(slower, state.step, limits));
  limits.moving_atoms = 2;
  CHECK_THROWS_AS(check_state(slower, state.step, limits), BadInput);
}

TEST_CASE("a record is read past fields that it does not know, and a bad field is named") {
  CHECK(
      decode<Heartbeat>(R"({"ticket": "000102030405060708090A0B0C0D0E0F", "steps": 3, "new": {}})")
          .steps == 3);
  CHECK_REJECTED(decode<Heartbeat>(R"({"steps": 3})"), "ticket is missing");
  CHECK_REJECTED(decode<Heartbeat>(R"({"ticket": "00", "steps": 3})"),
                 "ticket: expected 32 hexadecimal");
  CHECK_REJECTED(decode<Cursor>(R"({"position": 1e30})"), "position: expected a whole number");
  CHECK_REJECTED(decode<Energies>(R"({"start_potential": 1e999})"), "finite");
}

TEST_CASE("a role or an outcome from a later release does not stop the reader") {
  CHECK((decode<Role>(R"("mirror")") == Role::unknown));
  CHECK((decode<Outcome>(R"("set_aside")") == Outcome::unknown));
  CHECK((decode<Outcome>(R"("invalid")") == Outcome::invalid));
  CHECK_REJECTED(parse_enum<Role>("unknown"), "none of: work, collect");
}

TEST_CASE("a change to any part of an envelope breaks it") {
  const Envelope good = samples::parcel().ticket.envelope();
  CHECK(Signed<Ticket>::verify(decode<Envelope>(encode(good))).hash() == good.hash());
  Envelope changed = good;
  SUBCASE("payload") {
    changed.payload += ' ';
  }
  SUBCASE("type") {
    changed.type = Envelope::payload_type("manifest");
  }
  SUBCASE("signer") {
    changed.signer = samples::key_of("east").public_key();
  }
  CHECK_REJECTED(Signed<Ticket>::verify(changed), "altered or forged");
  CHECK(changed.hash() != good.hash());
}

TEST_CASE("a signature that is known to hold vouches for no other record or signature") {
  const Envelope good = samples::parcel().ticket.envelope();
  SignatureCache known;
  CHECK_FALSE(known.has(good));
  known.add(good);
  CHECK(known.has(good));
  CHECK(Signed<Ticket>::verify(good, known).hash() == good.hash());
  std::array changed{good, good, good};
  changed[0].payload += ' ';
  changed[1].signer = samples::key_of("east").public_key();
  changed[2].signature = samples::key_of("east").sign(good.payload);
  for (const Envelope& each : changed)
    CHECK_REJECTED(Signed<Ticket>::verify(each, known), "altered or forged");
}

TEST_CASE("base64 keeps trailing zero bytes and rejects other text") {
  for (std::size_t size = 0; size < 7; ++size) {
    CHECK(from_base64(to_base64(std::string(size, '\0'))) == std::string(size, '\0'));
  }
  CHECK_REJECTED(from_base64("abc"), "base64");
  CHECK_REJECTED(from_base64("ab!d"), "base64");
}

TEST_CASE("a join link reads back, with white space around it") {
  Directory directory = samples::directory();
  directory.servers[1].url = "https://[2001:db8::1]:8443";
  const auto sealed = Signed<Directory>::sign(directory, samples::key_of("root"));
  const JoinLink link = JoinLink::parse(" " + JoinLink::to(sealed).text() + "\r\n");
  REQUIRE(link.servers.size() == 4);
  CHECK(link.servers[1].https_url() == directory.servers[1].url);
  CHECK_NOTHROW(link.check(sealed));
}

TEST_CASE("a name may be any printable text") {
  for (const auto* name : {"<script>", "=SUM(A1)", "O'Brien [FR]", "100%/day", "12345", "李雷"}) {
    CHECK_NOTHROW(check_label("name", name));
  }
  for (const auto* name : {"", " a", "a\tb", "a\nb", "a\x7f", "a\xc2\x85", "a\xff", "a\xed\xa0\x80",
                           "a\xe2\x80\xa8"}) {
    CHECK_THROWS_AS(check_label("name", name), BadInput);
  }
  CHECK(printable("李雷", 4) == "李");
}

TEST_CASE("lengths of time need a unit") {
  CHECK(parse_duration("1.5h") == 90min);
  CHECK(parse_duration("2d") == 48h);
  for (const auto* text : {"", "5", "h", "-1s", "nans", "1e99d"}) {
    CHECK_REJECTED(parse_duration(text), "90s");
  }
}

}  // namespace foldpost
