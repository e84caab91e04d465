#pragma once

#include <map>
#include <numeric>

#include "flow/probe.hpp"

namespace fabricsim {

/// To the nearest of a few steps in each doubling, so that similar values can share what was worked out for one.
double round_to_step(double value);

/// Packets and bytes on the wire for so much payload in so many equal messages.
struct WireLoad {
  WireLoad(const Transport& transport, Bytes payload, std::int64_t messages);

  double packets;
  double bytes;
  double reply_bytes;
};

/// What loss does to one message.
struct LossDelay {
  double blocking = 0;  ///< Seconds by which it holds up the messages behind it too.
  double lateness = 0;  ///< Seconds by which it alone is late, beyond that.
  std::optional<Notice::Kind> failure{};
  double timeouts = 0;
};

/// A timeout that is too rare for a short random-loss probe to see, found by dropping chosen packets.
struct Stall {
  /// Its probability, for each message, is `combinations` x (data loss)^`data` x (reply loss)^`replies`.
  double combinations;
  int data;
  int replies;
  LossDelay loss_delay;

  double chance(Loss loss) const {
    return combinations * std::pow(loss.data.chance, data) * std::pow(loss.reply.chance, replies);
  }
};

/// The delays that a random-loss probe measured at one loss rate.
struct LossSample {
  std::vector<LossDelay> loss_delays;  ///< Message by message.
  bool has_stalls = false;             ///< Whether the delays include stalls; if not, those are drawn separately.
  double resent = 0;                   ///< Packets resent for each message.
  std::int64_t messages = 0;           ///< That the probe sent.
  double drawn = 0;                    ///< Delays that the run has asked for.
};

/// Draws the delay that loss causes to each message of one QP.
class LossSampler {
 public:
  LossSampler() = default;
  /// It begins with the sample's message `first`, and applies `share_kept` of the delays, to scale the sample down to
  /// the real loss rate. `stalls` are those of other messages, and of a last one.
  LossSampler(const LossSample& sample, double share_kept, const std::array<std::vector<Stall>, 2>& stalls, Loss loss,
              std::size_t first);

  /// `is_last` if no later message on the QP could reveal a lost tail.
  LossDelay draw(bool is_last, Random& random);
  double resent_per_message() const { return sample_ == nullptr ? 0 : share_kept_ * sample_->resent; }
  /// The timeouts in all the delays drawn so far.
  double timeouts() const { return timeouts_; }

 private:
  LossDelay with_stalls(LossDelay loss_delay, bool is_last, double uniform, Random& random);

  const LossSample* sample_ = nullptr;
  const std::array<std::vector<Stall>, 2>* stalls_ = nullptr;
  std::array<double, 2> stall_chances_{};
  Loss loss_;
  double share_kept_ = 0;
  std::size_t next_ = 0;
  double timeouts_ = 0;
};

/// The load on a crowded switch port of a connection's route.
struct PortLoad {
  Rate rate;
  double overload;  ///< What the NICs could send into it, over its rate.
  double per_nic;   ///< Connections that share a NIC.
  double seconds;   ///< For which it would be busy, if it were never left idle.
};

/// What a transport does at a crowded port.
struct Congestion {
  /// How many times longer than under ideal sharing its last connection takes, and its connections on average.
  double slowdown_of_last = 1;
  double mean_slowdown = 1;
  double share_resent = 0;     ///< Of its packets, because the switch trimmed or dropped them.
  std::vector<float> queue{};  ///< In seconds, at equal intervals from start to end.
  bool has_paused = false;

  double mean_queue() const {
    return queue.empty() ? 0 : std::accumulate(queue.begin(), queue.end(), 0.0) / static_cast<double>(queue.size());
  }
  double queue_at(double share_done) const {
    if (queue.empty()) return 0;
    const double place = share_done * static_cast<double>(queue.size());
    const auto reading = [&](double index) {
      return queue[std::min(queue.size() - 1, static_cast<std::size_t>(index))];
    };
    return std::lerp(reading(place), reading(place + 1), place - std::floor(place));
  }
};

/// What it costs one connection to lose every packet for a time.
struct Recovery {
  Time delay;  ///< The outage included. If the connection fails, the time until then.
  std::optional<Notice::Kind> failure;
  double resent;
  double timeouts;
};

/// How a transport behaves on one kind of route with one TrafficPattern. Probes measure each part when first needed.
class Response {
 public:
  /// Without loss. Times are in seconds.
  struct LossFree {
    double single_per_byte;  ///< From one message's first byte arriving to its last.
    double stream_per_byte;  ///< The same for a window of them.
    double cold_start;       ///< The extra time that a new connection takes.
  };

  Response(const Provisioning& fabric, const Switches& switches, Time host_latency, const FlowConnection& connection,
           const TrafficPattern& pattern, Random random);

  /// From posting a message of this size to its arriving, less the time that the first link takes to send it.
  double latency(Bytes size) const;
  double reply_latency() const;
  Bytes size() const { return pattern_.size; }
  const LossFree& loss_free();
  /// The others move their load off a crowded port, which a probe's copy of one route cannot show.
  bool keeps_to_one_route() const { return transport_.spread().paths == 1 && !route_.reorders; }
  /// Whether a probe shows what it resends at this crowded port, which is so if it has no other way or is trimmed.
  bool cannot_avoid(const Topology& topology, PortId port) const {
    return keeps_to_one_route() || route_.trims || topology.is_nic(topology.port(port).peer);
  }
  const Congestion& congestion(const PortLoad& load);
  /// At the connection's share of its NIC.
  double packets_in_flight() const;
  /// The packets that a loss at a random place makes it send again, on an idle route.
  double resent_per_loss();
  /// The packets that each loss makes a QP send again, beyond those on an idle route.
  double resent_behind_queue(double queue_seconds, double packets_per_second);
  /// How many of its paths a QP keeps in use among so many connections on a NIC. A small window cannot cover them all.
  std::size_t live_paths(double connections);
  /// For so many `messages` of one QP.
  LossSampler loss_sampler(Loss loss, std::int64_t messages, bool is_new, Random& random);
  /// From an outage that begins when a window of messages is posted. If it lasts for ever, the connection fails.
  const Recovery& recovery(Time outage, bool is_new);
  /// Whether losing only its replies for so long costs it no more than a round trip, as when it keeps no window.
  bool sends_on_without_replies(Time outage);

 private:
  std::int64_t packets_per_piece() const;
  double resent_for_first_packet();
  double stall_threshold();
  std::vector<Stall> find_stalls(bool in_last_message);
  const LossSample& sample(Loss loss, bool keeps_stalls, double messages);
  void measure(LossSample& sample, Loss loss, bool keeps_stalls);
  std::int64_t messages_per_sample() const;
  int source_ports() const;
  Loss::Direction as_sampled(Loss::Direction direction) const;

  std::function<Probe(FanIn)> make_probe_;
  Probe probe_;
  const Transport& transport_;
  Time host_latency_;
  PathFacts route_;
  TrafficPattern pattern_;
  Random random_;
  std::optional<LossFree> loss_free_;
  std::optional<double> resent_for_first_packet_;
  std::optional<std::array<std::vector<Stall>, 2>> stalls_;
  std::map<std::pair<Loss, bool>, LossSample> samples_;
  std::map<std::pair<FanIn, std::int64_t>, Congestion> congestions_;
  std::map<Time, bool> sends_on_;
  std::map<int, std::size_t> live_paths_;
  std::map<std::pair<bool, Time>, Recovery> recoveries_;
};

/// The Responses of a run. Routes with the same delays and rates share one, and so do similar message sizes.
class ProbeCache {
 public:
  ProbeCache(const Provisioning& fabric, const Switches& switches, Time host_latency, Random random)
      : fabric_(fabric), switches_(switches), host_latency_(host_latency), random_(random) {}

  Response& find(const FlowConnection& connection, TrafficPattern pattern);

 private:
  using Key = std::tuple<const PathFacts*, const Transport*, std::uint8_t, TrafficPattern>;

  const Provisioning& fabric_;
  const Switches& switches_;
  Time host_latency_;
  Random random_;
  std::map<Key, Response> cache_;
};

}  // namespace fabricsim
