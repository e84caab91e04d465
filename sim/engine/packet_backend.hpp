#pragma once

#include "engine/backend.hpp"
#include "fabric/connections.hpp"

namespace fabricsim {

/// Packet fidelity: every message goes through the fabric.
class PacketBackend : public NetworkBackend {
 public:
  PacketBackend(const Experiment& experiment, Random random, OnNotice on_notice, const Scheduling& scheduling);

  Id open(const Network::Connection& connection, const Experiment::JobPlan& job) override;
  void post(Time now, Id id, Bytes size) override;
  void transfer(Time now, const Plan& plan, const std::vector<Id>& ids, OnTransferred on_transferred) override;

  Time next_step() const override { return fabric_.next_step(); }
  Time step_length() const override { return fabric_.step_length(); }
  void step(Time now) override;

  Delivery delivered(Id id) const override { return connections_.delivered(id); }
  std::vector<double> delivered_by_job(Time time) const override;
  void read_ports(Time time, FabricReading& reading) const override { fabric_.read(time, reading); }
  std::vector<SenderReading> read_senders() const override;
  TimeUse time_use(Id id, Time now) const override;
  std::optional<std::string> describe_deadlock() const override { return fabric_.describe_deadlock(); }
  void fill_counters(RunResult& result) override;

 protected:
  const Fabric& fabric() const { return fabric_; }
  /// As `Sender::hold`.
  void hold(Id id, Time from, Time until) {
    for (const QpId qp : connections_.qps_of(id)) fabric_.hold(qp, from, until);
  }

 private:
  struct ByteCounts {
    std::size_t job;
    Bytes posted = 0;
    Bytes counted = 0;  ///< Towards the job's total.
  };

  PcieLimits pcie_limits(const Network::Connection& connection) const;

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

}  // namespace fabricsim
