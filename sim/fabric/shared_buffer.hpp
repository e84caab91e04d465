#pragma once

#include "fabric/provisioning.hpp"

namespace fabricsim {

/// A switch's packet memory, with dynamic thresholds. Lossy packets are charged to their egress queue. Lossless ones
/// are charged to the port and lane that they came in by: first its reserve, then the pool, then its headroom.
class SharedBuffer {
 public:
  struct Ingress {
    Bytes held = 0;  ///< In the reserve and the pool.
    Bytes in_headroom = 0;
  };

  explicit SharedBuffer(Bytes pool) : free_(pool) {}

  bool has_room(Bytes size) const { return size <= free_; }
  /// The buffer as it would be with `size` more bytes in it.
  SharedBuffer less(Bytes size) const { return SharedBuffer(free_ - size); }
  bool is_over_share(const LaneRules& egress, Bytes queued) const { return queued >= threshold(egress.drop_alpha); }

  bool admit_lossy(const LaneRules& egress, Bytes queued, Bytes size) {
    if (!has_room(size) || queued + size > egress.queue_limit || is_over_share(egress, queued)) return false;
    free_ -= size;
    return true;
  }

  void release_lossy(Bytes size) { free_ += size; }

  bool admit_lossless(Ingress& ingress, const LaneRules& rules, Bytes size) {
    const Bytes pooled = in_pool(ingress.held + size, rules);
    const Bytes extra = pooled - in_pool(ingress.held, rules);
    if (extra == 0 || (extra <= free_ && pooled <= threshold(rules.pause_alpha))) {
      ingress.held += size;
      free_ -= extra;
      return true;
    }
    if (ingress.in_headroom + size > rules.headroom) return false;
    ingress.in_headroom += size;
    return true;
  }

  void release_lossless(Ingress& ingress, const LaneRules& rules, Bytes size) {
    const Bytes from_headroom = std::min(size, ingress.in_headroom);
    const Bytes pooled = in_pool(ingress.held, rules);
    ingress.in_headroom -= from_headroom;
    ingress.held -= size - from_headroom;
    free_ += pooled - in_pool(ingress.held, rules);
  }

  bool must_pause(const Ingress& ingress, const LaneRules& rules) const {
    const Bytes pooled = in_pool(ingress.held, rules);
    return ingress.in_headroom > 0 || (pooled > 0 && pooled >= threshold(rules.pause_alpha));
  }

  bool may_resume(const Ingress& ingress, const LaneRules& rules) const {
    const Bytes pooled = in_pool(ingress.held, rules);
    return ingress.in_headroom == 0 && (pooled == 0 || pooled + rules.hysteresis <= threshold(rules.pause_alpha));
  }

 private:
  static Bytes in_pool(Bytes held, const LaneRules& rules) { return std::max<Bytes>(0, held - rules.reserve); }
  Bytes threshold(double alpha) const { return static_cast<Bytes>(alpha * static_cast<double>(free_)); }

  Bytes free_;
};

}  // namespace fabricsim
