#pragma once

#include <unordered_map>

#include "core/ring.hpp"
#include "workload/job.hpp"

namespace fabricsim {

/// Where and how a user's MPI or S4U program runs. Only the command line says which program that is.
struct Program {
  std::string kind;  ///< "mpi" or "s4u".
  std::vector<HostId> hosts;
  int ranks_per_host = 1;
  std::vector<std::string> args{};
  bool measures_computation = false;
};

/// The messages between a program's hosts. What they are is known only as it runs.
class ProgramTraffic : public Traffic {
 public:
  ProgramTraffic(Program its_program, const ServerModel& servers);

  /// A connection between each pair of neighbours, without bytes, so that their routes are checked.
  std::vector<Demand> demands() const override;
  void start(Network& network) override;

  /// The NICs that a message between these hosts should take now.
  std::pair<NodeId, NodeId> choose_nics(HostId from, HostId to) const;
  bool is_connected(NodeId from, NodeId to) const { return connections_.contains(key_of(from, to)); }
  void send(NodeId from, NodeId to, Bytes size, const std::function<void()>& on_arrived);
  /// Between two ranks or actors of one host.
  void copy(Bytes size, std::function<void()> on_arrived);

  const Program program;
  std::function<void()> on_start = [] {};

 private:
  struct Connection {
    Network::ConnectionId id;
    Ring<std::function<void()>> unarrived{};
    Ring<Bytes> unacknowledged{};
  };

  static std::uint64_t key_of(NodeId from, NodeId to) { return (std::uint64_t{from} << 32U) | to; }

  const ServerModel& servers_;
  std::uint32_t rails_;  ///< The first so many NICs of each host are used.
  Network* network_ = nullptr;
  std::unordered_map<std::uint64_t, Connection> connections_;
  std::vector<Bytes> unacknowledged_;  ///< By sending NIC.
};

}  // namespace fabricsim
