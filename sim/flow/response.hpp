#pragma once

#include <map>

#include "flow/probe.hpp"

namespace fabricsim {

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

/// The load on a connection's route, as a count of connections like it at line rate.
struct RouteLoad {
  double at_nic;
  double in_fabric;  ///< At its busiest switch port.
  double seconds;    ///< For which that port would be busy, if it were never left idle.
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
           const PathFacts& route, const TrafficPattern& pattern);

  /// From posting a message of this size to its arriving, less the time that the first link takes to send it.
  double latency(Bytes size) const;
  double reply_latency() const;
  Bytes size() const { return pattern_.size; }
  const LossFree& loss_free();
  /// How many times longer the transport occupies a congested port than ideal sharing would.
  double congestion_slowdown(const RouteLoad& route_load);
  LossSampler loss_sampler(Loss loss, bool is_new, Random& random);
  /// When and how the connection fails if no packet gets through.
  LossDelay without_route() const;
  /// Warnings about the answers so far that are only rough.
  const std::set<std::string_view>& caveats() const { return caveats_; }

 private:
  std::int64_t packets_per_piece() const;
  double stall_threshold();
  std::vector<Stall> find_stalls(bool in_last_message);
  const LossSample& sample(Loss loss, bool keeps_stalls);
  std::int64_t messages_per_sample() const;
  int source_ports() const;
  Loss::Direction as_sampled(Loss::Direction direction) const;

  std::function<Probe(FanIn)> make_probe_;
  Probe probe_;
  const Transport& transport_;
  Time host_latency_;
  PathFacts route_;
  TrafficPattern pattern_;
  std::set<std::string_view> caveats_;
  std::optional<LossFree> loss_free_;
  std::optional<std::array<std::vector<Stall>, 2>> stalls_;
  std::map<std::pair<Loss, bool>, LossSample> samples_;
  std::map<std::pair<FanIn, std::int64_t>, double> slowdowns_;
};

/// A cache of ProbeCache. Routes with the same delays and rates share one, and so do similar message sizes.
class ProbeCache {
 public:
  ProbeCache(const Provisioning& fabric, const Switches& switches, Time host_latency)
      : fabric_(fabric), switches_(switches), host_latency_(host_latency) {}

  PathFacts route(const FlowConnection& connection) const { return facts_of(fabric_, connection); }
  Response& find(const FlowConnection& connection, const PathFacts& route, TrafficPattern pattern);
  std::vector<std::string> caveats() const;

 private:
  using Key = std::tuple<const Transport*, std::uint8_t, Time, double, double, bool, TrafficPattern>;

  const Provisioning& fabric_;
  const Switches& switches_;
  Time host_latency_;
  std::map<Key, Response> cache_;
};

}  // namespace fabricsim
