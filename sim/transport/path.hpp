#pragma once

#include <algorithm>

#include "core/units.hpp"

namespace fabricsim {

/// One bit for each of a NIC's ports.
using PortMask = std::uint16_t;

/// A route's rate, latency and routing, from which a transport works out its defaults.
struct PathFacts {
  Rate line_rate;  ///< Of all the ports that the QP may use.
  int ports = 1;
  Time latency{};               ///< One way: cables and switch pipelines.
  double seconds_per_byte = 0;  ///< Serialisation, summed over the links.
  bool reorders = false;        ///< The switches may send one flow's packets different ways.
  bool trims = false;
  bool branches = false;  ///< Its packets have more than one way to go.
  int sharers = 1;        ///< In a probe, `line_rate` is only the QP's share of a NIC that is this many times as fast.

  Time round_trip(Bytes frame, Bytes ack) const {
    return 2 * latency + from_seconds(seconds_per_byte * static_cast<double>(frame + ack));
  }
};

/// How a transport cuts messages into packets. Sizes are on the wire.
struct Framing {
  Bytes mtu = 0;
  Bytes overhead = 0;
  Bytes first_packet_extra = 0;
  Bytes ack = 0;
  bool pads_to_words = false;

  Bytes largest() const { return wire_size(mtu, true); }
  Bytes full() const { return wire_size(mtu, false); }
  Bytes wire_size(Bytes payload, bool first) const {
    const Bytes padded = pads_to_words ? (payload + 3) & ~Bytes{3} : payload;
    return std::max<Bytes>(1, padded + overhead + (first ? first_packet_extra : 0));
  }
  Time round_trip(const PathFacts& path) const { return path.round_trip(full(), ack); }
  /// Packets that keep the line busy for one idle round trip.
  std::int64_t packets_per_round_trip(const PathFacts& path) const {
    return std::max<std::int64_t>(1, divide_up(path.line_rate.bytes_in(round_trip(path)), full()));
  }
};

/// ECN thresholds as queueing delays, so that they scale with each port's rate.
struct Marking {
  Time kmin;
  Time kmax;
  double pmax;

  /// For window-based senders: from 0.2 to 0.8 of a bandwidth-delay product, as Ultra Ethernet's simulator sets it.
  static Marking for_windows(Time round_trip) { return {round_trip / 5, round_trip * 4 / 5, 1}; }
};

}  // namespace fabricsim
