#pragma once

#include "core/random.hpp"
#include "topology/topology.hpp"

// What decides a hashed route. Both fidelities use it, so that a seed makes the same connections collide in each.

namespace fabricsim {

inline std::uint64_t ecmp_salt(const Random& run, NodeId node) { return run.stream("ecmp", node).bits(); }

/// `qp` is 0 unless the switches hash it.
inline std::uint64_t ecmp_hash(std::uint64_t salt, NodeId destination, std::uint16_t source_port, std::uint32_t qp) {
  return scramble(salt + ((std::uint64_t{destination} << 16U) | source_port) + (std::uint64_t{qp} << 38U));
}

inline std::uint16_t first_source_port(const Random& run, NodeId nic) {
  return static_cast<std::uint16_t>(run.stream("source ports", nic).bits());
}

/// The port at which a NIC's round-robin assignment of QPs starts.
inline std::uint32_t first_nic_port(const Random& run, NodeId nic, std::size_t ports) {
  return run.stream("first port", nic).below(ports);
}

}  // namespace fabricsim
