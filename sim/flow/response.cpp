#include "flow/response.hpp"

#include <algorithm>

#include "flow/forced_drop.hpp"
#include "flow/thresholds.hpp"

namespace fabricsim {
namespace {

double to_log_steps(double value) { return threshold::steps_per_octave * std::log2(value); }
double from_log_steps(double steps) { return std::exp2(steps / threshold::steps_per_octave); }

double sampled_rate(double loss) {
  const double steps =
      std::ceil(to_log_steps(std::max(1.0, loss / threshold::least_sampled_loss)) - threshold::loss_step_tolerance);
  return std::min(threshold::least_sampled_loss * from_log_steps(steps), std::max(loss, threshold::most_rounded_loss));
}

}  // namespace

double round_to_step(double value) { return from_log_steps(std::round(to_log_steps(value))); }

WireLoad::WireLoad(const Transport& transport, Bytes payload, std::int64_t messages) {
  const Framing& framing = transport.framing();
  const auto count = static_cast<double>(messages);
  const std::int64_t each = std::max<std::int64_t>(1, divide_up(divide_up(payload, messages), framing.mtu));
  packets = count * static_cast<double>(each);
  const Bytes overhead = transport.largest_frame() - framing.first_packet_extra - framing.mtu;
  bytes = static_cast<double>(payload) + packets * static_cast<double>(overhead) +
          count * static_cast<double>(framing.first_packet_extra);
  reply_bytes = count * static_cast<double>(divide_up(each, transport.ack_every()) * framing.ack);
}

LossSampler::LossSampler(const LossSample& sample, double share_kept, const std::array<std::vector<Stall>, 2>& stalls,
                         Loss loss, std::size_t first)
    : sample_(&sample), stalls_(&stalls), loss_(loss), share_kept_(share_kept), next_(first) {
  for (std::size_t is_last = 0; is_last < 2; ++is_last) {
    for (const Stall& stall : stalls.at(is_last)) stall_chances_.at(is_last) += stall.chance(loss);
  }
  // A sample that includes stalls lacks only the extra ones of a last message.
  if (sample.has_stalls) stall_chances_ = {0, std::max(0.0, stall_chances_[1] - stall_chances_[0])};
}

LossDelay LossSampler::draw(bool is_last, Random& random) {
  if (sample_ == nullptr) return {};
  if (next_ >= sample_->loss_delays.size()) next_ = 0;
  LossDelay loss_delay = random.chance(share_kept_) ? sample_->loss_delays[next_] : LossDelay{};
  ++next_;
  timeouts_ += loss_delay.timeouts;
  // Stalls are a Poisson process, so a long message can have several.
  const double uniform = random.uniform();
  return uniform < stall_chances_[is_last ? 1 : 0] ? with_stalls(loss_delay, is_last, uniform, random) : loss_delay;
}

[[gnu::noinline]] LossDelay LossSampler::with_stalls(LossDelay loss_delay, bool is_last, double uniform,
                                                     Random& random) {
  const double mean = stall_chances_[is_last ? 1 : 0];
  double chance = -std::expm1(-mean);
  for (int count = 1; uniform < chance; ++count) {
    double place = random.uniform() * mean;
    const std::vector<Stall>& stalls = stalls_->at(is_last ? 1 : 0);
    const auto stall = std::find_if(stalls.begin(), stalls.end() - 1,
                                    [&](const Stall& each) { return (place -= each.chance(loss_)) < 0; });
    loss_delay.blocking += stall->loss_delay.blocking;
    if (stall->loss_delay.failure) loss_delay.failure = stall->loss_delay.failure;
    timeouts_ += stall->loss_delay.timeouts;
    chance -= std::exp(-mean) * std::pow(mean, count) / std::tgamma(count + 1);
  }
  return loss_delay;
}

Response::Response(const Provisioning& fabric, const Switches& switches, Time host_latency,
                   const FlowConnection& connection, const TrafficPattern& pattern, Random random)
    : make_probe_([&fabric, &switches, host_latency, connection, pattern, random](FanIn fan_in) {
        return Probe(fabric, switches, host_latency, connection, pattern, random, fan_in);
      }),
      probe_(make_probe_({})),
      transport_(*connection.transport),
      host_latency_(host_latency),
      route_(*connection.route),
      pattern_(pattern),
      random_(random.stream("loss")) {}

double Response::latency(Bytes size) const {
  const Framing& framing = transport_.framing();
  const auto frame = static_cast<double>(framing.wire_size(std::min(size, framing.mtu), true));
  return to_seconds(host_latency_ + 2 * transport_.stack_latency() + route_.latency) +
         frame * (route_.seconds_per_byte - 8 * route_.ports / route_.line_rate.bps);
}

double Response::reply_latency() const {
  return to_seconds(route_.latency) + static_cast<double>(transport_.framing().ack) * route_.seconds_per_byte;
}

const Response::LossFree& Response::loss_free() {
  if (loss_free_) return *loss_free_;
  const auto last_arrival = [&](std::int64_t messages, std::int64_t warm_up) {
    const Probe::Record record = probe_.run(messages, {}, warm_up);
    return record.failure ? record.end : record.arrivals.back();
  };
  const auto size = static_cast<double>(pattern_.size);
  const double stream = last_arrival(pattern_.window, pattern_.window);
  const double lone = pattern_.window == 1 ? stream : last_arrival(1, pattern_.window);
  loss_free_ = {std::max(0.0, lone - latency(pattern_.size)) / size,
                std::max(0.0, stream - latency(pattern_.size)) / size / static_cast<double>(pattern_.window),
                std::max(0.0, last_arrival(pattern_.window, 0) - stream)};
  return *loss_free_;
}

/// The probe's port has the real one's rate and overload. Its senders are as near the real NICs' rate as that allows.
const Congestion& Response::congestion(const PortLoad& load) {
  static const Congestion none;
  const bool has_switch = route_.seconds_per_byte * route_.line_rate.bps > threshold::most_bit_times_on_one_link;
  if (load.overload < threshold::least_overload || !has_switch) return none;
  const Rate nic_port = route_.line_rate * (1.0 / route_.ports);
  const double in_nics = std::min(threshold::most_probed_nics, round_to_step(load.overload) * (load.rate / nic_port));
  const double per_nic = std::round(std::clamp(load.per_nic, 1.0, threshold::most_probed_connections_per_nic));
  const double connections = std::max(load.rate < nic_port ? per_nic : 2 * per_nic, std::round(in_nics * per_nic));
  const FanIn fan_in{static_cast<int>(connections), static_cast<int>(per_nic),
                     nic_port * (in_nics / std::ceil(connections / per_nic)), load.rate};

  const WireLoad message(transport_, pattern_.size, 1);
  const double ideal = 8 * message.bytes * fan_in.connections / (load.rate.bps * route_.ports);
  const double most = std::max(1.0, threshold::packets_per_congestion_probe / message.packets / fan_in.connections);
  const auto messages = std::llround(std::exp2(std::round(std::log2(std::clamp(load.seconds / ideal, 1.0, most)))));
  const auto [found, is_new] = congestions_.try_emplace({fan_in, messages});
  if (!is_new) return found->second;

  Probe::Record record = make_probe_(fan_in).run(messages);
  const double apart = loss_free().stream_per_byte * static_cast<double>(pattern_.size);
  // Unless the senders were told of congestion, any idle time is the probe's own start and end.
  const auto slowdown = [&](double end) {
    const double each = (end - latency(pattern_.size) - reply_latency()) / static_cast<double>(messages);
    return record.marked || record.resent > 0 ? std::max(1.0, each / std::max(ideal, apart)) : 1;
  };
  const double packets = message.packets * static_cast<double>(messages * fan_in.connections);
  return found->second = {.slowdown_of_last = slowdown(record.end),
                          .mean_slowdown = slowdown(record.mean_end),
                          .share_resent = static_cast<double>(record.resent) / packets,
                          .queue = std::move(record.queue),
                          .has_paused = record.paused};
}

double Response::resent_for_first_packet() {
  if (!resent_for_first_packet_) {
    resent_for_first_packet_ = probe_.run(pattern_.window, ForcedDrop{0, 0, 1, ForcedDrop::Reply::none}).resent;
  }
  return *resent_for_first_packet_;
}

/// Near the end of a message fewer packets follow.
double Response::resent_per_loss() {
  const auto packets = static_cast<double>(packets_per_piece());
  const double most = std::min(packets, resent_for_first_packet());
  return most * (1 - (most - 1) / packets / 2);
}

/// A go-back-N sender repeats all that it sent while the lost packet's successor waited in the queue. On average that
/// is at most half of what it has posted.
double Response::resent_behind_queue(double queue_seconds, double packets_per_second) {
  if (queue_seconds == 0) return 0;
  const auto posted =
      static_cast<double>(packets_per_piece() * divide_up(pattern_.window, pattern_.splits ? 1 : pattern_.qps));
  return resent_for_first_packet() > 2 ? std::min(queue_seconds * packets_per_second, posted / 2) : 0;
}

/// The number of equally used paths that would give the same chance that two packets take the same one.
std::size_t Response::live_paths(double connections) {
  const auto paths = static_cast<std::size_t>(transport_.spread().paths);
  if (connections < threshold::least_crowd_for_live_paths) return paths;
  const int crowd = 1 << std::lround(std::log2(std::min(connections, threshold::most_crowd_for_live_paths)));
  const auto [found, is_new] = live_paths_.try_emplace(crowd);
  if (!is_new) return found->second;

  const double packets = WireLoad(transport_, pattern_.size, 1).packets * crowd;
  std::map<QpId, std::map<std::uint16_t, double>> sent;
  make_probe_({.connections = crowd, .per_nic = crowd})
      .run(std::clamp<std::int64_t>(std::llround(threshold::packets_per_path_probe / packets), 1, pattern_.window),
           [&](const Packet& packet) {
             if (packet.kind == PacketKind::data) ++sent[packet.qp][packet.source_port];
             return false;
           });
  double live = 0;
  for (const auto& by_port : std::views::values(sent)) {
    double sum = 0;
    double squares = 0;
    for (const double count : std::views::values(by_port)) {
      sum += count;
      squares += count * count;
    }
    live += sum * sum / squares / static_cast<double>(sent.size());
  }
  return found->second = std::clamp<std::size_t>(std::llround(live), 1, paths);
}

double Response::packets_in_flight() const {
  return static_cast<double>(std::min(transport_.framing().packets_per_round_trip(route_) / pattern_.sharers + 1,
                                      packets_per_piece() * pattern_.window));
}

std::int64_t Response::packets_per_piece() const {
  return std::max<std::int64_t>(
      1, divide_up(pattern_.size / (pattern_.splits ? pattern_.qps : 1), transport_.framing().mtu));
}

/// The least delay that counts as a stall. It is infinite where timeouts are no longer than other delays: the
/// random-loss probe then covers them.
double Response::stall_threshold() {
  const double timeout = to_seconds(transport_.first_timeout());
  const double window = loss_free().stream_per_byte * static_cast<double>(pattern_.size * pattern_.window);
  const double round_trip = latency(pattern_.size) + reply_latency();
  const double longest_ordinary =
      std::min(threshold::stall_windows * (window + round_trip), threshold::stall_round_trips * round_trip);
  return timeout > longest_ordinary ? timeout * threshold::stall_share_of_timeout : INFINITY;
}

std::vector<Stall> Response::find_stalls(bool in_last_message) {
  // With a QP for each message in the window, every message is a last one.
  const bool random_probe_has_it = !in_last_message || pattern_.window <= (pattern_.splits ? 1 : pattern_.qps);
  if (random_probe_has_it && std::isinf(stall_threshold())) return {};
  const std::int64_t packets = packets_per_piece();
  const double pieces = pattern_.splits ? pattern_.qps : 1;
  const ForcedDropProbe force_drop(probe_, pattern_, packets,
                                   in_last_message ? std::nullopt : std::optional(stall_threshold()));
  std::vector<Stall> stalls;
  const auto note = [&](std::int64_t combinations, int data, int replies, const LossDelay& loss_delay) {
    if (loss_delay.blocking > 0 || loss_delay.failure) {
      stalls.push_back({pieces * static_cast<double>(combinations), data, replies, loss_delay});
    }
  };
  // The nearer a packet is to the end, the fewer follow to reveal its loss, so the end is searched more closely.
  for (std::int64_t near = 0, far = 1; near < packets; near = far, far = std::min(packets, 2 * far)) {
    note(far - near, 1, 0, force_drop((near + far - 1) / 2, 1, ForcedDrop::Reply::none));
  }
  note(1, 0, 1, force_drop(0, 0, ForcedDrop::Reply::its_ack));
  const LossDelay single = force_drop(packets / 2, 1, ForcedDrop::Reply::none);
  const auto beyond_single = [&](const LossDelay& pair) {
    return LossDelay{pair.blocking - single.blocking, 0, pair.failure, std::max(0.0, pair.timeouts - single.timeouts)};
  };
  note(packets, 2, 0, beyond_single(force_drop(packets / 2, 2, ForcedDrop::Reply::none)));
  note(packets, 1, 1, beyond_single(force_drop(packets / 2, 1, ForcedDrop::Reply::first_nak)));
  return stalls;
}

std::int64_t Response::messages_per_sample() const {
  return std::clamp(threshold::packets_per_loss_sample / divide_up(pattern_.size, transport_.framing().mtu),
                    threshold::least_messages_per_sample, threshold::most_messages_per_sample);
}

/// A sample is measured again, and longer, whenever the run has asked for more delays than it holds. So a small run
/// pays only for a small one.
const LossSample& Response::sample(Loss loss, bool keeps_stalls, double messages) {
  LossSample& sample = samples_[{loss, keeps_stalls}];
  sample.drawn += messages;
  if (sample.drawn <= static_cast<double>(sample.messages) || sample.messages == messages_per_sample()) return sample;
  const double wanted = std::max(threshold::sample_growth * sample.drawn, static_cast<double>(pattern_.window));
  sample.messages = std::llround(std::min(std::ceil(wanted), static_cast<double>(messages_per_sample())));
  measure(sample, loss, keeps_stalls);
  return sample;
}

void Response::measure(LossSample& sample, Loss loss, bool keeps_stalls) {
  const auto wanted = static_cast<std::size_t>(sample.messages);
  sample.loss_delays.clear();
  // The last messages are there only to follow the others.
  const std::int64_t messages = static_cast<std::int64_t>(wanted) + pattern_.window;
  const Probe::Record loss_free = probe_.run(messages);
  const Probe::Record lossy = probe_.run(
      messages, [loss, ports = source_ports(), random = Random(random_.bits())](const Packet& packet) mutable {
        // Data is lost on the first few of every `ports` source ports, and replies on a scattered few.
        const bool is_data = packet.kind == PacketKind::data;
        const Loss::Direction& direction = is_data ? loss.data : loss.reply;
        const int reply_port = threshold::reply_port_stride * packet.source_port + packet.source_port / ports;
        const int place = (is_data ? packet.source_port : reply_port) % ports;
        return place < std::lround(direction.paths * ports) && random.chance(direction.chance / direction.paths);
      });

  // A delay that later messages make up for is lateness; one that they never make up for is blocking.
  const std::size_t seen = std::min({wanted, lossy.arrivals.size(), loss_free.arrivals.size()});
  std::vector<double> lasting(seen + 1, INFINITY);
  const auto delay = [&](std::size_t index) {
    return std::max(0.0, lossy.arrivals[index] - loss_free.arrivals[index]);
  };
  for (std::size_t index = seen; index > 0; --index) lasting[index - 1] = std::min(lasting[index], delay(index - 1));
  for (std::size_t index = 0; index < seen; ++index) {
    // A message that was only posted later is not late.
    const double slower = delay(index) - (lossy.postings[index] - loss_free.postings[index]);
    const std::int64_t timeouts =
        lossy.timeouts_by_arrival[index] - (index == 0 ? 0 : lossy.timeouts_by_arrival[index - 1]);
    sample.loss_delays.push_back({.blocking = lasting[index] - (index == 0 ? 0 : lasting[index - 1]),
                                  .lateness = std::clamp(slower, 0.0, delay(index) - lasting[index]),
                                  .timeouts = static_cast<double>(timeouts)});
  }
  const double least_stall = stall_threshold();
  // A stall needs a timeout. A long message can lose as much time to many NAKs and rate cuts, and that delay must stay
  // in the sample, since forced drops do not reproduce it.
  const auto is_stall = [&](const LossDelay& loss_delay) {
    return loss_delay.blocking > least_stall && loss_delay.timeouts > 0;
  };
  sample.has_stalls = lossy.failure || keeps_stalls || std::ranges::all_of(sample.loss_delays, is_stall);
  if (!sample.has_stalls) std::erase_if(sample.loss_delays, is_stall);
  if (lossy.failure) {
    sample.loss_delays.push_back(
        {lossy.end - (seen == 0 ? 0 : lossy.arrivals[seen - 1]), 0, lossy.failure,
         static_cast<double>(lossy.timeouts - (seen == 0 ? 0 : lossy.timeouts_by_arrival[seen - 1]))});
  }
  if (sample.loss_delays.empty()) sample.loss_delays.emplace_back();
  const auto count = static_cast<double>(std::max<std::size_t>(1, lossy.arrivals.size()));
  sample.resent = static_cast<double>(lossy.resent) / count;
}

const Recovery& Response::recovery(Time outage, bool is_new) {
  const std::int64_t warm_up = is_new ? 0 : 1;
  // An outage that ends before the same timer expires costs the same.
  if (auto shorter = recoveries_.upper_bound({is_new, outage}); shorter != recoveries_.begin()) {
    const auto& [key, known] = *--shorter;
    const double sending = loss_free().stream_per_byte * static_cast<double>(pattern_.size * pattern_.window);
    const Time resent_at = known.delay - from_seconds(sending + latency(pattern_.size) + reply_latency());
    if (key.first == is_new && (key.second == outage || outage < resent_at || known.failure)) return known;
  }
  const Probe::Record healthy = probe_.run(pattern_.window, {}, warm_up);
  const Time start = healthy.start + Time{1};
  const Probe::Record cut =
      probe_.run_through({start, std::min(never - start, outage + host_latency_) + start}, pattern_.window, warm_up);
  return recoveries_[{is_new, outage}] = {from_seconds(cut.failure ? cut.end : std::max(0.0, cut.end - healthy.end)),
                                          cut.failure, static_cast<double>(cut.resent),
                                          static_cast<double>(cut.timeouts)};
}

bool Response::sends_on_without_replies(Time outage) {
  if (outage >= transport_.first_timeout()) return false;
  const auto [found, is_new] = sends_on_.try_emplace(outage);
  if (!is_new) return found->second;
  const Probe::Record deaf = probe_.run_through({Time{1}, Time{1} + outage}, pattern_.window, 0, true);
  const double delay = deaf.end - probe_.run(pattern_.window).end;
  return found->second = !deaf.failure && delay <= latency(pattern_.size) + reply_latency();
}

int Response::source_ports() const { return transport_.spread().adapts ? transport_.spread().paths : 1; }

/// Rounded, so that similar routes share a sample.
Loss::Direction Response::as_sampled(Loss::Direction direction) const {
  const double lossy_ports = std::ceil(direction.paths * source_ports() - threshold::path_count_tolerance);
  const double paths = std::clamp(lossy_ports / source_ports(), 1.0 / source_ports(), 1.0);
  return direction.chance == 0 ? Loss::Direction{}
                               : Loss::Direction{std::min(paths, sampled_rate(direction.chance)), paths};
}

LossSampler Response::loss_sampler(Loss loss, std::int64_t messages, bool is_new, Random& random) {
  if (!loss.any()) return {};
  if (!stalls_) stalls_ = {find_stalls(false), find_stalls(true)};
  const Loss sampled{as_sampled(loss.data), loss.reply.chance < threshold::least_sampled_reply_loss
                                                ? Loss::Direction{}
                                                : as_sampled(loss.reply)};
  const double share_kept = loss.data.chance > 0 ? loss.data.chance / sampled.data.chance : 1;
  const bool is_representative = share_kept > threshold::least_representative_share;
  double stalls = 0;
  for (const Stall& stall : stalls_->front()) stalls += stall.chance(loss) * static_cast<double>(messages_per_sample());
  const LossSample& seen = sample(sampled, stalls >= threshold::common_stalls_per_sample && is_representative,
                                  share_kept * static_cast<double>(messages));
  // A new connection has yet to find out which of its paths are bad, as the probe had at its start.
  const bool must_learn = is_new && sampled.data.paths < 1 && is_representative;
  return {seen, share_kept, *stalls_, loss, must_learn ? 0 : random.below(seen.loss_delays.size())};
}

Response& ProbeCache::find(const FlowConnection& connection, TrafficPattern pattern) {
  const Bytes mtu = connection.transport->framing().mtu;
  pattern.size =
      mtu * std::llround(round_to_step(static_cast<double>(std::max<Bytes>(1, divide_up(pattern.size, mtu)))));
  const Key key{connection.route, connection.transport, connection.lane, pattern};
  if (const auto found = cache_.find(key); found != cache_.end()) return found->second;
  return cache_.try_emplace(key, fabric_, switches_, host_latency_, connection, pattern, Random(random_.bits()))
      .first->second;
}

}  // namespace fabricsim
