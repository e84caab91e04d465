#pragma once

#include <simgrid/forward.h>

#include "experiment/experiment.hpp"

namespace fabricsim {

namespace s4u = simgrid::s4u;

/// One communication between SimGrid's hosts. It lasts until it is finished here, or SimGrid cancels it.
class Communication {
 public:
  explicit Communication(simgrid::kernel::resource::Action& action);
  Communication(const Communication&) = delete;
  Communication& operator=(const Communication&) = delete;
  ~Communication();

  bool is_under_way() const;
  void finish();
  void cancel();

 private:
  simgrid::kernel::resource::Action& action_;
};

/// The cluster as SimGrid sees it: a host for each server, named as in the result files.
class Platform {
 public:
  using OnCommunication = std::function<void(HostId from, HostId to, Bytes size, std::unique_ptr<Communication>)>;

  /// SimGrid's settings, as NAME:VALUE. They must be in force before a Platform is made.
  static std::vector<std::string> configuration(bool runs_program);
  static double flops_of(const Host& host) { return host.tflops * 1e12 * host.efficiency; }

  Platform(s4u::Engine& engine, const Experiment& experiment);

  s4u::Host* host(HostId id) const { return hosts_[id]; }
  void add_actor(HostId host, const std::string& name, const std::function<void()>& code) const;
  /// Hands over every communication that actors begin, in place of timing it by SimGrid's own network model.
  void divert_communications(const OnCommunication& on_communication);
  /// Once all is added.
  void seal();

 private:
  s4u::Engine& engine_;
  s4u::NetZone* zone_;
  std::vector<s4u::Host*> hosts_;
};

}  // namespace fabricsim
