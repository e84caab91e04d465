#include "workload/training/steps.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "workload/training/crew.hpp"

namespace fabricsim {
namespace {

constexpr std::int64_t most_ranks_shown = 16;
constexpr std::size_t most_spans = 600;

class TrainingTraffic : public Traffic {
 public:
  TrainingTraffic(const Cluster& cluster, const Grid& grid, const std::vector<GpuId>& gpus,
                  std::vector<Program> programs, const TrainingReport& report, Remarks remarks)
      : crew_(cluster, grid, gpus, std::move(programs), report.steps),
        gpus_(gpus),
        report_(report),
        remarks_(std::move(remarks)),
        states_(crew_.workers().size()) {
    // The first worker of each stage, or of every few.
    const std::int64_t stride = divide_up(grid.size().pp, most_ranks_shown);
    for (WorkerId id = 0; id < states_.size(); ++id) {
      const Rank rank = crew_.workers()[id].first_rank;
      const Grid::Position at = grid.position_of(rank);
      if (at.cp == 0 && at.dp == 0 && at.pp % stride == 0) states_[id].shown_as = rank;
    }
  }

  std::vector<Demand> demands() const override { return crew_.nccl().demands(); }
  double handovers() const override { return crew_.nccl().handovers(); }
  std::string describe() const override { return remarks_.description; }
  std::optional<std::string> caveat() const override { return remarks_.caveat; }
  std::vector<GpuId> gpus() const override { return gpus_; }
  std::optional<TrainingReport> training() const override { return report_; }

  std::vector<Span> spans() const override {
    std::vector<Span> all;
    for (const State& state : states_) std::ranges::copy(thin_out(state.spans, most_spans), std::back_inserter(all));
    return all;
  }

  void start(Network& network) override {
    network_ = &network;
    crew_.start(network, [this](WorkerId worker, Stream stream) { on_done(worker, stream); });
    begin_step();
  }

  std::string describe_waits() const override {
    constexpr std::size_t most_named = 3;
    std::map<std::string, std::vector<WorkerId>> waiters;
    for (WorkerId id = 0; id < states_.size(); ++id) {
      if (states_[id].is_waiting) waiters[describe_wait(id)].push_back(id);
    }
    std::vector<std::string> parts;
    for (const auto& [awaited, workers] : waiters) {
      std::vector<std::string> names;
      for (const WorkerId id : workers | std::views::take(most_named)) {
        const Crew::Worker& worker = crew_.workers()[id];
        names.push_back(fmt::format("rank {} on {}", worker.first_rank, crew_.nccl().servers().name(worker.gpus[0])));
      }
      const std::size_t others = workers.size() * crew_.workers().front().gpus.size() - names.size();
      parts.push_back(fmt::format("waiting for {}: {}{}", awaited, join(names, ", "),
                                  others > 0 ? " and " + counted(others, "other rank") : ""));
    }
    return parts.empty() ? "" : fmt::format("in step {}, {}", step_ + 1, join(parts, "; "));
  }

 private:
  using WorkerId = Crew::WorkerId;
  using Instruction = Program::Instruction;

  /// A worker's clock runs ahead of the simulation's for as long as what it does concerns nobody else.
  struct State {
    std::size_t next = 0;
    Time clock{};
    bool is_waiting = false;
    std::array<Ring<Time>, 2> sent{};       ///< When its neighbours sent what it has yet to take, forward and backward.
    std::array<std::int64_t, 2> arrived{};  ///< How many of those are here.
    std::vector<std::optional<Time>> tp_times{};  ///< By kind, once one has been seen undisturbed.
    std::optional<Time> timing_tp_since{};
    std::optional<Time> skipped_tp_ends{};
    std::optional<Rank> shown_as{};  ///< While its first step is being recorded.
    std::vector<Span> spans{};
  };

  static std::size_t direction(Stream stream) { return stream == Stream::forward ? 0 : 1; }
  const Program& program(WorkerId id) const { return *crew_.workers()[id].program; }
  State& neighbour(WorkerId id, Stream stream) { return states_[crew_.workers()[id].neighbours.at(direction(stream))]; }
  std::uint32_t kind_at(WorkerId id, Stream stream, std::int64_t count) const {
    const std::vector<std::uint32_t>& order = program(id).queue(stream).order;
    return order[count % std::ssize(order)];
  }

  /// Every step ends with all the ranks agreeing on the gradients' norm, so they begin the next together.
  void begin_step() {
    at_work_ = states_.size();
    for (State& state : states_) {
      spend(state, Activity::bubble, step_ == 0 ? state.clock : network_->now());
      state.clock = network_->now();
      state.next = 0;
      if (step_ > 0) state.shown_as.reset();
    }
    if (step_ == report_.steps) return network_->finish();
    network_->after({}, [this] {
      for (WorkerId id = 0; id < states_.size(); ++id) run(id);
    });
  }

  void spend(State& state, Activity activity, Time until) {
    if (until <= state.clock) return;
    if (state.shown_as) {
      if (state.spans.empty() || state.spans.back().activity != activity) {
        state.spans.push_back({*state.shown_as, activity, state.clock, until});
      }
      state.spans.back().end = until;
    }
    report_.seconds.at(static_cast<std::size_t>(activity)) += to_seconds(until - std::exchange(state.clock, until)) /
                                                              static_cast<double>(report_.steps * std::ssize(states_));
  }

  void run(WorkerId id) {
    State& state = states_[id];
    const std::vector<Instruction>& instructions = program(id).instructions;
    state.is_waiting = false;
    for (;; ++state.next) {
      const bool is_over = state.next == instructions.size();
      if (!is_over && run_ahead(id, instructions[state.next])) continue;
      if (state.clock > network_->now()) return network_->after(state.clock - network_->now(), [this, id] { run(id); });
      if (is_over) break;
      state.is_waiting = !perform(id, instructions[state.next]);
      if (state.is_waiting) return;
    }
    if (--at_work_ > 0) return;
    ++step_;
    begin_step();
  }

  /// Compute, and a tensor-parallel exchange that can only take as long as its like did before, need no event.
  bool run_ahead(WorkerId id, const Instruction& instruction) {
    State& state = states_[id];
    if (instruction.op == Instruction::Op::compute) {
      spend(state, Activity::compute,
            network_->compute(crew_.workers()[id].gpus, state.clock, Time{instruction.amount}));
      return true;
    }
    if (instruction.stream != Stream::tp) return false;
    if (instruction.op == Instruction::Op::wait) {
      if (state.skipped_tp_ends) spend(state, Activity::tp, *state.skipped_tp_ends);
      return std::exchange(state.skipped_tp_ends, std::nullopt).has_value();
    }
    state.tp_times.resize(program(id).queue(Stream::tp).kinds.size());
    const std::optional<Time> known = state.tp_times[kind_at(id, Stream::tp, crew_.launched(id, Stream::tp))];
    if (!known || !crew_.is_tp_undisturbed(id)) return false;
    state.skipped_tp_ends = std::min(never, state.clock + *known);
    crew_.skip_tp(id);
    return true;
  }

  /// Returns false if it must wait.
  bool perform(WorkerId id, const Instruction& instruction) {
    State& state = states_[id];
    const Stream stream = instruction.stream;
    if (instruction.op == Instruction::Op::launch) {
      if (stream == Stream::tp && crew_.is_tp_undisturbed(id)) state.timing_tp_since = network_->now();
      if (activity_of(stream) == Activity::pp) neighbour(id, stream).sent.at(direction(stream)).push(network_->now());
      crew_.launch(id, stream);
      return true;
    }
    // Until the others had their data ready, there was nothing that a faster network could have brought.
    if (instruction.op == Instruction::Op::wait) {
      const std::int64_t earlier = step_ * std::ssize(program(id).queue(stream).order);
      if (crew_.done(id, stream) < earlier + instruction.amount) return false;
      spend(state, Activity::bubble, crew_.last_launch(id, stream, instruction.amount - 1));
    } else {
      if (state.arrived.at(direction(stream)) == 0) return false;
      --state.arrived.at(direction(stream));
      spend(state, Activity::bubble, state.sent.at(direction(stream)).pop());
    }
    spend(state, activity_of(stream), network_->now());
    return true;
  }

  void on_done(WorkerId id, Stream stream) {
    State& state = states_[id];
    if (stream == Stream::tp && state.timing_tp_since) {
      state.tp_times[kind_at(id, stream, crew_.done(id, stream) - 1)] = network_->now() - *state.timing_tp_since;
      state.timing_tp_since.reset();
    }
    if (activity_of(stream) == Activity::pp) {
      ++neighbour(id, stream).arrived.at(direction(stream));
      id = crew_.workers()[id].neighbours.at(direction(stream));
    }
    if (states_[id].is_waiting) run(id);
  }

  std::string describe_wait(WorkerId id) const {
    const Instruction& instruction = program(id).instructions[states_[id].next];
    const Stream stream = instruction.stream;
    if (instruction.op == Instruction::Op::receive) {
      return stream == Stream::forward ? "activations from the stage before" : "gradients from the stage after";
    }
    const Collective collective =
        program(id).queue(stream).kinds[kind_at(id, stream, crew_.done(id, stream))].collective;
    return fmt::format("the {} {}", name_of(activity_of(stream)), name_of(collective));
  }

  Crew crew_;
  std::vector<GpuId> gpus_;
  TrainingReport report_;
  Remarks remarks_;
  std::vector<State> states_;
  Network* network_ = nullptr;
  std::int64_t step_ = 0;
  std::size_t at_work_ = 0;
};

}  // namespace

std::unique_ptr<Traffic> make_training_traffic(const Cluster& cluster, const Grid& grid, const std::vector<GpuId>& gpus,
                                               std::vector<Program> programs, const TrainingReport& report,
                                               Remarks remarks) {
  return std::make_unique<TrainingTraffic>(cluster, grid, gpus, std::move(programs), report, std::move(remarks));
}

}  // namespace fabricsim
