#pragma once

#include "flow/response.hpp"

namespace fabricsim {

/// Drops one packet, perhaps again when it is resent, and perhaps a reply.
struct ForcedDrop {
  enum class Reply : std::uint8_t { none, its_ack, first_nak };

  QpId qp;
  std::uint32_t sequence;
  int times;
  Reply reply;
  std::optional<std::uint32_t> stamp{};

  bool operator()(const Packet& packet) {
    if (packet.qp != qp) return false;
    if (packet.kind == PacketKind::data) {
      if (packet.sequence != sequence) return false;
      stamp = packet.stamp;
      return times-- > 0;
    }
    const bool is_meant =
        reply == Reply::its_ack ? packet.stamp == stamp : reply == Reply::first_nak && packet.kind == PacketKind::nak;
    if (is_meant) reply = Reply::none;
    return is_meant;
  }
};

/// Probes that each lose chosen packets of one message, which follows a window of others.
class ForcedDropProbe {
 public:
  /// With a `threshold`, another window follows the message, and only a longer delay counts as a stall. Without one it
  /// is the last, and any wait for a timer does. `packets` are those of the message on one QP.
  ForcedDropProbe(const Probe& probe, const Usage& usage, std::int64_t packets, std::optional<double> threshold)
      : probe_(probe),
        usage_(usage),
        threshold_(threshold),
        messages_(usage.window + 1 + (threshold ? usage.window : 0)),
        end_of_victim_((usage.window / (usage.splits ? 1 : usage.qps) + 1) * packets),
        undisturbed_(end_of(probe.run(messages_))) {}

  LossDelay operator()(std::int64_t from_end, int times, ForcedDrop::Reply reply) const {
    const auto qp = static_cast<QpId>(usage_.splits ? 0 : usage_.window % usage_.qps);
    const Probe::Record record =
        probe_.run(messages_, ForcedDrop{qp, static_cast<std::uint32_t>(end_of_victim_ - 1 - from_end), times, reply});
    const double delay = end_of(record) - undisturbed_;
    const bool is_stall = threshold_ ? delay > *threshold_ : record.timeouts + record.tail_resends > 0;
    return {.blocking = is_stall ? std::max(0.0, delay) : 0,
            .failure = record.failure,
            .timeouts = static_cast<double>(record.timeouts)};
  }

 private:
  double end_of(const Probe::Record& record) const {
    return threshold_ || usage_.ends_on_ack || record.failure ? record.end : record.arrivals.back();
  }

  const Probe& probe_;
  const Usage& usage_;
  std::optional<double> threshold_;
  std::int64_t messages_;
  std::int64_t end_of_victim_;
  double undisturbed_;
};

}  // namespace fabricsim
