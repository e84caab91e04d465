#pragma once

#include <array>
#include <numeric>

#include "core/units.hpp"

namespace fabricsim {

/// What a connection can be doing. Only software above the transport knows of the last: waiting for something to send.
enum class SenderActivity : std::uint8_t { sending, paused, congestion_control, resending, timeout, peer };
inline constexpr std::array sender_activity_names{"sending",   "paused",  "congestion_control",
                                                  "resending", "timeout", "peer"};

/// By SenderActivity.
struct TimeUse {
  std::array<double, sender_activity_names.size()> seconds{};

  double& operator[](SenderActivity activity) { return seconds.at(static_cast<std::size_t>(activity)); }
  void add(const TimeUse& more, double factor) {
    for (std::size_t index = 0; index < seconds.size(); ++index) seconds.at(index) += factor * more.seconds.at(index);
  }
  void operator+=(const TimeUse& more) { add(more, 1); }
  double total() const { return std::accumulate(seconds.begin(), seconds.end(), 0.0); }
};

/// Of the whole time, by SenderActivity.
using TimeShares = std::array<double, sender_activity_names.size()>;

}  // namespace fabricsim
