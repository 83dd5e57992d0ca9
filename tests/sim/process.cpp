#include "tests/sim/process.hpp"

namespace foldpost::sim {

class Process::Connection final : public Request {
 public:
  Connection(Process& process, const Machine& caller, Call call)
      : process_(process),
        body_(std::move(call.body)),
        is_from_host_(process.self.directory.current()->find(caller.name) == nullptr) {
    method = call.method;
    path = call.path.substr(1) | std::views::split('/') | std::ranges::to<decltype(path)>();
    if (call.offset) query["offset"] = std::to_string(*call.offset);
    body_size = std::ssize(body_);
    peer_key = caller.key.public_key();
    address = caller.name.starts_with("ada") ? "a dormitory" : caller.name;
    stall_limit = World::kStallLimit;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() override { process_.hosts_uploading_ -= is_uploading_ && is_from_host_ ? 1 : 0; }

  Task<std::string_view> read_some(std::span<char> buffer) override {
    if (method == "PUT" && !is_uploading_) co_await carry_upload();
    if (body_.empty()) throw net::ConnectionLost("the line broke");
    const std::size_t size = body_.copy(buffer.data(), buffer.size());
    body_.erase(0, size);
    co_return std::string_view(buffer.data(), size);
  }
  void note_waiting(bool /*waiting*/) override {}
  [[nodiscard]] std::string_view header(std::string_view /*name*/) const override { return {}; }

 private:
  Task<> carry_upload() {
    World& world = process_.machine_.world;
    is_uploading_ = true;
    process_.hosts_uploading_ += is_from_host_ ? 1 : 0;
    expect(process_.hosts_uploading_ <= process_.limits_.transfers, "{} has too many uploads",
           process_.self.name);
    const auto anywhere = [&] { return world.between<std::size_t>(0, body_.size() - 1); };
    if (world.strikes("uploads garbled", 0.05)) ++body_[anywhere()];
    if (world.strikes("uploads cut", 0.15)) body_.resize(anywhere());
    // Some outlast their senders' patience, and meet the next attempt.
    const Duration longest = world.strikes("uploads stalled", 0.15) ? 5min : 40s;
    return process_.sleep(world.between<Duration>(100ms, longest));
  }

  Process& process_;
  std::string body_;
  bool is_from_host_;
  bool is_uploading_ = false;
};

Process::Process(const Parts& parts)
    : self{.name = parts.machine.name,
           .role = parts.directory.current()->find(parts.machine.name)->role,
           .key = parts.machine.key,
           .directory = parts.directory},
      peers(self, *this),
      admission({.limits = parts.limits,
                 .stall_limit = World::kStallLimit,
                 .own_key = self.key.public_key(),
                 .directory = parts.directory,
                 .clock = *this,
                 .disk = parts.disk,
                 .folder = parts.folder,
                 .random = Random(parts.machine.world.random())}),
      machine_(parts.machine),
      limits_(parts.limits),
      uploads_(parts.disk, parts.folder, FramesRead::soon),
      offers_({.self = self,
               .clock = *this,
               .admission = admission,
               .signatures = signatures_,
               .blobs = parts.blobs,
               .uploads = uploads_,
               .disk_workers = parts.workers,
               .scratch = parts.folder,
               .judge = parts.judge}),
      coroutines_(machine_) {
  router.start_with(std::bind_front(&Admission::limit_caller, &admission));
  offers_.add_routes(router);
}

void Process::serve(const Machine& caller, Call call, Respond respond) {
  if (machine_.world.strikes("crowds", 0.05)) let_crowd_in();
  coroutines_.start(answer(caller, std::move(call), std::move(respond)));
}

Task<> Process::answer(const Machine& caller, Call call, Respond respond) {
  const Instant arrived = steady();
  Connection request(*this, caller, std::move(call));
  try {
    const Response response = co_await router.answer(request);
    if (const auto wait = response.headers.find("Retry-After"); wait != response.headers.end()) {
      ++machine_.world.tally["requests paced"];
      const std::chrono::seconds after(parse_integer("the wait", wait->second));
      expect(after >= 1s && after <= 1h, "{} names no fit wait", self.name);
      respond(RetryAfter{.reason = response.body, .after = after});
    } else if (response.status == Status::ok) {
      if (request.method == "POST") check_rate(arrived);
      respond(response.body);
    } else {
      ++machine_.world.tally[response.status == Status::conflict ? "uploads taken over"
                                                                 : "uploads turned away"];
      // The router turns every exception into a reply, and logs it.
      expect(request.method == "PUT" && response.status != Status::bad_request &&
                 (response.status != Status::unavailable || response.body.contains("others wait")),
             "{} fails at a request: {}", self.name, response.body);
      respond(RetryAfter{.reason = response.body});
    }
  } catch (const net::ConnectionLost& broken) {
    if (!has_ended_) respond(RetryAfter{.reason = broken.what()});
  }
}

void Process::let_crowd_in() {
  Connection request(*this, machine_, {.method = "POST", .path = "/"});
  request.peer_key = PublicKey();
  for (int callers = machine_.world.between(5, 60); callers > 0; --callers) {
    try {
      admission.pace(request);
      check_rate(steady());
    } catch (const HttpError&) {
      ++machine_.world.tally["bystanders paced"];
    }
  }
}

void Process::check_rate(Instant arrived) {
  constexpr Duration kWindow = 10s;
  const auto last = std::next(admitted_.insert(arrived));
  const auto count = std::distance(admitted_.lower_bound(arrived - kWindow), last);
  const auto rate = static_cast<double>(limits_.requests_per_second);
  expect(static_cast<double>(count) <= (1.1 * rate * (to_seconds(kWindow) + 2)) + 2,
         "{} exceeds its rate", self.name);
}

}  // namespace foldpost::sim
