// Faults planted at random, which the diagnosis must find from the counters alone.

#include <fmt/core.h>

#include "study/telemetry.hpp"
#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace blind_diagnosis_test {
namespace {

enum class Sort : std::uint8_t { loss, outage, slow_link, storm, slow_pcie, slow_gpu, no_cnp, ecn_off, count };

struct Planted {
  std::string change;               ///< As for --set.
  std::set<std::string> kinds;      ///< The findings that name it rightly.
  std::vector<std::string> places;  ///< The subjects that do.
};

/// A healthy scenario of 8 hosts with a GPU each, and a fault for it.
class Dice {
 public:
  Dice(std::uint64_t seed, Sort sort) : random_(seed), sort_(sort) {
    const std::string fabric = one_of(
        {"leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4", "leaf-spine, leaves: 4, spines: 3, hosts_per_leaf: 2",
         "clos, pods: 2, leaves_per_pod: 2, spines_per_pod: 2, cores: 2, hosts_per_leaf: 2"});
    const std::string rate = one_of({"100Gbps", "200Gbps"});
    // ECN matters only to DCQCN under lasting congestion, and a GPU's speed only to training.
    const bool is_of_ecn = sort >= Sort::no_cnp;
    const std::string transport =
        is_of_ecn
            ? one_of({"rocev2", "{kind: rocev2, qps: 2}"})
            : one_of({"rocev2", "{kind: rocev2, qps: 4}", "{kind: rocev2, cc: none}", "irn", "metaroce", "infiniband"});
    const std::string training = "training, compute: 300us, size: 4MiB, steps: 2, placement: random";
    const std::string job =
        sort == Sort::slow_gpu ? training
        : is_of_ecn
            ? one_of({"incast, size: 30MB, senders: 2", "incast, size: 20MB, senders: 5", "permutation, size: 30MB"})
            : one_of({"all-reduce, size: 8MiB, placement: spread", "all-to-all, size: 8MiB", "permutation, size: 10MB",
                      "incast, size: 10MB", training});
    yaml_ = fmt::format(
        "seed: {}\nfidelity: packet\ntopology: {{kind: {}, link: {{rate: {}}}}}\nswitch: {{buffer: 16MiB}}\n"
        "host: {{kind: h100, gpus: 1, nics: 1}}\ntransport: {}\njobs: {{job: {{kind: {}}}}}\nstop: 200ms\n",
        seed, fabric, rate, transport, job);
  }

  const std::string& yaml() const { return yaml_; }

  Planted plant(const Topology& topology) {
    const std::string host = fmt::format("host{}", random_.below(topology.hosts()));
    switch (sort_) {
      case Sort::loss:
        return on_links(topology, "loss, rate: " + one_of({"0.2%", "1%", "3%"}), "lossy_link");
      case Sort::outage:
        return on_links(topology, "down, " + one_of({"start: 50us, end: 2ms", "period: 700us, duration: 200us"}),
                        "outage");
      case Sort::slow_link:
        return on_links(topology, "degrade, factor: " + one_of({"50%", "10%", "25%, start: 200us"}), "slow_link");
      case Sort::storm:
        return {fault("pause-storm, " + one_of({"end: 1ms", "period: 200us, duration: 150us"}), host),
                {"slow_receiver"},
                {host}};
      case Sort::slow_pcie:
        return {fmt::format("host.at={{{}.gpu0: {{pcie: {}}}}}", host, one_of({"30Gbps", "60Gbps"})),
                {"slow_link"},
                {host + ".gpu0 PCIe"}};
      case Sort::slow_gpu:
        return {fault("slow-gpu, factor: " + one_of({"50%", "75%"}), host), {"slow_rank"}, {host + ".gpu0"}};
      case Sort::no_cnp:
        return {fault("no-cnp", host), {"marks_without_cnps", "cnps_ignored"}, {host}};
      default:
        return without_ecn(topology);
    }
  }

 private:
  std::string one_of(const std::vector<std::string>& choices) { return choices[random_.below(choices.size())]; }
  NodeId any_switch(const Topology& topology) { return topology.nics() + random_.below(topology.switches()); }
  static std::string fault(const std::string& kind, const std::string& where) {
    return fmt::format("faults.f={{kind: {}, where: {}}}", kind, where);
  }

  Planted on_links(const Topology& topology, const std::string& kind, const std::string& finding) {
    if (random_.chance(0.25)) {
      const std::string node = topology.name(any_switch(topology));
      return {fault(kind, node), {finding}, {node}};
    }
    const Port& port = topology.port(static_cast<PortId>(random_.below(topology.ports().size())));
    const std::string a = topology.name(port.node);
    const std::string b = topology.name(port.peer);
    return {fault(kind, a + "--" + b), {finding}, {a + "--" + b, b + "--" + a, a + "->" + b, b + "->" + a}};
  }

  Planted without_ecn(const Topology& topology) {
    const NodeId node = any_switch(topology);
    Planted planted{fmt::format("switch.at={{{}: {{ecn: off}}}}", topology.name(node)), {"queue_without_marks"}, {}};
    for (const PortId id : topology.ports_of(node)) planted.places.push_back(topology.port_name(id));
    return planted;
  }

  Random random_;
  Sort sort_;
  std::string yaml_;
};

std::vector<Finding> diagnosis_of(const Trial& trial) {
  return findings_of(*trial.study().cases().front().experiment, trial.result());
}

/// It adds a tenth to the time, or doubles the longest queue or the pauses.
bool matters(const Trial& faulty, const Trial& healthy) {
  const auto longest_queue = [](const Trial& trial) {
    return std::ranges::max(trial.result().ports, {}, &PortCounters::peak_queue).peak_queue;
  };
  return faulty.status() != "ok" || faulty.us() > 1.1 * healthy.us() ||
         longest_queue(faulty) > std::max(MiB, 2 * longest_queue(healthy)) ||
         faulty.total(&PortCounters::pauses) > 10 + 2 * healthy.total(&PortCounters::pauses);
}

/// The first of the seeds after `seed` whose fault matters. Returns what was named in its place, if it was not first.
std::string next_miss(std::uint64_t& seed, Sort sort) {
  while (true) {
    Dice dice(++seed, sort);
    const Trial healthy(dice.yaml());
    for (const Finding& finding : diagnosis_of(healthy)) {
      INFO(dice.yaml() << finding.kind << " " << finding.subject);
      CHECK_FALSE(finding.is_fault());
    }
    const Planted planted = dice.plant(healthy.topology());
    const Trial faulty(dice.yaml(), {planted.change});
    if (!matters(faulty, healthy)) continue;
    const Finding first = diagnosis_of(faulty).at(0);
    if (planted.kinds.contains(first.kind) && std::ranges::count(planted.places, first.subject) > 0) return "";
    return fmt::format("seed {}, {}: {} {}\n", seed, planted.change, first.kind, first.subject);
  }
}

TEST_CASE("nine in ten planted faults are named first, and a healthy run has none") {
  constexpr int of_each_sort = 25;
  constexpr int sorts = static_cast<int>(Sort::count);
  const char* const first_seed = std::getenv("FABRICSIM_BLIND_SEED");
  std::uint64_t seed = first_seed != nullptr ? std::stoull(first_seed) : 0;
  std::string misses;
  for (int number = 0; number < sorts * of_each_sort; ++number) {
    misses += next_miss(seed, static_cast<Sort>(number % sorts));
  }
  INFO(misses << "The last seed was " << seed);
  CHECK(std::ranges::count(misses, '\n') <= sorts * of_each_sort / 10);
}

}  // namespace
}  // namespace blind_diagnosis_test
}  // namespace fabricsim
