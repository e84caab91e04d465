#include "engine/backend.hpp"
#include "fabric/connections.hpp"

namespace fabricsim {
namespace {

class PacketBackend : public NetworkBackend {
 public:
  PacketBackend(const Experiment& experiment, Random random, OnNotice on_notice, const Scheduling& scheduling)
      : fabric_(experiment.provisioning(), experiment.faults(), experiment.settings().host->latency, random,
                scheduling),
        connections_(fabric_),
        servers_(experiment.servers()),
        on_notice_(std::move(on_notice)),
        senders_to_watch_(experiment.settings().record.senders),
        opened_by_job_(experiment.jobs().size()),
        delivered_by_job_(experiment.jobs().size()) {}

  Id open(const Network::Connection& connection, const Experiment::JobPlan& job) override {
    const Id id = connections_.open(connection.from, connection.to, *job.transport, job.lane,
                                    connection.splits_messages, job.transport->qps(), pcie_limits(connection));
    if (opened_by_job_[job.index]++ < senders_to_watch_) {
      watched_.emplace_back(id, PeerConnection{connection.from, connection.to});
    }
    byte_counts_.push_back({job.index});
    return id;
  }
  void post(Time now, Id id, Bytes size) override {
    connections_.post(now, id, size);
    ByteCounts& counts = byte_counts_[id];
    if (counts.counted == counts.posted && size > 0) undelivered_.push_back(id);
    counts.posted += size;
    ++messages_;
  }
  void transfer(Time /*now*/, const Plan& /*plan*/, const std::vector<Id>& /*ids*/,
                OnTransferred /*on_carried*/) override {
    ensure(false, "a whole collective was handed to the packet fabric");
  }

  Time next_step() const override { return fabric_.next_step(); }
  Time step_length() const override { return fabric_.step_length(); }

  void step(Time /*now*/) override {
    for (const Notice& notice : fabric_.step()) {
      const bool about_a_message = notice.kind == Notice::Kind::arrived || notice.kind == Notice::Kind::acknowledged;
      for (int count = about_a_message ? connections_.count(notice) : 1; count > 0; --count) {
        on_notice_(connections_.owner(notice.qp), notice.time, notice.kind);
      }
    }
  }

  Delivery delivered(Id id) const override { return connections_.delivered(id); }

  std::vector<double> delivered_by_job(Time /*time*/) const override {
    std::erase_if(undelivered_, [this](Id id) {
      ByteCounts& counts = byte_counts_[id];
      const Bytes bytes = delivered(id).bytes;
      delivered_by_job_[counts.job] += static_cast<double>(bytes - std::exchange(counts.counted, bytes));
      return bytes == counts.posted;
    });
    return delivered_by_job_;
  }

  void read_ports(Time time, FabricReading& reading) const override { fabric_.read(time, reading); }

  std::vector<SenderReading> read_senders() const override {
    std::vector<SenderReading> readings;
    readings.reserve(watched_.size());
    for (const auto& [id, ends] : watched_) {
      const Sender& sender = fabric_.sender(connections_.qps_of(id).front());
      readings.push_back({ends.from, ends.to, sender.limit(), sender.has_messages()});
    }
    return readings;
  }

  TimeUse time_use(Id id, Time now) const override {
    TimeUse use;
    for (const QpId qp : connections_.qps_of(id)) use += fabric_.sender(qp).time_use(now);
    return use;
  }

  std::optional<std::string> describe_deadlock() const override { return fabric_.describe_deadlock(); }

  void fill_counters(RunResult& result) override {
    result.ports = fabric_.port_counters(result.end);
    result.retransmits = fabric_.total(&Endpoint::retransmits);
    result.timeouts = fabric_.total(&Endpoint::timeouts);
    result.messages = messages_;
    result.frames = fabric_.frames();
    ensure(result.frames.balances(), "the packets sent are not those delivered, dropped and under way");
    result.faults_not_met = fabric_.faults_not_met(result.end);
  }

 private:
  struct ByteCounts {
    std::size_t job;
    Bytes posted = 0;
    Bytes counted = 0;  ///< Towards the job's total.
  };

  PcieLimits pcie_limits(const Network::Connection& connection) const {
    const GpuPath gpu_path = gpu_path_of(connection, servers_);
    return {connection.waits_for_pcie ? servers_.pcie_bottleneck(connection.from, gpu_path.sender)
                                      : servers_.pcie_rate(connection.from, gpu_path.sender),
            servers_.pcie_bottleneck(connection.to, gpu_path.receiver)};
  }

  Fabric fabric_;
  Connections connections_;
  const ServerModel& servers_;
  std::int64_t messages_ = 0;
  OnNotice on_notice_;
  std::size_t senders_to_watch_;
  std::vector<std::size_t> opened_by_job_;
  // Brought up to date when read, by a look at only the connections that had something left to deliver.
  mutable std::vector<double> delivered_by_job_;
  mutable std::vector<ByteCounts> byte_counts_;
  mutable std::vector<Id> undelivered_;
  std::vector<std::pair<Id, PeerConnection>> watched_;
};

}  // namespace

std::unique_ptr<NetworkBackend> make_packet_backend(const Experiment& experiment, Random random,
                                                    NetworkBackend::OnNotice on_notice, const Scheduling& scheduling) {
  return std::make_unique<PacketBackend>(experiment, random, std::move(on_notice), scheduling);
}

}  // namespace fabricsim
