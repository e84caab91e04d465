// Our max-min solver against SimGrid's, on random flows.

#include <simgrid/forward.h>  // SimGrid 3.32's version.h needs its macros.
#include <simgrid/version.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xbt/log.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <simgrid/s4u.hpp>
#include <span>

#include "core/random.hpp"
#include "flow/max_min_solver.hpp"
#include "support/catch.hpp"

namespace fabricsim {
namespace solver_test {
namespace {

namespace s4u = simgrid::s4u;

/// Rates are in bytes per second, as SimGrid's are.
struct Flow {
  Time start;
  double bytes;
  std::vector<std::uint32_t> route;
  std::optional<double> max_rate;
};

struct FlowSet {
  std::vector<double> link_rates;
  std::vector<Flow> flows;  ///< In the order of their starts.
};

/// 2 to 30 flows of 1 to 10 MB start within 2 ms, each on 1 to 4 of 4 to 12 links. A quarter have a limit of their own.
/// Every rate is from 25 to 400 Gb/s.
FlowSet draw_flow_set(Random random) {
  const auto draw_rate = [&] { return gbps(25 + 375 * random.uniform()).bps / 8; };
  FlowSet set{std::vector<double>(4 + random.below(9)), std::vector<Flow>(2 + random.below(29))};
  std::ranges::generate(set.link_rates, draw_rate);
  for (Flow& flow : set.flows) {
    flow.start = from_seconds(2e-3 * random.uniform());
    flow.bytes = 1e6 + random.below(9'000'000);
    flow.route.resize(set.link_rates.size());
    std::iota(flow.route.begin(), flow.route.end(), 0);
    random.shuffle(flow.route);
    flow.route.resize(1 + random.below(4));
    if (random.chance(0.25)) flow.max_rate = draw_rate();
  }
  std::ranges::sort(set.flows, {}, &Flow::start);
  return set;
}

std::vector<double> our_ends(const FlowSet& set) {
  MaxMinSolver solver(set.link_rates.size());
  std::vector<double> ends(set.flows.size());
  for (std::size_t next = 0;;) {
    const Time next_start = next < set.flows.size() ? set.flows[next].start : never;
    const Time now = std::min(next_start, solver.next_change());
    if (now == never) return ends;
    for (const MaxMinSolver::Id id : solver.take_ended(now)) ends[id] = to_seconds(now);
    if (now == next_start) {
      const Flow& flow = set.flows[next];
      // Our rates are shares of a transfer, so this weight gives the flows at a bottleneck equal bytes per second.
      Subflow subflow{{}, 1 / flow.bytes};
      for (const std::uint32_t link : flow.route) subflow.uses.push_back({link, flow.bytes / set.link_rates[link]});
      solver.add(next++, {subflow}, flow.max_rate ? flow.bytes / *flow.max_rate : 0, 1, now);
    }
    solver.solve(now);
  }
}

/// What SimGrid 4 renamed.
struct Platform {
#if SIMGRID_VERSION_MAJOR >= 4
  static constexpr const char* timing_precision = "precision/timing";
  static constexpr const char* rate_precision = "precision/work-amount";
  s4u::NetZone* zone = s4u::Engine::get_instance()->get_netzone_root()->add_netzone_full("flows");

  s4u::Host* add_host(const std::string& name) const { return zone->add_host(name, 1.0); }
  s4u::Link* add_link(const std::string& name, double rate) const { return zone->add_link(name, rate); }
  void add_route(s4u::Host* from, s4u::Host* to, const std::vector<s4u::LinkInRoute>& links) const {
    zone->add_route(from, to, links, false);
  }
  static void add_actor(s4u::Host* host, const std::function<void()>& code) { host->add_actor("flow", code); }
#else
  static constexpr const char* timing_precision = "surf/precision";
  static constexpr const char* rate_precision = "maxmin/precision";
  s4u::NetZone* zone = s4u::create_full_zone("flows");

  s4u::Host* add_host(const std::string& name) const { return zone->create_host(name, 1.0); }
  s4u::Link* add_link(const std::string& name, double rate) const { return zone->create_link(name, rate); }
  void add_route(s4u::Host* from, s4u::Host* to, const std::vector<s4u::LinkInRoute>& links) const {
    zone->add_route(from->get_netpoint(), to->get_netpoint(), nullptr, nullptr, links, false);
  }
  static void add_actor(s4u::Host* host, const std::function<void()>& code) { s4u::Actor::create("flow", host, code); }
#endif
};

/// Pure max-min sharing: CM02 with no cross-traffic and no TCP window. Links have no latency unless given one.
void configure_simgrid() {
  s4u::Engine::set_config("network/model:CM02");
  s4u::Engine::set_config("network/crosstraffic", false);
  s4u::Engine::set_config("network/TCP-gamma", 0.0);
  s4u::Engine::set_config(Platform::timing_precision, 1e-12);
  s4u::Engine::set_config(Platform::rate_precision, 1e-9);
  s4u::Engine::set_config("contexts/stack-size", 128);
#ifdef FABRICSIM_SANITIZED
  s4u::Engine::set_config("contexts/factory:thread");  // A sanitizer cannot follow SimGrid's own switching of stacks.
#endif
}

/// Each set has links of its own, and one host to send from. A flow's limit is one more link, which only it uses.
void run_simgrid(const std::vector<FlowSet>& sets, std::span<double> ends) {
  xbt_log_control_set("root.thresh:warning");
  s4u::Engine engine("solver_test");
  configure_simgrid();
  const Platform platform;
  std::size_t names = 0;
  const auto new_name = [&] { return std::to_string(names++); };
  const auto new_link = [&](double rate) { return s4u::LinkInRoute(platform.add_link(new_name(), rate)->seal()); };

  std::vector<s4u::Host*> receivers;
  std::vector<std::pair<s4u::Host*, const FlowSet*>> senders;
  for (const FlowSet& set : sets) {
    while (receivers.size() < set.flows.size()) receivers.push_back(platform.add_host(new_name()));
    senders.emplace_back(platform.add_host(new_name()), &set);
  }
  for (const auto& [sender, set] : senders) {
    std::vector<s4u::LinkInRoute> links;
    std::ranges::transform(set->link_rates, std::back_inserter(links), new_link);
    for (auto receiver = receivers.begin(); const Flow& flow : set->flows) {
      std::vector<s4u::LinkInRoute> route;
      route.reserve(flow.route.size() + 1);
      for (const std::uint32_t link : flow.route) route.push_back(links[link]);
      if (flow.max_rate) route.push_back(new_link(*flow.max_rate));
      platform.add_route(sender, *receiver++, route);
    }
  }
  platform.zone->seal();

  double* next_end = ends.data();
  for (const auto& [sender, set] : senders) {
    for (auto receiver = receivers.begin(); const Flow& flow : set->flows) {
      Platform::add_actor(sender, [&flow, from = sender, to = *receiver++, end = next_end++] {
        s4u::this_actor::sleep_until(to_seconds(flow.start));
        s4u::Comm::sendto(from, to, static_cast<std::uint64_t>(flow.bytes));
        *end = s4u::Engine::get_clock();
      });
    }
  }
  engine.run();
}

/// SimGrid can be started only once in a process, and other tests fork this one, so it runs in a child.
std::vector<double> simgrid_ends(const std::vector<FlowSet>& sets, std::size_t flows) {
  void* const memory = mmap(nullptr, flows * sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  const std::span shared(static_cast<double*>(memory), flows);
  const pid_t child = fork();
  if (child == 0) {
    [&]() noexcept {
      run_simgrid(sets, shared);
    }();  // An exception must not reach the child's copy of the test runner.
    _exit(0);
  }
  int status = -1;
  if (child > 0) waitpid(child, &status, 0);
  std::vector<double> ends(shared.begin(), shared.end());
  munmap(memory, shared.size_bytes());
  REQUIRE(status == 0);
  return ends;
}

TEST_CASE("random flows end when SimGrid's max-min solver says that they do") {
  // Each solver may move each of a set's 60 events by 1 ps. Bytes that this gains or loses at 400 Gb/s are made up at
  // no less than 25 / 30 Gb/s, which takes 480 times as long: 60 x 2 ps x 480 = 58 ns. Each also has rates to 1e-9,
  // which is 0.1 ns in the 96 ms that a set can last. The shortest possible flow takes 20,000 ns.
  constexpr double tolerance = 60e-9;
  std::vector<FlowSet> sets;
  std::vector<double> ours;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::ranges::copy(our_ends(sets.emplace_back(draw_flow_set(Random(seed)))), std::back_inserter(ours));
  }
  const std::vector<double> theirs = simgrid_ends(sets, ours.size());
  for (std::size_t flow = 0; flow < ours.size(); ++flow) {
    CAPTURE(flow);
    REQUIRE_THAT(ours[flow], Catch::Matchers::WithinAbs(theirs[flow], tolerance));
  }
}

}  // namespace
}  // namespace solver_test
}  // namespace fabricsim
