#pragma once

#include <ostream>

#include "topology/survey.hpp"

namespace fabricsim {

/// The tiers as rows of boxes, folded where they are long, with the cables between them in words.
std::string draw_as_text(const Topology& topology, const std::vector<Tier>& tiers);

/// Every node and cable, for Graphviz.
void write_dot(std::ostream& out, const Topology& topology, const std::vector<Tier>& tiers);

/// Every node by tier and every cable, for analysis/ to draw.
void write_layout(std::ostream& out, const Topology& topology, const std::vector<Tier>& tiers,
                  const std::string& title);

}  // namespace fabricsim
