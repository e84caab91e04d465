// What a real NIC adds to the ideal one. On `two_hosts` a round trip is 4.7 us, and a full packet takes 0.33.

#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

const std::string connectx = "transport.nic=connectx-7";

std::string drop_data(const std::string& nth) {
  return "faults.data={kind: loss, where: host1, packets: data, nth: " + nth + "}";
}

std::string outage_until(const std::string& end) {
  return "faults.flap={kind: down, where: host1, reroute: never, start: 10us, end: " + end + "}";
}

/// How much longer the copy takes with the faults.
double cost_us(Changes changes, const Changes& faults) {
  const double healthy = Trial(two_hosts, changes).us();
  changes.insert(changes.end(), faults.begin(), faults.end());
  return Trial(two_hosts, changes).us() - healthy;
}

const std::string two_servers = R"(
topology: {kind: rail, hosts: 2, link: {rate: 400Gbps, delay: 500ns}}
host: h100
jobs: {copy: {kind: flows, flows: [{from: host0.gpu0, to: host1.gpu0, size: 60MB}]}}
fidelity: packet
)";

const std::string sprayed = R"(
topology: {kind: leaf-spine, leaves: 4, spines: 4, hosts_per_leaf: 4, link: {rate: 400Gbps, delay: 1us}}
routing: spray
transport: {nic: connectx-7}
jobs: {shuffle: {kind: permutation, size: 8MB}}
fidelity: packet
)";

}  // namespace

TEST_CASE("every transport pays the NIC's latency, once for the data and once for the ACK") {
  const std::string transport = "transport.kind=" + GENERATE(from_range(all_transports));
  CHECK(Trial(two_hosts, {transport, flow_size("10"), connectx}).time() ==
        Trial(two_hosts, {transport, flow_size("10")}).time() + 2 * 1500ns);
}

TEST_CASE("a GPU server has the NIC that it is sold with, unless another is named") {
  const auto nic_of = [](const Changes& changes) {
    return load_study(two_servers, changes).cases().front().experiment->jobs().front().transport->nic().kind;
  };
  CHECK(nic_of({}) == "connectx-7");
  CHECK(nic_of({"transport=metaroce"}) == "connectx-7");
  CHECK(nic_of({"host=a100"}) == "connectx-6");
  CHECK(nic_of({"transport.nic=ideal"}) == "ideal");
}

TEST_CASE("a drop costs the time to make a NAK and to act on it, beyond the round trip") {
  const auto cost_with = [](const std::string& nic) {
    return cost_us({"transport={cc: none, nic: " + nic + "}"}, {drop_data("10")});
  };
  CHECK_THAT(cost_with("connectx-7") - cost_with("ideal"), near(2 + 4, 0.06));
  CHECK_THAT(cost_with("{kind: connectx-7, nak_reaction: 54us}") - cost_with("connectx-7"), near(50, 0.01));
}

TEST_CASE("a lost NAK is repeated after 100 us, where a lost tail waits 5.6 ms whatever the QP's timeout") {
  const Changes changes{connectx, "transport.cc=none", flow_size("4096000"),
                        std::string("transport.timeout=") + GENERATE("537ms", "4.29s")};
  CHECK_THAT(cost_us(changes, {drop_data("2"), "faults.nak={kind: loss, where: host0, packets: control, nth: 1}"}),
             near(100 + 4.7 + 6, 0.03));
  CHECK_THAT(cost_us(changes, {drop_data("1000")}), near(5600, 0.01));
}

TEST_CASE("a ConnectX retries after 5.6 ms, and then after 4.19 ms and each double of that") {
  const auto [end, retry_us] = GENERATE(table<std::string, double>(
      {{"5ms", 5600}, {"9ms", 5600 + 4194}, {"30ms", 5600 + 7 * 4194}, {"3s", 5600 + 1023 * 4194.3}}));
  const std::string transport = GENERATE("transport.kind=rocev2", "transport.kind=infiniband");
  CHECK_THAT(Trial(two_hosts, {transport, connectx, "transport.timeout_jitter=0", outage_until(end)}).us(),
             near(retry_us, 0.02));
}

TEST_CASE("its QP dies after a minute and 18 timeouts, and the ideal NIC's after 32 ms") {
  // The adaptive waits add up to 4.3 s. One of 4.29 s follows, and six of twice that. The last ends with no resend.
  const std::string transport = GENERATE("transport.kind=rocev2", "transport.kind=infiniband");
  const Trial dead(two_hosts, {transport, connectx, outage_until("61s")});
  CHECK(dead.status() == "failed");
  CHECK(dead.result().timeouts == 18);
  CHECK(Trial(two_hosts, {transport, connectx, outage_until("51s")}).status() == "ok");
  CHECK(Trial(two_hosts, {transport, outage_until("100ms")}).status() == "failed");
}

TEST_CASE("NICs that a watchdog has freed do not all retry at one instant, and deadlock again for ever") {
  // In step they need some ninety rounds of the watchdog's 5 ms, and out of step a handful.
  CHECK(Trial(R"(
topology: switch-ring
switch: {buffer: 4MiB, pfc: {watchdog: on}}
transport: {nic: connectx-7, cc: none}
jobs: {shift: {kind: permutation, shift: 2, size: 20MB}})")
            .us() < 100'000);
}

TEST_CASE("no transport sends more than a few thousand packets to wait out a minute") {
  const std::string transport = "transport.kind=" + GENERATE(from_range(all_transports));
  const Trial trial(two_hosts, {transport, connectx, "transport.give_up=100s", outage_until("50s")});
  CHECK(trial.result().frames.packets_sent < 50'000);
}

TEST_CASE("a loss sends one CNP with its NAK, unless slow restart or DCQCN is off") {
  const auto cnps = [](const std::string& change) {
    return Trial(two_hosts, {connectx, drop_data("10"), change}).total(&PortCounters::cnp_sent);
  };
  CHECK(cnps("transport.cc=dcqcn") == 1);
  CHECK(cnps("transport.nic.loss_cut=0") == 0);
  CHECK(cnps("transport.cc=none") == 0);
}

TEST_CASE("the QPs of one port share its allowance of CNPs") {
  const std::string incast = R"(
topology: {kind: single-switch, hosts: 17, link: {rate: 100Gbps, delay: 1us}}
switch: {ecn: {kmin: 5kB, kmax: 10kB}}
jobs: {incast: {kind: incast, size: 200kB}})";
  const Trial spaced(incast, {"transport.nic={kind: connectx-7, cnp_interval: 50us}"});
  const auto allowance = static_cast<std::int64_t>(1 + spaced.us() / 50);
  CHECK(spaced.total(&PortCounters::cnp_sent) <= allowance);
  CHECK(Trial(incast, {"transport.nic={kind: connectx-7, cnp_interval: 0}"}).total(&PortCounters::cnp_sent) >
        allowance);
}

TEST_CASE("only a NIC that places packets out of order bears spraying, and flow fidelity refuses the others") {
  CHECK(Trial(sprayed).result().retransmits == 0);
  CHECK(refusal_of(sprayed, {"fidelity=flow"}).empty());
  const std::string nic =
      std::string("transport.nic=") + GENERATE("connectx-3", "{kind: connectx-7, out_of_order: off}");
  CHECK(Trial(sprayed, {nic, "jobs.shuffle.size=500kB"}).result().retransmits > 0);
  CHECK_THAT(refusal_of(sprayed, {nic, "fidelity=flow"}), contains("overtake each other"));
  CHECK_THAT(refusal_of(sprayed, {"transport={nic: connectx-3, reorder_window: 8}"}), contains("cannot place"));
}

TEST_CASE("adaptive routing does as well as spraying, also for equal packets at line rate") {
  const std::string transport = "transport.kind=" + std::string(GENERATE("rocev2", "infiniband", "uet"));
  CHECK(Trial(sprayed, {transport, "routing=adaptive"}).gbps() > 0.98 * Trial(sprayed, {transport}).gbps());
}

TEST_CASE("a flow to or from a GPU runs at that GPU's PCIe, at either fidelity") {
  const Changes changes{std::string("host.at={") + GENERATE("host0", "host1") + ".gpu0: {pcie: 48Gbps}}",
                        std::string("fidelity=") + GENERATE("packet", "flow"),
                        std::string("transport.kind=") + GENERATE("rocev2", "infiniband", "metaroce")};
  CAPTURE(changes);
  const double gbps = Trial(two_servers, changes).gbps();
  CHECK(gbps <= 48);
  CHECK(gbps > 0.85 * 48);
}

TEST_CASE("a slow receiver pauses its leaf and drops nothing, and a slow sender causes no pause") {
  const Trial into(two_servers, {"host.at={host1.gpu0: {pcie: 48Gbps}}"});
  CHECK(into.total(&PortCounters::pauses) > 0);
  CHECK(into.result().frames.dropped == 0);
  CHECK(Trial(two_servers, {"host.at={host0.gpu0: {pcie: 48Gbps}}"}).total(&PortCounters::pauses) == 0);
  CHECK(Trial(two_servers).total(&PortCounters::pauses) == 0);
}

TEST_CASE("flow fidelity waits for an adaptive timer as for a fixed one of the first length") {
  const std::string ring = R"(
topology: {kind: leaf-spine, leaves: 4, spines: 4, hosts_per_leaf: 2}
routing: pinned
jobs: {ring: {kind: all-reduce, size: 512MiB, placement: spread, iterations: 20}}
faults: {bad: {kind: loss, where: spine*, rate: 0.2%}}
fidelity: flow)";
  const Trial fixed(ring, {"transport={cc: none, timeout: 16ms}"});
  const Trial adaptive(ring, {"transport={cc: none, timeout: 8.59s, first_timeout: 16ms}"});
  CHECK(adaptive.result().timeouts > 100);
  CHECK_THAT(adaptive.us(), near(fixed.us(), 0.15));
}

TEST_CASE("flow fidelity pays for the cuts in rate and the NAKs of a long flow, however much they add up to") {
  const Changes changes{std::string("transport.nic=") + GENERATE("connectx-7", "pollara"), flow_size("64MiB"),
                        std::string("faults.bad={kind: loss, where: host*, rate: ") + GENERATE("0.3%}", "1%}")};
  Changes at_flow = changes;
  at_flow.emplace_back("fidelity=flow");
  CAPTURE(changes);
  CHECK_THAT(Trial(two_hosts, at_flow).us(), near(Trial(two_hosts, changes).us(), 0.25));
}

TEST_CASE("a pause storm of many seconds ends when it should, also among hundreds of QPs") {
  const Trial trial(two_hosts, {connectx, "transport.qps=128", "topology.hosts=6",
                                "jobs.copy={kind: incast, receiver: host1, size: 4MB}", "switch.buffer=1MB",
                                "faults.stuck={kind: pause-storm, where: host1, start: 10us, end: 50s}"});
  CHECK(trial.us() > 50e6);
  CHECK(trial.us() < 52e6);
}

TEST_CASE("MetaRoCE resends a lost tail after two round trips, long before its timeout's floor") {
  const Changes changes{"transport=metaroce", drop_data("100")};
  CHECK(Trial(two_hosts, changes).result().timeouts == 0);
  CHECK(cost_us({"transport=metaroce"}, {drop_data("100")}) < 40);
  CHECK(cost_us({"transport={kind: metaroce, tail_resend: off}"}, {drop_data("100")}) > 90);
}

TEST_CASE("MetaRoCE's hint drains the queue of an incast, however many paths are protected") {
  // An idle round trip takes 6.4 us, and a standing queue of one packet a path would add 21.
  const Trial trial(R"(
topology: {kind: single-switch, hosts: 34, link: {rate: 400Gbps, delay: 1us}}
transport: {kind: metaroce, cc: {cap_by: least}}
jobs:
  probe: {kind: flows, flows: [{from: host1, to: host0, size: 64B, start: 1ms}]}
  incast: {kind: incast, senders: 32, size: 4MB})");
  CHECK(trial.us() - 1000 < 12);
}

}  // namespace fabricsim
