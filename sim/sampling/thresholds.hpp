#pragma once

#include "core/units.hpp"

// Every number that steers sampled fidelity. docs/sampling.md defines the terms.
//
// They are assumed (chosen by judgement), but for `route_luck`, `slow_settling_time` and `slow_sampling_time`, which
// are fitted by eye to packet runs. The benchmark checks their joint effect, partly on those same runs.

namespace fabricsim::threshold {

// What a run may cost

/// About a minute and a half of CPU time. A run that has no more packets than this is sampled for precision alone.
inline constexpr double packets_always_affordable = 80e6;
/// A larger one plays at most this share of each collective, beyond what it has never seen.
inline constexpr double least_played_share = 1.0 / 128;

// Segments

/// A collective that runs so often needs no cutting up.
inline constexpr double segments_wanted = 48;
/// A segment has so many slices, and a ring's a whole round, so that it shows the steady pace.
inline constexpr std::int64_t slices_per_steady_segment = 64;
/// Unless the played share would then hold fewer segments than this, which is enough for three kinds.
inline constexpr double segments_per_allowance = 10;
/// Twice NCCL's window. The pace of fewer would be that of filling the buffers.
inline constexpr std::int64_t least_slices_per_segment = 8;
/// While a short segment waits for a straggler or a timer, the other ranks may run only so many further. Their packets
/// would cost far more than the sample.
inline constexpr std::size_t most_segments_ahead = 2;
/// Among so many short segments, the launch is too small a part for the first to be a kind of its own.
inline constexpr std::size_t segments_hiding_launch = 8;

// When a kind is known

/// Fewer samples say little of their spread.
inline constexpr std::size_t least_samples = 3;
/// However alike its samples are, a kind is played again after each has stood for so many segments, or for this share
/// of its collective's, in case the congestion has drifted.
inline constexpr double most_reuses = 16;
inline constexpr double most_reused_share = 1.0 / 8;
/// A short segment that takes so many times the median of its kind has waited for a straggler.
inline constexpr double straggling = 1.3;
/// Its timeouts are counted apart if the timer is so many times what the NIC needs to send it. It has had one if it
/// lasts this share of the timer, which may have started a little before it.
inline constexpr double long_timer = 4;
inline constexpr double timed_out_share = 0.8;
/// Recovering from one may take so many times the usual pace. A segment that is slower still has a slow route too.
inline constexpr double slow_beside_timeouts = 2;
/// Under loss the precision asked for is so many times wider, since a packet run itself varies by more than that.
inline constexpr double lossy_tolerance_factor = 2;
/// A kind is lossy if the timeouts that its chance of loss foretells take this share of its time.
inline constexpr double lossy_share_of_time = 0.02;
/// Plans that are active in numbers within this factor count as equally crowded.
inline constexpr double crowding_step = 1.5;
/// A collective that starts beside fewer than this share of another's segments makes those untypical.
inline constexpr double rare_company = 1.0 / 8;
/// Windows and rates take about so much traffic to settle, at the start and after a change of the faults: a thousand
/// round trips.
inline constexpr Time settling_time = 6ms;
/// DCQCN takes far longer, since it adds a few Mb/s at a time. It gets this long, but at most half of the traffic that
/// is left, or of the played share.
inline constexpr Time slow_settling_time = 80ms;
/// Even then its marks come in waves, so it is sampled for this long, or for `most_reused_share` of its time if less.
inline constexpr Time slow_sampling_time = 20ms;
/// Congestion control has forgotten a skip after this long. DCQCN's alpha decays over about 14 ms.
inline constexpr Time congestion_memory = 14ms;

// Background traffic

/// A played segment that has copied no slice for so many slices' times, and this long, is waiting for a timer.
inline constexpr double stalled_slices = 16;
inline constexpr Time stalled_time = 100us;
/// Background traffic goes on for so many of a played segment's lengths, to be warm for the next one.
inline constexpr double background_lengths = 2;
/// In a run of one job, a collective that has had its share sends this part of it again as background traffic, each
/// time that another is first sampled. Under loss the last samples come late, and would keep the whole fabric busy.
inline constexpr double background_share = 1.0 / 4;
/// A collective that moves less than this part of the played share of its job's bytes gets no background traffic.
inline constexpr double minor_volume = 1.0 / 4;

// Counters

/// The ports are read after this many packets for each, which keeps the reading to about 1% of the run's time.
inline constexpr double packets_per_port_reading = 32;
/// Bytes posted before a reading may cross the fabric after it, so they keep this part of their weight.
inline constexpr double weight_kept = 0.25;
/// A sample's weight among the late ones is its number to this power, which centres them four fifths of the way along.
inline constexpr double lateness_exponent = 3;

// The error of a job's time

/// Enough to know a standard deviation within an eighth.
inline constexpr int replays = 32;
/// The standard deviation of a skipped segment's time that the spread of its samples cannot show: from drift and cold
/// starts; from samples of another kind or of part of a round; and from those under loss, where timeouts overlap.
inline constexpr double unseen_error = 0.0075;
inline constexpr double rough_error = 0.05;
inline constexpr double rough_lossy_error = 0.15;
/// Under loss the interval is for the mean over seeds, and a seed also decides which QPs are hashed onto the lossy
/// links, and which collide. This is the standard deviation of a collective's time from that.
inline constexpr double route_luck = 0.1;

}  // namespace fabricsim::threshold
