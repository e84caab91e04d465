#pragma once

#include <deque>

#include "fabric/settings.hpp"
#include "topology/topology.hpp"

namespace fabricsim {

/// The switch settings in force at each port, once the exceptions under `switch.at` are applied.
class LocalSettings {
 public:
  struct Local {
    SwitchSettings settings;
    std::string key;  ///< Of the last `switch.at` entry that applies, for error messages.
    bool has_own_buffer = false;
  };

  /// Throws InputError for a place that names no switch.
  LocalSettings(const Topology& topology, const Switches& switches);
  LocalSettings(const LocalSettings&) = delete;
  LocalSettings& operator=(const LocalSettings&) = delete;

  const Local& at(PortId port) const { return *by_port_[port]; }

 private:
  void apply(const SwitchSettings& exception, const std::string& key, const std::vector<PortId>& ports);

  std::deque<Local> distinct_;
  std::vector<const Local*> by_port_;
};

}  // namespace fabricsim
