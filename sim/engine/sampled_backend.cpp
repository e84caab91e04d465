#include "engine/sampled_backend.hpp"

#include "sampling/thresholds.hpp"

namespace fabricsim {

SampledBackend::SampledBackend(const Experiment& experiment, Random random, const OnNotice& on_notice,
                               const Scheduling& scheduling, const Traffics& traffic)
    : PacketBackend(
          experiment, random,
          [this, on_notice](Id id, Time time, Notice::Kind kind) {
            if (kind == Notice::Kind::acknowledged && !jobs_[job_of_[id]].has_collectives) {
              background_.on_message_acknowledged(time);
            }
            on_notice(id, time, kind);
          },
          scheduling),
      experiment_(experiment),
      traffic_(traffic),
      random_(random.stream("sampling")),
      paths_(experiment.provisioning(), experiment.faults(), random),
      forecast_(experiment, traffic),
      sampler_(experiment.settings().sampling, forecast_.allowed_share(), experiment.faults(), random_.stream("paces")),
      ledger_(experiment.topology(), paths_, [this](Id id) { return time_use(id, now_); }),
      next_fault_change_(sampler_.next_fault_change({})),
      bytes_per_reading_(
          threshold::packets_per_port_reading *
          static_cast<double>(std::ssize(experiment.topology().ports()) * experiment.provisioning().largest_frame())) {
  for (std::size_t job = 0; job < traffic.size(); ++job) {
    jobs_.push_back({&ledger_.open(job), &ledger_.open(job)});
    traffic[job]->for_each_plan([&](const Plan& plan, double times) {
      if (plan.phases.empty()) return;
      sampler_.add(job, plan, times, *experiment.jobs()[job].transport, experiment.topology().capacity(0));
      jobs_[job].has_collectives = true;
    });
  }
  for (const Sampler::Series& series : sampler_.all()) {
    progress_.push_back({.expected = series.times * forecast_.expected_share(series.plan, series.times)});
  }
}

double SampledBackend::bytes_left_to_play() const {
  constexpr double unforeseen = 0.25;  // So that a plan that outruns its forecast still has some way to go.
  double bytes = 0;
  for (const Sampler::Series& series : sampler_.all()) {
    const Progress& progress = progress_[series.id];
    const double left = std::max(0.0, series.times - progress.done);
    const double at_least = unforeseen * progress.expected * left / std::max(series.times, 1.0);
    bytes += std::min(left, std::max(progress.expected - progress.copied, at_least)) *
             static_cast<double>(series.volume.sent);
  }
  return bytes;
}

double SampledBackend::share_done(Time now, const Workload& work) const {
  const std::vector<double> by_job = PacketBackend::delivered_by_job(now);
  double played = 0;
  double plain_left = work.bytes;
  for (std::size_t job = 0; job < jobs_.size(); ++job) {
    played += by_job[job];
    if (!jobs_[job].has_collectives) plain_left -= by_job[job];
  }
  for (const Sampler::Series& series : sampler_.all()) {
    plain_left -= series.times * static_cast<double>(series.volume.sent);
  }
  return played / (1 + played + std::max(0.0, plain_left) + bytes_left_to_play());
}

NetworkBackend::Id SampledBackend::open(const Network::Connection& connection, const Experiment::JobPlan& job) {
  job_of_.push_back(static_cast<std::uint32_t>(job.index));
  paths_.open(connection.from, connection.to, *job.transport, job.lane, connection.splits_messages);
  return PacketBackend::open(connection, job);
}

void SampledBackend::post(Time now, Id id, Bytes size) {
  PacketBackend::post(now, id, size);
  const JobState& job = jobs_[job_of_[id]];
  if (job.has_collectives || sampler_.all().empty()) return;
  on_sent(now, *job.once, id, size);
  has_met_silence_ = has_met_silence_ || background_.last_silence(now) == now;
  background_.on_message_posted(now);
}

/// What a change of the faults does to the traffic under way happens once, and must not be counted with a sample.
void SampledBackend::step(Time now) {
  if (now + step_length() > next_fault_change_) {
    settle(now);
    ledger_.disown_recent();
    paths_.follow_faults(std::max(now, next_fault_change_));
    next_fault_change_ = sampler_.next_fault_change(std::max(now, next_fault_change_));
  }
  PacketBackend::step(now);
}

Ledger::Account& SampledBackend::account_of(const Sampler::Segment& segment) {
  if (!segment.account) return *jobs_[segment.series->job].once;
  Ledger::Account*& account = accounts_[*segment.account];
  if (account == nullptr) account = &ledger_.open(segment.series->job);
  return *account;
}

void SampledBackend::on_sent(Time now, Ledger::Account& account, Id id, Bytes size) {
  if (unsettled_bytes_ >= bytes_per_reading_) {
    settle(now);
    take_snapshot(now);
  }
  unsettled_bytes_ += static_cast<double>(std::max(size, experiment_.provisioning().largest_frame()));
  ledger_.on_sent(account, id, size);
}

void SampledBackend::on_background_sent(Time now, std::size_t job, Id id, Bytes size) {
  on_sent(now, *jobs_[job].background, id, size);
  on_skipped(*jobs_[job].background, -static_cast<double>(size));
}

void SampledBackend::on_skipped(Ledger::Account& account, double bytes) {
  account.skip(bytes);
  jobs_[account.job].extra_bytes += bytes;
}

void SampledBackend::on_silence(const Sampler::Series& series, Time now) {
  JobState& job = jobs_[series.job];
  if (std::exchange(progress_[series.id].held_at, job.slices) == job.slices || !series.uses_network()) return;
  series.plan.for_each_crossing([&](const Pipeline& /*pipeline*/, const Hop& hop, Bytes /*volume*/) {
    Hold& held = job.holds.try_emplace(hop.connection, Hold{now}).first->second;
    if (std::ranges::count(held.silent, &series) == 0) held.silent.push_back(&series);
  });
}

void SampledBackend::on_slice_posted(Time now, std::size_t job, PeerConnectionId connection, Id id) {
  ++jobs_[job].slices;
  const auto held = jobs_[job].holds.extract(connection);
  if (!held) return;
  Time until = held.mapped().since;
  for (const Sampler::Series* const series : held.mapped().silent) {
    until = std::max(until, series->presence.under_way > 0 ? now : series->presence.ended);
  }
  hold(id, held.mapped().since, std::min(until, background_.last_silence(now)));
}

void SampledBackend::on_segment_end(const Sampler::Segment& segment, Time now) {
  Progress& progress = progress_[segment.series->id];
  const Segments& segments = segment.series->segments;
  // Whole collectives are counted exactly, so that their bytes are.
  progress.done = segment.index + 1 == segments.size() ? std::round(progress.done + segments.work(segment.index))
                                                       : progress.done + segments.work(segment.index);
  progress.end = now;
}

/// A timeout needs the loss of a QP's last packet or of its ACK, or else two losses, which is allowed as much again.
double SampledBackend::timeout_chance(Id id) {
  if (experiment_.faults().faults().empty()) return 0;
  const FlowConnection& connection = paths_.connection(id);
  const Loss loss = connection.loss_of(std::nullopt);
  return 2 * (loss.data.chance + loss.reply.chance) * static_cast<double>(connection.splits ? connection.qps() : 1);
}

void SampledBackend::settle(Time now) {
  now_ = now;
  unsettled_bytes_ = 0;
  const std::vector<PortCounters> ports = fabric().port_counters(now);
  std::vector<Counts> totals(ports.begin(), ports.end());
  for (NodeId nic = 0; nic < experiment_.topology().nics(); ++nic) {
    Counts& counts = totals[experiment_.topology().port_id(nic, 0)];
    counts.values[Counts::retransmits] = static_cast<double>(fabric().endpoint(nic).retransmits);
    counts.values[Counts::timeouts] = static_cast<double>(fabric().endpoint(nic).timeouts);
  }
  ledger_.settle(now, std::move(totals));
}

/// Each sample that is being played keeps its first few snapshots, and later ones replace them at random.
void SampledBackend::take_snapshot(Time now) {
  constexpr std::size_t most_kept = 16;
  FabricReading reading;
  PacketBackend::read_ports(now, reading);
  const auto snapshot = std::make_shared<Snapshot>(Snapshot{{}, PacketBackend::read_senders()});
  for (PortId port = 0; port < reading.ports.size(); ++port) {
    if (reading.ports[port].queue > 0) snapshot->queues.emplace_back(port, reading.ports[port].queue);
  }
  for (const auto& [id, account] : accounts_) {
    if (account->segments_open == 0) continue;
    auto& kept = snapshots_[id];
    (kept.size() < most_kept ? kept.emplace_back() : kept[random_.below(most_kept)]) = snapshot;
  }
}

/// That of the largest collective that sends nothing.
const SampledBackend::Snapshot* SampledBackend::stand_in() const {
  if (background_.silent().empty()) return nullptr;
  const Sampler::Segment& segment = std::ranges::max(background_.silent(), {}, [](const Background::Skipped* each) {
                                      return each->segment().series->volume.sent;
                                    })->segment();
  const auto found = snapshots_.find(segment.account.value());
  return found == snapshots_.end() ? nullptr : found->second[readings_ % found->second.size()].get();
}

std::vector<double> SampledBackend::delivered_by_job(Time time) const {
  std::vector<double> bytes = PacketBackend::delivered_by_job(time);
  for (const Background::Skipped* const collective : background_.skipped()) {
    bytes[collective->segment().series->job] += collective->uncounted_bytes(time);
  }
  for (std::size_t job = 0; job < bytes.size(); ++job) bytes[job] += jobs_[job].extra_bytes;
  return bytes;
}

void SampledBackend::read_ports(Time time, FabricReading& reading) const {
  PacketBackend::read_ports(time, reading);
  ++readings_;
  if (const Snapshot* const snapshot = stand_in()) {
    for (const auto& [port, queue] : snapshot->queues) reading.ports[port].queue = queue;
  }
  last_reading_.ports.resize(reading.ports.size());
  Counts total;
  std::map<const Ledger::Account*, double> pending;
  for (const Background::Skipped* const collective : background_.skipped()) {
    pending[accounts_.at(collective->segment().account.value())] += collective->uncounted_bytes(time);
  }
  for (PortId port = 0; const Counts& extra : ledger_.corrections(pending)) {
    total.add(extra, 1);
    Time& paused = reading.ports[port].paused;
    const Time before = last_reading_.ports[port++].paused;
    paused = std::clamp(paused + from_seconds(extra.values[Counts::seconds_paused]), before, before + time - read_at_);
  }
  const auto extended = [&](std::int64_t FabricReading::* count, double extra) {
    reading.*count = std::max<std::int64_t>(last_reading_.*count, reading.*count + std::llround(extra));
  };
  extended(&FabricReading::pauses, total.of(&PortCounters::pauses));
  extended(&FabricReading::marks, total.of(&PortCounters::ecn_marked));
  extended(&FabricReading::drops, total.of(&PortCounters::drops_fault) + total.of(&PortCounters::drops_buffer));
  last_reading_ = reading;
  read_at_ = time;
}

std::vector<NetworkBackend::SenderReading> SampledBackend::read_senders() const {
  std::vector<SenderReading> readings = PacketBackend::read_senders();
  if (const Snapshot* const snapshot = stand_in()) std::ranges::copy(snapshot->senders, readings.begin());
  return readings;
}

}  // namespace fabricsim
