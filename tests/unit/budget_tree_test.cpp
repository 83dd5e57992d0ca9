#include "common/budgets/tree.hpp"
#include "tests/unit/samples.hpp"

namespace foldpost {
namespace {

using Rates = std::map<std::string, double>;

/// Groups that get nothing are left out.
Rates share_out(const std::vector<Group>& groups, const Rates& demand, double capacity) {
  const BudgetTree tree(groups);
  std::vector<double> wanted;
  wanted.reserve(tree.size());
  for (const Group& group : tree.groups()) {
    wanted.push_back(demand.contains(group.name) ? demand.at(group.name) : 0);
  }
  Rates rates;
  for (std::size_t place = 0;
       const double rate : tree.totals(tree.share_out(wanted, capacity, capacity))) {
    if (rate > 0) rates[tree.groups()[place].name] = rate;
    ++place;
  }
  return rates;
}

std::vector<Group> university() {
  return {{.name = "physics", .shares = 2},
          {.name = "hep", .parent = "physics", .shares = 3},
          {.name = "lep", .parent = "physics", .shares = 1},
          {.name = "chemistry", .shares = 1}};
}

}  // namespace

TEST_CASE("HTCondor's examples of group quotas come out exactly") {
  const Rates busy{{"hep", 100}, {"lep", 100}, {"chemistry", 100}};
  CHECK(share_out(university(), busy, 30) ==
        Rates{{"physics", 20}, {"hep", 15}, {"lep", 5}, {"chemistry", 10}});
  CHECK(share_out(university(), busy, 15) ==
        Rates{{"physics", 10}, {"hep", 7.5}, {"lep", 2.5}, {"chemistry", 5}});
  CHECK(share_out(university(), {{"hep", 100}, {"chemistry", 100}}, 30) ==
        Rates{{"physics", 20}, {"hep", 20}, {"chemistry", 10}});
}

TEST_CASE("KAI's example of floors comes out exactly") {
  const std::vector<Group> queues{{.name = "a", .shares = 3, .floor = {.gpus = 10}},
                                  {.name = "b", .shares = 1, .floor = {.gpus = 10}}};
  const Rates demand{{"a", 100}, {"b", 100}};
  CHECK(share_out(queues, demand, 100) == Rates{{"a", 70}, {"b", 30}});
  CHECK(share_out(queues, demand, 8) == Rates{{"a", 4}, {"b", 4}});
  CHECK(share_out(queues, {{"a", 100}, {"b", 2}}, 100) == Rates{{"a", 98}, {"b", 2}});
}

TEST_CASE("a surplus goes to siblings first, and past a cap to cousins") {
  auto groups = university();
  const Rates demand{{"hep", 3}, {"lep", 100}, {"chemistry", 100}};
  CHECK(share_out(groups, demand, 30).at("lep") == 17);
  groups[2].cap.percent = 20;
  CHECK(share_out(groups, demand, 30) ==
        Rates{{"physics", 9}, {"hep", 3}, {"lep", 6}, {"chemistry", 21}});
}

TEST_CASE("water-filling gives out all that is wanted, and no claim more than it wants") {
  Random random = samples::seeded(1);
  const auto up_to = [&](double most) { return std::uniform_real_distribution(0.0, most)(random); };
  for (int round = 0; round < 1000; ++round) {
    std::vector<Claim> claims(1 + (round % 9));
    double wanted = 0;
    for (Claim& claim : claims) {
      claim = {
          .shares = 0.1 + up_to(10), .floor = up_to(1) < 0.3 ? up_to(20) : 0, .demand = up_to(40)};
      wanted += claim.demand;
    }
    const double capacity = up_to(150);
    const auto rates = water_fill(claims, capacity);
    CHECK(std::ranges::fold_left(rates, 0.0, std::plus()) ==
          doctest::Approx(std::min(wanted, capacity)));
    for (std::size_t place = 0; place < claims.size(); ++place)
      CHECK(rates[place] <= claims[place].demand + 1e-9);
  }
}

TEST_CASE("a tree may be as deep as it has groups") {
  std::vector<Group> chain{{.name = "g0"}};
  while (chain.size() < kMaxGroups) {
    chain.push_back({.name = fmt::format("g{}", chain.size()), .parent = chain.back().name});
  }
  CHECK(share_out(chain, {{chain.back().name, 100}}, 7).at(chain.back().name) == 7);
}

TEST_CASE("groups that make no tree are refused") {
  CHECK_REJECTED(BudgetTree({{.name = "a", .parent = "b"}, {.name = "b", .parent = "a"}}),
                 "itself");
  CHECK_REJECTED(BudgetTree({{.name = "a", .parent = "nobody"}}), "nobody");
  CHECK_REJECTED(BudgetTree({{.name = "a", .shares = 0}}), "shares");
  CHECK_REJECTED(BudgetTree({{.name = "a", .floor = {.gpus = 5}, .cap = {.gpus = 4}}}), "floor");
}

}  // namespace foldpost
