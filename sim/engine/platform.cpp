// SimGrid does not install the header that a network model of our own would need. So all hosts share one link with a
// latency of 30 years, where every communication waits until our fabric has delivered it.

#include "engine/platform.hpp"

#include <fmt/core.h>
#include <simgrid/version.h>

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>
#if SIMGRID_VERSION_MAJOR < 4
#include <simgrid/kernel/resource/NetworkModelIntf.hpp>
#endif

namespace fabricsim {
namespace {

using simgrid::kernel::resource::Action;

// What SimGrid 4 renamed.
#if SIMGRID_VERSION_MAJOR >= 4
constexpr const char* timing_precision = "precision/timing";
s4u::NetZone* add_star_zone(s4u::Engine& engine) { return engine.get_netzone_root()->add_netzone_star("cluster"); }
s4u::Host* add_host(s4u::NetZone& zone, const std::string& name, double flops) { return zone.add_host(name, flops); }
s4u::Link* add_link(s4u::NetZone& zone, const std::string& name) { return zone.add_link(name, 1.0); }
void attach(s4u::NetZone& zone, s4u::Host* host, s4u::Link* link) {
  zone.add_route(host, nullptr, {s4u::LinkInRoute(link)}, true);
}
void on_bandwidth_factor(s4u::NetZone& zone, const auto& callback) { zone.set_bandwidth_factor_cb(callback); }
void start_actor(s4u::Host* host, const std::string& name, const std::function<void()>& code) {
  host->add_actor(name, code);
}
#else
constexpr const char* timing_precision = "surf/precision";
s4u::NetZone* add_star_zone(s4u::Engine& /*engine*/) { return s4u::create_star_zone("cluster"); }
s4u::Host* add_host(s4u::NetZone& zone, const std::string& name, double flops) { return zone.create_host(name, flops); }
s4u::Link* add_link(s4u::NetZone& zone, const std::string& name) { return zone.create_link(name, 1.0); }
void attach(s4u::NetZone& zone, s4u::Host* host, s4u::Link* link) {
  zone.add_route(host->get_netpoint(), nullptr, nullptr, nullptr, {s4u::LinkInRoute(link)}, true);
}
void on_bandwidth_factor(s4u::NetZone& zone, const auto& callback) {
  zone.get_network_model()->set_bw_factor_cb(callback);
}
void start_actor(s4u::Host* host, const std::string& name, const std::function<void()>& code) {
  s4u::Actor::create(name, host, code);
}
#endif

}  // namespace

Communication::Communication(Action& action) : action_(action) { action.ref(); }
Communication::~Communication() { action_.unref(); }

bool Communication::is_under_way() const { return action_.get_state() == Action::State::STARTED; }

void Communication::finish() {
  if (!is_under_way()) return;
  action_.get_model()->get_action_heap().remove(&action_);
  action_.finish(Action::State::FINISHED);
}

void Communication::cancel() {
  if (is_under_way()) action_.cancel();
}

/// SimGrid's models compare times as doubles, which hold a nanosecond for as long as a run can last, and a picosecond
/// for only an hour. Built-in jobs use none of those models.
std::vector<std::string> Platform::configuration(bool runs_program) {
  return {fmt::format("{}:{}", timing_precision, runs_program ? 1e-9 : 1e-12), "network/model:CM02",
          "network/crosstraffic:0"};
}

Platform::Platform(s4u::Engine& engine, const Experiment& experiment) : engine_(engine), zone_(add_star_zone(engine)) {
  const Host& server = experiment.servers().host();
  hosts_.reserve(experiment.topology().hosts());
  for (HostId id = 0; id < experiment.topology().hosts(); ++id) {
    hosts_.push_back(add_host(*zone_, fmt::format("host{}", id), flops_of(server))->set_core_count(server.gpus));
  }
}

void Platform::add_actor(HostId host, const std::string& name, const std::function<void()>& code) const {
  start_actor(hosts_[host], name, code);
}

void Platform::divert_communications(const OnCommunication& on_communication) {
  constexpr double thirty_years = 1e9;
  s4u::Link* const link = add_link(*zone_, "fabric")->set_latency(thirty_years);
  for (s4u::Host* const host : hosts_) attach(*zone_, host, link);

  auto* const model =
      *std::ranges::find(engine_.get_all_models(), "Network_CM02", &simgrid::kernel::resource::Model::get_name);
  // The model asks for this factor just after it has started the communication's action.
  on_bandwidth_factor(*zone_, [model, on_communication](double size, const s4u::Host* from, const s4u::Host* to,
                                                        const auto& /*links*/, const auto& /*zones*/) {
    on_communication(static_cast<HostId>(from->get_netpoint()->id()), static_cast<HostId>(to->get_netpoint()->id()),
                     std::llround(std::clamp(std::ceil(size), 1.0, 1e18)),
                     std::make_unique<Communication>(model->get_started_action_set()->back()));
    return 1.0;
  });
}

void Platform::seal() { zone_->seal(); }

}  // namespace fabricsim
