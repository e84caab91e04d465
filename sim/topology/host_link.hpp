#pragma once

#include "topology/topology.hpp"

namespace fabricsim {

/// A link inside a server, as `nvidia-smi` and `lspci` would show it.
struct HostLink {
  /// Only a NIC that is far from its GPU uses the last two.
  enum class Kind : std::uint8_t { nvlink, pcie, proxy, host_bridge, socket_link };

  Kind kind;
  HostId host;
  std::uint32_t gpu;  ///< Within the host.
  Rate rate;
  double busy_seconds = 0;
};

}  // namespace fabricsim
