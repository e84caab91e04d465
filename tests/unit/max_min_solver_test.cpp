#include "flow/max_min_solver.hpp"

#include <map>

#include "support/catch.hpp"

namespace fabricsim {
namespace {

/// When each transfer ends, in seconds.
std::map<MaxMinSolver::Id, double> drain(MaxMinSolver& solver) {
  std::map<MaxMinSolver::Id, double> ends;
  for (Time now = solver.next_change(); now < never; now = solver.next_change()) {
    for (const MaxMinSolver::Id id : solver.take_ended(now)) ends[id] = to_seconds(now);
    solver.solve(now);
  }
  return ends;
}

TEST_CASE("what a transfer cannot use of a link goes to the others") {
  // Link 0 has transfers 0, 1 and 2 at a third each. So on link 1, transfer 3 gets the two thirds that 0 leaves.
  MaxMinSolver solver(2);
  solver.add(0, {{{{0, 1}, {1, 1}}, 1}}, 0, 1, {});
  solver.add(1, {{{{0, 1}}, 1}}, 0, 1, {});
  solver.add(2, {{{{0, 1}}, 1}}, 0, 1, {});
  solver.add(3, {{{{1, 1}}, 1}}, 0, 1, {});
  auto ends = drain(solver);
  CHECK_THAT(ends[3], near(1.5, 1e-9));
  CHECK_THAT(ends[0], near(3, 1e-9));
}

TEST_CASE("a transfer speeds up when another leaves, but never beyond its own limit") {
  // The first can use only a quarter of the link. The others get 3/8 each until the short one is done at 0.375 / (3/8)
  // = 1 s; the long one then does its other 0.625 at 3/4.
  MaxMinSolver solver(1);
  solver.add(0, {{{{0, 1}}, 1}}, 4, 1, {});
  solver.add(1, {{{{0, 1}}, 1}}, 0, 0.375, {});
  solver.add(2, {{{{0, 1}}, 1}}, 0, 1, {});
  auto ends = drain(solver);
  CHECK_THAT(ends[0], near(4, 1e-9));
  CHECK_THAT(ends[1], near(1, 1e-9));
  CHECK_THAT(ends[2], near(1 + 0.625 / 0.75, 1e-9));
}

TEST_CASE("a transfer that is slowed by itself leaves its share to the others") {
  // Each has done half by 1 s. The first then goes at a quarter, and the second at the other three.
  MaxMinSolver solver(1);
  solver.add(0, {{{{0, 1}}, 1}}, 0, 1, {});
  solver.add(1, {{{{0, 1}}, 1}}, 0, 1, {});
  solver.solve({});
  solver.set_time_alone(0, 4, 1s);
  auto ends = drain(solver);
  CHECK_THAT(ends[0], near(1 + 0.5 * 4, 1e-9));
  CHECK_THAT(ends[1], near(1 + 0.5 / 0.75, 1e-9));
}

TEST_CASE("a crowd that is solved within a tolerance still fills its link") {
  // However 500 transfers of 1 to 500 ms share one link, the last ends when it has carried them all.
  MaxMinSolver solver(1);
  for (MaxMinSolver::Id id = 1; id <= 500; ++id) solver.add(id, {{{{0, 1e-3 * id}}, 1.0 / id}}, 0, 1, {});
  CHECK_THAT(drain(solver)[500], near(1e-3 * 500 * 501 / 2, threshold::rate_tolerance_in_large_region));
}

TEST_CASE("a transfer's rate is the sum of its subflows'") {
  MaxMinSolver solver(2);
  solver.add(0, {{{{0, 1}}, 1}, {{{1, 3}}, 1}}, 0, 1, {});
  CHECK_THAT(drain(solver)[0], near(1 / (1 + 1.0 / 3), 1e-9));
}

}  // namespace
}  // namespace fabricsim
