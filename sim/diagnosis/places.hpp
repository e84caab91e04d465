#pragma once

#include "diagnosis/telemetry.hpp"

namespace fabricsim {

/// What was counted against each direction of each cable.
struct Evidence {
  std::vector<double> by_port;  ///< By the port where packets come in.
  bool is_at_one_end;           ///< A faulty node shows only at its own ports, and not at its peers'.
  bool needs_traffic;           ///< An idle link shows nothing.
  double events = INFINITY;     ///< No more links than this can show anything.
};

struct Suspect {
  std::string place;
  double share;          ///< Of the evidence.
  bool is_node = false;  ///< Or several.
};

/// The smallest place that has nearly all the evidence, on enough of its links: a direction, a cable, parallel cables,
/// a node, a host, a plane or a tier. Failing that, the worst cable or, for evidence at one end, the worst node.
Suspect locate(const Telemetry& telemetry, const Evidence& evidence);

}  // namespace fabricsim
