#include "client/units/client_folder.hpp"
#include "common/base/compress.hpp"
#include "common/crypto/base64.hpp"
#include "common/net/router.hpp"
#include "common/protocol/backoff.hpp"
#include "common/protocol/join_link.hpp"
#include "common/protocol/project.hpp"
#include "common/records/points.hpp"
#include "common/records/trust.hpp"
#include "common/science/sanity.hpp"
#include "common/server/intake/offer_rules.hpp"
#include "tests/unit/mutations.hpp"

namespace foldpost {
namespace {

using samples::try_mutations;

/// What is taken can be written, and then reads the same.
template <class T>
void try_json(const T& sample) {
  try_mutations(encode(sample), [](const std::string& text) {
    const std::string written = encode(decode<T>(text));
    REQUIRE(encode(decode<T>(written)) == written);
  });
}

/// The same bytes every time.
Parcel fixed_parcel() {
  Ticket ticket = samples::ticket();
  ticket.id = {};
  Manifest manifest = *samples::parcel().manifest;
  manifest.ticket = {};
  return {.ticket = Signed<Ticket>::sign(ticket, samples::key_of("origin")),
          .manifest = Signed<Manifest>::sign(manifest, samples::key_of("host"))};
}

}  // namespace

TEST_CASE("spoiled records and messages are rejected or read back the same") {
  const Parcel result = fixed_parcel();
  try_json(*result.ticket);
  try_json(*result.manifest);
  try_json(*samples::receipt(result, "east", 1h, 5));
  try_json(Verdict{.reason = "why"});
  try_json(Refusal{.code = "late"});
  try_json(Loss{.server = "east"});
  try_json(samples::directory());
  try_json(result.offer());
  try_json(WorkRequest{.grant = result.manifest.envelope(), .name = "ada"});
  try_json(Heartbeat{.steps = 5});
  try_json(JournalQuery{.after = Cursor{}, .only = {{"type", {PublicKey()}}}});
  try_json(JournalPage{.records = {result.manifest.envelope()}, .health = PeerHealth{}});
  try_json(std::map<std::string, SavedBackoff>{{"origin", {.failures = 3}}});
}

TEST_CASE("a spoiled project is rejected, or its limits can be worked out") {
  const ProjectSpec project{
      .settings = {.name = "p", .frame_steps = 100},
      .runs = {{.inputs = {{.name = "system"}, {.name = "integrator"}, {.name = "state"}},
                .facts = {.atoms = 9, .frame_atoms = 9, .state_bytes = 999}}}};
  try_mutations(encode(project), [](const std::string& text) {
    const auto read = decode<ProjectSpec>(text);
    check_project(read);
    REQUIRE(read.settings.trajectory_steps() > 0);
    REQUIRE(result_limits(read.settings, read.runs.at(0).facts).max_bytes <= kMaxResultBytes);
  });
}

TEST_CASE("no change to a signed reply passes for the server's word") {
  const Parcel result = fixed_parcel();
  const auto receipt = samples::receipt(result, "east", 1h, 5);
  try_mutations(encode_reply(receipt), [&](const std::string& text) {
    const OfferReply reply = decode_reply(text);
    REQUIRE(std::get<Signed<Receipt>>(reply).hash() == receipt.hash());
  });
}

TEST_CASE("whatever a host signs, it is taken only within its ticket's limits") {
  const Parcel result = fixed_parcel();
  const PrivateKey host = samples::key_of("host");
  try_mutations(
      result.manifest.envelope().payload,
      [&](const std::string& payload) {
        const Offer offer{
            .ticket = result.ticket.envelope(),
            .manifest = Envelope::seal(result.manifest.envelope().type, payload, host)};
        const auto parcel = authenticate(offer, host.public_key(), "origin", samples::directory());
        if (!parcel) throw BadInput("{}", parcel.error().reason);
        const auto history = samples::history_of(result);
        if (rule_on(*parcel, history, std::nullopt, "origin", samples::kIssuedAt).index() != 0)
          return;
        REQUIRE(total_size(parcel->manifest->files) <= kMaxLogBytes);
        const Receipt receipt = receipt_for(*parcel, history, "origin", samples::kIssuedAt);
        REQUIRE((receipt.points >= 0 && receipt.points <= 20 * result.ticket->credit.base));
      },
      1000);
}

TEST_CASE("a spoiled state is rejected, or has the atoms that it says") {
  const State state{.step = 7,
                    .box = {1, 0, 0, 0, 1, 0, 0, 0, 1},
                    .positions = {1, 2, 3, 4, 5, 6},
                    .velocities = {1, 1, 1, 1, 1, 1},
                    .parameters = {{"lambda", 0.5}},
                    .integrator = "tree"};
  try_mutations(encode_state(state), [](const std::string& bytes) {
    const State read = decode_state(bytes, 2);
    REQUIRE(read.positions.size() == read.velocities.size());
    REQUIRE(encode_state(decode_state(encode_state(read), 2)) == encode_state(read));
    check_state(read, 7, samples::ticket().limits);
  });
  const std::string text(500, 'a');
  try_mutations(compress(text), [&](const std::string& frame) {
    const std::string unpacked = decompress(frame, 1000);
    REQUIRE(unpacked.size() <= 1000);
  });
}

TEST_CASE("spoiled links, addresses and names are rejected or read back the same") {
  const auto directory = Signed<Directory>::sign(samples::directory(), samples::key_of("root"));
  try_mutations(JoinLink::to(directory).text(), [](const std::string& text) {
    const std::string written = JoinLink::parse(text).text();
    REQUIRE(JoinLink::parse(written).text() == written);
  });
  for (const std::string& address :
       std::vector<std::string>{"alpha.example.org:8443", "[2001:db8::1]:443"}) {
    try_mutations(address, [](const std::string& text) {
      const std::string written = parse_address(text).text();
      REQUIRE(parse_address(written).text() == written);
    });
    try_mutations("https://" + address, [](const std::string& text) {
      const std::string url = parse_server_url(text).https_url();
      REQUIRE(parse_server_url(url).https_url() == url);
      REQUIRE(printable(url) == url);
    });
  }
  try_mutations("Zoë [Åland] 李", [](const std::string& name) {
    REQUIRE_NOTHROW(parse_json(encode(printable(name, 9))));
    check_label("the name", name);
    REQUIRE(decode<std::string>(encode(name)) == name);
    REQUIRE(name.find_first_of(std::string("\t\r\n\0", 4)) == std::string::npos);
  });
  try_mutations("villin-2.x", [](const std::string& name) {
    check_identifier("the name", name);
    REQUIRE((fs::path("/srv") / name).lexically_normal().parent_path() == "/srv");
  });
}

TEST_CASE("spoiled numbers, times and codes are rejected or read back the same") {
  try_mutations("-1234567", [](const std::string& text) {
    const auto number = parse_integer("it", text);
    REQUIRE(parse_integer("it", std::to_string(number)) == number);
  });
  try_mutations("1.5h", [](const std::string& text) {
    const Duration length = parse_duration(text);
    REQUIRE(length >= 0s);
    REQUIRE(decode<Duration>(encode(length)) == length);
  });
  try_mutations(to_base64("eleven bytes"), [](const std::string& text) {
    const std::string bytes = from_base64(text);
    REQUIRE(from_base64(to_base64(bytes)) == bytes);
  });
  try_mutations(Passkey().hex(), [](const std::string& text) {
    const Passkey passkey = parse_passkey(text);
    REQUIRE(parse_passkey(passkey.hex()) == passkey);
  });
  try_mutations("bytes=12345-", [](const std::string& header) {
    const std::int64_t start = net::range_start(header);
    REQUIRE(start >= 0);
    if (start == 0) throw BadInput("the whole file is sent");
    REQUIRE(header.ends_with(fmt::format("{}-", start)));
  });
}

}  // namespace foldpost
