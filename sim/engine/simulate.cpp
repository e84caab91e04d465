#include "engine/simulate.hpp"

#include <simgrid/version.h>
#include <xbt/log.h>

#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/NetZone.hpp>

#include "engine/job_runner.hpp"
#include "engine/recorder.hpp"

namespace fabricsim {
namespace {

namespace s4u = simgrid::s4u;

// SimGrid 4 renamed these.
#if SIMGRID_VERSION_MAJOR >= 4
constexpr const char* timing_precision = "precision/timing";
s4u::Host* add_launcher(s4u::Engine& engine) { return engine.get_netzone_root()->add_host("launcher", 1.0); }
void add_actor(s4u::Host* host, const std::string& name, const std::function<void()>& code) {
  host->add_actor(name, code);
}
#else
constexpr const char* timing_precision = "surf/precision";
s4u::Host* add_launcher(s4u::Engine& /*engine*/) {
  return s4u::create_full_zone("cluster")->create_host("launcher", 1.0);
}
void add_actor(s4u::Host* host, const std::string& name, const std::function<void()>& code) {
  s4u::Actor::create(name, host, code);
}
#endif

class Simulation {
 public:
  Simulation(const Experiment& experiment, std::uint64_t seed, const SimulationOptions& options)
      : experiment_(experiment),
        options_(options),
        backend_(make_backend(Random(seed))),
        servers_(experiment),
        model_(std::make_shared<FabricModel>(*backend_, experiment.settings().stop,
                                             FabricModel::Hooks{[this] { before_step(); }, [this] { cut_short(); }})) {
    std::vector<std::unique_ptr<Traffic>> traffic = experiment.lay_out(seed);
    const JobRunner::Context context{experiment, *model_, *backend_, owners_, servers_};
    for (const Experiment::JobPlan& plan : experiment.jobs()) {
      jobs_.emplace_back(context, plan, std::move(traffic[jobs_.size()]));
    }
    if (!options.records) return;
    Time start = never;
    Time expected{};
    for (const Experiment::JobPlan& plan : experiment.jobs()) {
      start = std::min(start, plan.job->start);
      expected = std::max(expected, jobs_[plan.index].estimate().value_or(Time{}));
    }
    recorder_.emplace(experiment, *backend_, start, expected);
  }

  void run(s4u::Engine& engine) {
    s4u::Host* const launcher = add_launcher(engine);
    launcher->get_englobing_zone()->seal();
    engine.add_model(model_);

    running_ = jobs_.size();
    for (std::size_t index = 0; index < jobs_.size(); ++index) {
      JobRunner& job = jobs_[index];
      if (const auto earlier = experiment_.jobs()[index].after) {
        job.follow(jobs_[*earlier]);
      } else {
        job.start_when_due();
      }
      add_actor(launcher, experiment_.jobs()[index].name, [this, &job] {
        job.live();
        if (--running_ == 0) model_->close();
      });
    }
    engine.run();
  }

  RunResult result() {
    RunResult result;
    result.start = result.end = model_->now();
    if (recorder_) result.series = recorder_->finish(result.end);
    result.host_busy = servers_.busy_seconds();
    backend_->wind_up(result);
    std::erase_if(result.faults_not_met, [&](const std::string& name) { return servers_.has_met(name); });
    for (const JobRunner& job : jobs_) {
      result.jobs.push_back(job.result());
      if (!recorder_) result.jobs.back().spans.clear();
      result.start = std::min(result.start, result.jobs.back().start.value_or(never));
      result.packets += job.delivered().packets;
    }
    return result;
  }

 private:
  std::unique_ptr<NetworkBackend> make_backend(Random random) {
    const auto pass_on = [this](NetworkBackend::Id id, Time time, Notice::Kind kind) {
      owners_[id].job->notify(owners_[id].connection, time, kind);
    };
    return experiment_.is_flow() ? make_flow_backend(experiment_, random, pass_on)
                                 : make_packet_backend(experiment_, random, pass_on, options_.scheduling);
  }

  void before_step() {
    if (recorder_) recorder_->catch_up(model_->now());
    const auto now = std::chrono::steady_clock::now();
    if (!options_.on_progress || now - reported_at_ < 200ms) return;
    reported_at_ = now;
    Bytes bytes = 0;
    for (const JobRunner& job : jobs_) bytes += job.delivered().bytes;
    options_.on_progress(bytes);
  }

  void cut_short() {
    const Time stop = experiment_.settings().stop;
    const std::string reason =
        stop < never ? "still running at the stop time, " + show(stop) : "simulated time ran out, after about 53 days";
    const std::optional<std::string> deadlock = backend_->describe_deadlock();
    for (JobRunner& job : jobs_) {
      job.cut_short(deadlock ? Status::deadlock : Status::unfinished, deadlock.value_or(reason));
    }
  }

  const Experiment& experiment_;
  const SimulationOptions& options_;
  std::unique_ptr<NetworkBackend> backend_;
  ServerState servers_;
  std::vector<JobRunner::Owner> owners_;
  std::shared_ptr<FabricModel> model_;
  std::deque<JobRunner> jobs_;
  std::optional<Recorder> recorder_;
  std::size_t running_ = 0;
  std::chrono::steady_clock::time_point reported_at_ = std::chrono::steady_clock::now();
};

}  // namespace

RunResult simulate(const Experiment& experiment, std::uint64_t seed, const SimulationOptions& options) {
  xbt_log_control_set("root.thresh:warning");
  s4u::Engine engine("fabricsim");
  s4u::Engine::set_config(timing_precision, 1e-12);
  s4u::Engine::set_config("contexts/stack-size", 512);
#ifdef FABRICSIM_SANITIZED
  s4u::Engine::set_config("contexts/factory:thread");  // A sanitizer cannot follow SimGrid's own switching of stacks.
#endif
  Simulation simulation(experiment, seed, options);
  simulation.run(engine);
  return simulation.result();
}

}  // namespace fabricsim
