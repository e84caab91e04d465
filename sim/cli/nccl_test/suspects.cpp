#include "cli/nccl_test/suspects.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace fabricsim {
namespace {

using Changes = std::vector<std::string>;

class SuspectList {
 public:
  explicit SuspectList(const TestSimulation& simulation)
      : simulation_(simulation), topology_(simulation.experiment().topology()) {
    // In a tree, the first host is the root, the second has children, and the last has none, so their loads differ.
    const std::vector<GpuId>& gpus = simulation.gpus();
    const std::size_t per_host = gpus.size() / simulation.hosts();
    gpus_ = {gpus[per_host % gpus.size()]};
    if (simulation.hosts() > 2 && simulation.collective() == Collective::all_reduce) gpus_.push_back(gpus.back());
  }

  Suspect too_few_nics() const {
    Suspect suspect{
        "too few NICs",
        "NCCL_DEBUG=INFO all_reduce_perf ... | grep 'NET/.*Using' lists those in use; set it beside ibstat -l",
        {}};
    for (std::uint32_t nics = topology_.nics_per_host() / 2; nics >= 1; nics /= 2) {
      suspect.hypotheses.push_back(
          {fmt::format("{} NICs: {} of each host's {} in use", suspect.hypotheses.empty() ? "Half the" : "Too few",
                       nics, topology_.nics_per_host()),
           {fmt::format("host.nics={}", nics)}});
    }
    return suspect;
  }

  Suspect slow_link() const {
    const auto halve = [](const std::string& place) {
      return Changes{fmt::format("faults.suspect={{kind: degrade, where: \"{}\", factor: 50%}}", place)};
    };
    Suspect suspect{"a half-rate link", "ibstat | grep Rate, or ethtool DEVICE | grep Speed, on every host", {}};
    for (const GpuId gpu : gpus_) suspect.hypotheses.push_back({"A half-rate link, at one NIC", halve(nic_of(gpu))});
    suspect.hypotheses.push_back({"Half-rate links, at every NIC", halve("*.nic*")});
    return suspect;
  }

  Suspect wrong_socket() const {
    constexpr auto far = "nic_path: other-socket";
    Suspect suspect{"a NIC on the wrong socket",
                    "nvidia-smi topo -m on every host: each GPU's NIC should be PIX or PXB, and not SYS",
                    {}};
    for (const GpuId gpu : gpus_) {
      suspect.hypotheses.push_back({"A NIC on the wrong socket, for one GPU", change_at(name_of_gpu(gpu), far)});
    }
    suspect.hypotheses.push_back({"NICs on the wrong socket, for all of a host's GPUs",
                                  change_at(split(name_of_gpu(gpus_.front()), ".").front(), far)});
    return suspect;
  }

  Suspect slow_pcie() const {
    Suspect suspect{"a slow PCIe link", "lspci -vv | grep 'LnkSta.*downgraded' on every host", {}};
    for (const GpuId gpu : gpus_) {
      suspect.hypotheses.push_back({"A PCIe link at half its speed",
                                    change_at(name_of_gpu(gpu), "pcie: " + show(simulation_.host().pcie * 0.5))});
    }
    return suspect;
  }

  Suspect collisions() const {
    Suspect suspect{
        "ECMP collisions",
        "run again with NCCL_IB_QPS_PER_CONNECTION=8, which should help; the uplinks' byte counters will be uneven",
        {}};
    const auto add = [&](const std::string& how, Changes changes) {
      changes.emplace_back("routing=ecmp");
      suspect.hypotheses.push_back({"ECMP collisions, " + how, std::move(changes), Hypothesis::Chance::hashing});
    };
    const std::string spread = "jobs.test.placement=spread";
    if (!simulation_.has_default_topology()) {
      add("with the hosts spread over leaves", {spread});
      return suspect;
    }
    add("with each host under its own leaf", {"topology.wiring=tor", "topology.hosts_per_leaf=1"});
    if (simulation_.hosts() < 4) return suspect;
    const std::string half =
        fmt::format("topology.hosts_per_leaf={}", std::min<std::size_t>(32, simulation_.hosts() / 2));
    add("with the hosts in racks, and not on rails", {"topology.wiring=tor", half});
    add("with the hosts spread over leaves", {half, spread});
    return suspect;
  }

  Suspect loss() const {
    const auto lossy = [](const char* description, const std::string& place) {
      return Hypothesis{
          description, {fmt::format("faults.suspect={{kind: loss, where: \"{}\"}}", place)}, Hypothesis::Chance::loss};
    };
    return {
        "loss",
        "rdma statistic show before and after a run: packet_seq_err, out_of_sequence and local_ack_timeout_err grow",
        {lossy("Loss on one link", nic_of(gpus_.front())), lossy("Loss on every host's links", "*.nic*")}};
  }

  Suspect no_nvls() const {
    return {"no NVLS",
            "NCCL_DEBUG=INFO all_reduce_perf ... | grep NVLS should say that multicast is available; check "
            "NCCL_NVLS_ENABLE",
            {{"No NVLS", {"nccl.algorithm=auto", simulation_.excluding({"nvls", "nvls-tree"})}}}};
  }

  Suspect slow_nvlink() const {
    return {"NVLinks down",
            "nvidia-smi nvlink -s and nvidia-smi topo -m on every host; check NCCL_P2P_DISABLE",
            {{"Half of one GPU's NVLinks down",
              change_at(name_of_gpu(gpus_.front()), "nvlink: " + show(simulation_.host().nvlink * 0.5))},
             {"NVLink not in use", {"host.interconnect=pcie"}}}};
  }

 private:
  static Changes change_at(const std::string& gpus, const std::string& setting) {
    return {fmt::format("host.at={{\"{}\": {{{}}}}}", gpus, setting)};
  }
  std::string name_of_gpu(GpuId gpu) const { return simulation_.experiment().servers().name(gpu); }
  std::string nic_of(GpuId gpu) const {
    return topology_.name(simulation_.experiment().servers().nics_of(gpu).front());
  }

  const TestSimulation& simulation_;
  const Topology& topology_;
  std::vector<GpuId> gpus_;  ///< Where a fault of one GPU or NIC is tried.
};

}  // namespace

Hypothesis Hypothesis::with_loss_rate(double rate) const {
  const std::string percent = fmt::format("{:.2g}%", 100 * rate);
  Hypothesis whole = *this;
  whole.description += ", of about " + percent;
  whole.changes.push_back("faults.suspect.rate=" + percent);
  return whole;
}

std::vector<Suspect> usual_suspects(const TestSimulation& simulation, const Timings& healthy) {
  if (simulation.host().is_plain()) return {};
  const SuspectList list(simulation);
  std::vector<Suspect> all;
  if (simulation.crosses_network()) {
    all = {list.too_few_nics(), list.slow_link(),  list.wrong_socket(),
           list.slow_pcie(),    list.collisions(), list.loss()};
  }
  if (std::ranges::any_of(healthy, [](const auto& timing) { return timing.second.method.starts_with("nvls"); })) {
    all.push_back(list.no_nvls());
  }
  if (simulation.ranks() > static_cast<std::int64_t>(simulation.hosts())) all.push_back(list.slow_nvlink());
  return all;
}

}  // namespace fabricsim
