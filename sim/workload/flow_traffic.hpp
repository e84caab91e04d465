#pragma once

#include "workload/job.hpp"

namespace fabricsim {

/// One message on a connection of its own.
struct Flow {
  NodeId from;
  NodeId to;
  Bytes size;
  Time start{};
  std::string name{};
  std::string key{};
  std::vector<std::uint32_t> after{};  ///< Flows that must end first.
};

/// Throws InputError if the flows wait for each other in a circle.
std::unique_ptr<Traffic> make_flow_traffic(std::vector<Flow> flows);

}  // namespace fabricsim
