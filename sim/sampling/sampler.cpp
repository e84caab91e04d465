#include "sampling/sampler.hpp"

#include <algorithm>

#include "sampling/thresholds.hpp"

namespace fabricsim {
namespace {

/// Whether congestion control would be as it is if nothing had been skipped: it has been warmed up, or has forgotten.
bool is_over_skips(const Sampler::Series& series, std::size_t index, Time now,
                   const Sampler::Surroundings& surroundings) {
  if (series.last_was_sampled && series.warm_up_left <= Time{}) return true;
  return !series.outcomes.empty() && index == 0 && now - surroundings.last_skip > threshold::congestion_memory;
}

bool fills_pipeline(const Sampler::Series& series, std::size_t index) {
  return series.plan.is_chain ? series.outcomes.empty() : index == 0 && !series.segments.hide_launch();
}

}  // namespace

bool acts_on_fabric(const Fault& fault) { return fault.effect != Fault::Effect::slow_gpu && !fault.is_harmless(); }

bool forbids_skipping(const Fault& fault) {
  return fault.effect == Fault::Effect::pause_storm || fault.loss.every_nth || !fault.loss.nth.empty();
}

double SamplingSettings::played_share(double packets) const {
  return share.value_or(
      std::clamp(threshold::packets_always_affordable / std::max(packets, 1.0), threshold::least_played_share, 1.0));
}

Sampler::Sampler(const SamplingSettings& settings, double played_share, const FaultPlan& faults, Random random)
    : settings_(settings), played_share_(played_share), faults_(faults), random_(random) {}

void Sampler::add(std::size_t job, const Plan& plan, double times, const Transport& transport, Rate nic_rate) {
  const PlanVolume volume(plan);
  const auto [found, is_new] =
      class_numbers_.try_emplace({job, plan.ranks, plan.method.algorithm, volume.moved}, classes_.size());
  if (is_new) classes_.emplace_back();
  by_plan_[&plan] = &series_.emplace_back(Series{
      plan, static_cast<Samples::PlanId>(series_.size()), job, found->second, volume,
      Segments(plan, times, played_share_), times, to_seconds(transport.first_timeout()),
      to_seconds(nic_rate.time_for(volume.sent / plan.ranks)), played_share_ < 1 ? times * played_share_ : INFINITY});
  classes_[found->second].members.push_back(&series_.back());
  classes_[found->second].moved += times * static_cast<double>(volume.moved);
  jobs_[job].settles_slowly = transport.settles_slowly();
  jobs_[job].moved += times * static_cast<double>(volume.moved);
}

bool Sampler::is_minor(const Series& series) const {
  return played_share_ < 1 &&
         classes_[series.plan_class].moved < threshold::minor_volume * played_share_ * jobs_.at(series.job).moved;
}

std::optional<std::vector<bool>> Sampler::faults_in_force(Time now) const {
  std::vector<bool> state;
  for (const FaultPlan::Placed& placed : faults_.faults()) {
    const Fault& fault = *placed.fault;
    if (!acts_on_fabric(fault)) continue;
    state.push_back(fault.schedule().active(now));
    if (state.back() && forbids_skipping(fault)) return std::nullopt;
    if (fault.effect == Fault::Effect::down) state.push_back(fault.schedule().noticed_after(fault.reroute).active(now));
  }
  return state;
}

Time Sampler::next_fault_change(Time now) const {
  Time next = faults_.next_reroute(now);
  for (const FaultPlan::Placed& placed : faults_.faults()) {
    if (acts_on_fabric(*placed.fault)) next = std::min(next, placed.fault->schedule().next_change(now));
  }
  return next;
}

/// Only the past decides a kind. What a segment meets on its way depends on how long it takes, so a choice of samples
/// by that would favour some lengths.
Sampler::KindKey Sampler::with_context(KindKey key, const Series& series, Time since) const {
  for (const PlanClass& other : classes_) {
    key.classes_beside.push_back(&other != &classes_[series.plan_class] && other.presence.since(since));
  }
  const auto crowd = std::ranges::count_if(classes_[series.plan_class].members, [&](const Series* member) {
    return member == &series || member->presence.since(series.last_start);
  });
  key.crowding = std::llround(std::log(static_cast<double>(crowd)) / std::log(threshold::crowding_step));
  key.follows_at_once = !key.is_first || series.presence.since(since);
  return key;
}

/// If each sample stands for r more of a plan's M segments, their total has a relative variance of r / M times that of
/// one. Two standard deviations are to be within the precision.
bool Sampler::is_known(const Kind& kind, const Series& series) const {
  if (kind.samples.size(series.id) < threshold::least_samples) return false;
  if (series.segments.are_short() && series.played < series.allowance / 2) return false;
  const Time part = from_seconds(threshold::most_reused_share * series.times * kind.samples.mean());
  if (can_wait_to_settle(series) && series.sampled < std::min(threshold::slow_sampling_time, part)) return false;
  const double segments = series.times * static_cast<double>(series.segments.size());
  const double tolerance =
      settings_.precision * kind.samples.mean() * (kind.samples.is_lossy() ? threshold::lossy_tolerance_factor : 1);
  const double reuses = std::min(segments * tolerance * tolerance / (4 * kind.samples.variance()),
                                 std::max(threshold::most_reuses, segments * threshold::most_reused_share));
  return reuses >= 1 && kind.skipped < reuses * static_cast<double>(kind.samples.size());
}

bool Sampler::can_wait_to_settle(const Series& series) const {
  return jobs_.at(series.job).settles_slowly && series.played < series.allowance / 2;
}

bool Sampler::check_settled(const Series& series, Time now, const Surroundings& surroundings) {
  JobState& job = jobs_[series.job];
  const auto is_at_rest = [&](const JobState& its) { return !its.presence.since(now - threshold::congestion_memory); };
  if (is_at_rest(job) && !classes_[series.plan_class].has_settled) job.settling.restart();

  Time departure = surroundings.last_message;
  for (const JobState& other : std::views::values(jobs_)) {
    if (&other != &job && is_at_rest(other)) departure = std::max(departure, other.presence.ended);
  }
  if (can_wait_to_settle(series)) job.settling.on_departure(departure);
  return job.settling.has_settled(now);
}

void Sampler::follow_settling(const Segment& segment, Time now) {
  Series& series = *segment.series;
  const double left =
      series.times * static_cast<double>(series.segments.size()) - static_cast<double>(series.outcomes.size());
  const Time wanted =
      can_wait_to_settle(series) ? std::min(threshold::slow_settling_time, scaled(now - segment.start, left)) : Time{};
  jobs_[series.job].settling.on_played(series.settling, now - segment.start, wanted, segment.faults_change);
}

void Sampler::allow_more_background() {
  for (Series& series : series_) {
    series.background_until =
        std::max(series.played, series.allowance) + threshold::background_share * series.allowance;
  }
}

Sampler::AccountId Sampler::account_of(Kind& kind, const Series& series) {
  std::optional<AccountId>& account = kind.uses[series.id].account;
  if (!account) account = accounts_++;
  return *account;
}

Sampler::Segment Sampler::choose(Series& series, std::size_t index, std::size_t finished, Time now,
                                 const Surroundings& surroundings) {
  Segment segment{.series = &series, .index = index, .faults_change = next_fault_change(now), .chosen_at = now};
  const Time since = now - series.look_back();
  const std::optional<std::vector<bool>> faults = faults_in_force(now);
  if (!faults || surroundings.last_message >= since) return segment;

  const KindKey key{series.plan_class, *faults, fills_pipeline(series, index)};
  if (!kinds_.contains(key) && !is_minor(series)) allow_more_background();
  Kind& broad = *(segment.broad = &kinds_[key]);
  const bool has_settled = !series.uses_network() || check_settled(series, now, surroundings);
  KindKey exact_key = with_context(key, series, since);
  exact_key.channels_finished = finished;
  exact_key.departures = jobs_[series.job].settling.departures();
  Kind& exact = kinds_[exact_key];
  const bool must_skip = series.has_stalled || series.played >= series.allowance;
  if (has_settled && is_known(exact, series)) {
    segment.kind = &exact;
    segment.is_rough = series.segments.are_short();
  } else if (must_skip && broad.samples.size(series.id) > 0) {
    segment.kind = exact.samples.size(series.id) > 1 && !broad.samples.is_lossy() ? &exact : &broad;
    segment.is_rough = segment.kind == &broad || series.segments.are_short();
  }
  // Background traffic would cost as much.
  segment.is_company = segment.kind != nullptr && surroundings.is_sampling && !must_skip;
  if (segment.is_company || broad.uses[series.id].stragglers.is_in_doubt()) {
    segment.kind = nullptr;
    segment.is_rough = false;
  }
  if (segment.kind != nullptr) {
    const Kind::Use& use = segment.kind->uses.at(series.id);
    segment.is_played = false;
    segment.account = use.warmest ? use.warmest : use.account;
    return segment;
  }
  const bool is_warm = has_settled && is_over_skips(series, index, now, surroundings);
  if (is_warm) segment.kind = &exact;
  segment.is_warm_up = has_settled && !is_warm && exact.samples.size(series.id) > 0;
  segment.account = account_of(is_warm || segment.is_warm_up ? exact : broad, series);
  return segment;
}

void Sampler::on_collective_start(Series& series, Time now) {
  for (PlanClass& other : classes_) {
    const Series& member = *other.members.front();
    const bool is_rare =
        series.times < threshold::rare_company * member.times * static_cast<double>(member.segments.size());
    if (is_rare && &other != &classes_[series.plan_class] && series.uses_network() && member.uses_network() &&
        !classes_[series.plan_class].presence.since(now - member.shortest)) {
      other.met_rare_company = now;
    }
  }
  if (JobState& job = jobs_[series.job]; series.uses_network()) {
    if (!job.presence.since(now - threshold::congestion_memory)) ++job.bursts;
    ++job.presence.under_way;
  }
  ++series.presence.under_way;
  ++classes_[series.plan_class].presence.under_way;
}

void Sampler::on_collective_end(Series& series, Time now) {
  series.has_stalled = false;
  series.stalls = {};
  for (Presence* const presence : {&series.presence, &classes_[series.plan_class].presence}) {
    *presence = {presence->under_way - 1, now};
  }
  if (Presence& job = jobs_[series.job].presence; series.uses_network()) job = {job.under_way - 1, now};
}

void Sampler::start(Segment& segment, Time now) {
  Series& series = *segment.series;
  segment.start = series.last_start = now;
  if (segment.is_played) return;
  const double pace = segment.kind->samples.draw(series.id, segment.kind->uses.at(series.id).skipped++, random_);
  const double work = series.segments.work(segment.index);
  if (const std::optional<Stalls>& stalls = segment.broad->uses[series.id].stalls) {
    if (series.stalls.first != segment.broad) {
      series.stalls = {segment.broad, stalls->draw_in_series(segment.broad->timeouts.share(), random_)};
    }
    segment.stalled = work * series.timer * series.stalls.second;
  }
  segment.length = from_seconds(pace * work + segment.stalled);
  ++segment.kind->skipped;
  if (segment.length < segment.faults_change - now) return;
  segment = {.series = &series, .index = segment.index, .start = now};
}

/// What a played segment adds to the samples.
std::vector<double> Sampler::paces_of(const Segment& segment, Time length, const Risk& risk) {
  Series& series = *segment.series;
  const double pace = to_seconds(length) / series.segments.work(segment.index);
  if (!series.segments.are_short()) return {pace};
  Kind& broad = *segment.broad;
  Kind::Use& use = broad.uses[series.id];
  if (risk.timeout_chance > 0 && series.counts_timeouts_apart()) {
    if (!use.stalls) use.stalls.emplace(series.plan, risk.for_each_slice);
    series.has_stalled = risk.timed_out > 0 && to_seconds(length) > threshold::timed_out_share * series.timer;
    broad.timeouts.add(risk.timeout_chance, series.has_stalled);
  }
  if (!series.has_stalled) return use.stragglers.admit(pace, length, broad.samples);
  use.stragglers.drop_doubt();
  if (broad.samples.size(series.id) > 0) return {};
  const double usual = broad.samples.size() > 0 ? broad.samples.median() : series.fastest_pace;
  const double own = pace - risk.timed_out / series.segments.work(segment.index);
  return {own > threshold::slow_beside_timeouts * usual ? own : usual};
}

void Sampler::finish(const Segment& segment, Time now, const Risk& risk) {
  Series& series = *segment.series;
  const Time length = now - segment.start;
  const bool is_sample = segment.is_played && segment.account && !series.has_stalled && is_typical(segment, now);
  series.last_was_sampled = is_sample;
  series.warm_up_left = !can_wait_to_settle(series) ? Time{}
                        : !segment.is_played        ? threshold::settling_time
                                                    : series.warm_up_left - length;
  series.shortest = std::min(series.shortest, length);
  const std::vector<double> paces = is_sample ? paces_of(segment, length, risk) : std::vector<double>{};
  const Kind* const source = !segment.is_played                    ? segment.kind
                             : paces.empty() || series.has_stalled ? nullptr
                                                                   : segment.broad;
  const bool has_stalls = !segment.is_played && segment.broad->uses[series.id].stalls;
  series.outcomes.push_back({source, static_cast<float>(to_seconds(length)), segment.is_played, segment.is_rough,
                             has_stalls ? segment.broad : nullptr, static_cast<float>(segment.stalled)});
  if (!is_sample) return;

  const Samples::Timeout timeout{series.counts_timeouts_apart() ? 0 : risk.timeout_chance,
                                 series.timer / series.segments.work(segment.index)};
  if (series.uses_network() && !series.has_stalled) follow_settling(segment, now);
  for (const double pace : paces) segment.broad->samples.add(series.id, pace, timeout);
  if (segment.kind == nullptr) return;
  classes_[series.plan_class].has_settled = true;
  series.sampled += length;
  for (const double pace : paces) segment.kind->samples.add(series.id, pace, timeout);
  segment.broad->uses[series.id].warmest = segment.account;
}

bool Sampler::is_typical(const Segment& segment, Time now) const {
  return now < segment.faults_change && classes_[segment.series->plan_class].met_rare_company < segment.chosen_at;
}

bool Sampler::wants_more(const Segment& segment) const {
  const Series& series = *segment.series;
  const double done = static_cast<double>(series.outcomes.size()) / static_cast<double>(series.segments.size());
  return !segment.is_company && !series.has_stalled && !is_minor(series) && done < series.times &&
         series.played < series.allowance && (segment.kind == nullptr || !is_known(*segment.kind, series));
}

}  // namespace fabricsim
