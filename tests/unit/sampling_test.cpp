#include "work_server/issuing/sampling.hpp"

#include "tests/unit/samples.hpp"

namespace foldpost::sampling {

TEST_CASE("a new device is always checked, and an old one still now and then") {
  CHECK(chance_of_check(0) == 1);
  CHECK(chance_of_check(4) == 1);
  CHECK(chance_of_check(9) == 0.5);
  CHECK(chance_of_check(1'000'000) == 0.05);
}

}  // namespace foldpost::sampling
