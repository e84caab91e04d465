#pragma once

#include <functional>
#include <string>

#include "workload/nccl/plan.hpp"

namespace fabricsim {

/// All that a job knows of the network. Each job has its own.
class Network {
 public:
  using ConnectionId = std::uint32_t;

  /// A connection lasts for the whole job, and calls back once per message, in the order sent.
  struct Connection {
    NodeId from;
    NodeId to;
    bool splits_messages = true;  ///< Over its QPs, if it has several; otherwise whole messages take turns.
    std::string name{};
    std::function<void()> on_arrived{};
    std::function<void()> on_acknowledged{};
    std::optional<GpuId> from_gpu{};  ///< By default, the first that the NIC serves.
    std::optional<GpuId> to_gpu{};
    bool waits_for_pcie = false;  ///< Its job posts no faster than PCIe carries.
  };

  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  virtual ConnectionId connect(Connection connection) = 0;
  virtual void send(ConnectionId connection, Bytes size) = 0;
  virtual Time now() const = 0;
  virtual void after(Time delay, std::function<void()> action) = 0;
  /// The job has done what it set out to do.
  virtual void finish() = 0;

  /// When these GPUs, starting together, will all have done so much work, counted at their full speed.
  virtual Time compute(std::span<const GpuId> gpus, Time start, Time work) = 0;
  /// Queues for a resource inside a host, from `since` on. Returns when that turn will be over.
  virtual Time occupy(ServerModel::Resource resource, Time since, Time duration) = 0;

  /// At flow fidelity a collective is not sent slice by slice, but handed over whole.
  virtual bool takes_plans() const = 0;
  /// The plan must outlive the job, and its wires be the job's first connections.
  virtual void carry(const Plan& plan, std::function<void()> on_done) = 0;
};

}  // namespace fabricsim
