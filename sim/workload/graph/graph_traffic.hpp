#pragma once

#include "workload/graph/graph.hpp"
#include "workload/job.hpp"

namespace fabricsim {

/// The traffic of a job that runs this graph.
std::unique_ptr<Traffic> make_graph_traffic(Graph graph, Traffic::Facts facts);

}  // namespace fabricsim
