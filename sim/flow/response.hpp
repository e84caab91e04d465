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

/// Timeouts that are too rare for a short random probe, found by dropping chosen packets.
struct Stall {
  /// Its chance, for each message, is `ways` x (data loss)^`data` x (reply loss)^`replies`.
  double ways;
  int data;
  int replies;
  LossDelay loss_delay;

  double chance(Loss loss) const {
    return ways * std::pow(loss.data.chance, data) * std::pow(loss.reply.chance, replies);
  }
};

/// What a random probe saw at one rate of loss.
struct LossSample {
  std::vector<LossDelay> loss_delays;  ///< Message by message.
  bool has_stalls = false;             ///< Whether they are common enough for it to keep them.
  double resent = 0;                   ///< For each message.
};

/// Draws one QP's setbacks, message by message.
class LossSampler {
 public:
  LossSampler() = default;
  /// It begins with the sample's message `first`.
  LossSampler(const LossSample& sample, double kept, const std::array<std::vector<Stall>, 2>& stalls, Loss loss,
              std::size_t first);

  /// `is_last` if no later message on the QP could reveal a lost tail.
  LossDelay draw(bool is_last, Random& random);
  double resent_per_message() const { return sample_ == nullptr ? 0 : kept_ * sample_->resent; }
  /// In all that was drawn.
  double timeouts() const { return timeouts_; }

 private:
  LossDelay with_stalls(LossDelay loss_delay, bool is_last, double luck, Random& random);

  const LossSample* sample_ = nullptr;
  const std::array<std::vector<Stall>, 2>* stalls_ = nullptr;
  std::array<double, 2> stall_chances_{};
  Loss loss_;
  double kept_ = 0;
  std::size_t next_ = 0;
  double timeouts_ = 0;
};

/// How loaded a connection's route is, in connections like it.
struct Crowding {
  double at_nic;
  double in_fabric;  ///< At its busiest switch port.
  double seconds;    ///< For which that port would be busy, if it were never left idle.
};

/// How a transport behaves on one sort of route, used in one way. All of it is measured by probes, when first needed.
class Response {
 public:
  /// Without loss. Times are in seconds.
  struct Clean {
    double lone_per_byte;    ///< From one message's first byte arriving to its last.
    double stream_per_byte;  ///< The same for a window of them.
    double cold_start;       ///< What a new connection takes longer.
  };

  Response(const Provisioning& fabric, const Switches& switches, Time host_latency, const FlowConnection& connection,
           const PathFacts& route, const Usage& usage);

  /// From posting a message of this size to its arriving, less the time that the first link takes to send it.
  double latency(Bytes size) const;
  double reply_latency() const;
  Bytes size() const { return usage_.size; }
  const Clean& clean();
  /// How many times longer the transport keeps a crowded port than ideal sharing would.
  double crowding_penalty(const Crowding& crowding);
  LossSampler loss_sampler(Loss loss, bool is_new, Random& random);
  /// How it gives up if nothing gets through.
  LossDelay without_route() const;
  /// What it was asked about that it knows only roughly.
  const std::set<std::string_view>& caveats() const { return caveats_; }

 private:
  std::int64_t packets_per_piece() const;
  double stall_threshold();
  std::vector<Stall> find_stalls(bool in_last_message);
  const LossSample& sample(Loss loss, bool keeps_stalls);
  std::int64_t messages_per_sample() const;
  int source_ports() const;
  Loss::Way as_sampled(Loss::Way way) const;

  std::function<Probe(Crowd)> make_probe_;
  Probe probe_;
  const Transport& transport_;
  Time host_latency_;
  PathFacts route_;
  Usage usage_;
  std::set<std::string_view> caveats_;
  std::optional<Clean> clean_;
  std::optional<std::array<std::vector<Stall>, 2>> stalls_;
  std::map<std::pair<Loss, bool>, LossSample> samples_;
  std::map<std::pair<Crowd, std::int64_t>, double> penalties_;
};

/// The responses of a run. Routes with the same delays and rates share theirs, and so do similar sizes.
class Responses {
 public:
  Responses(const Provisioning& fabric, const Switches& switches, Time host_latency)
      : fabric_(fabric), switches_(switches), host_latency_(host_latency) {}

  PathFacts route(const FlowConnection& connection) const { return facts_of(fabric_, connection); }
  Response& find(const FlowConnection& connection, const PathFacts& route, Usage usage);
  std::vector<std::string> caveats() const;

 private:
  using Key = std::tuple<const Transport*, std::uint8_t, Time, double, double, bool, Usage>;

  const Provisioning& fabric_;
  const Switches& switches_;
  Time host_latency_;
  std::map<Key, Response> known_;
};

}  // namespace fabricsim
