#include "core/prefetch.hpp"
#include "transport/metaroce/settings.hpp"
#include "transport/scoreboard.hpp"

namespace fabricsim {
namespace {

class MetaRoceReceiver : public Receiver {
 public:
  MetaRoceReceiver(const QpSetup& setup, const Transport& transport, const MetaRoceRules& rules)
      : Receiver(setup, transport.framing()), rules_(rules), paths_(static_cast<std::size_t>(rules.paths.value())) {}

  [[gnu::flatten]] void receive(Time now, Packet& data) override {
    if (data.kind == PacketKind::trimmed) return;
    Path& path = paths_[data.path];
    const Sequence fsn = unwrap(data.path_sequence, path.arrived.cumulative());
    const Sequence number = unwrap(data.sequence, placed_.cumulative());
    const bool in_order = fsn == path.arrived.cumulative() && !path.arrived.has_holes();
    if (fsn > path.arrived.horizon()) ++nic().out_of_sequence[data.port];
    if (!placed_.has(number)) {
      path.arrived.mark(fsn);
      const int completed = placed_.mark(number, data.ends_message);
      deliver(now, {data.payload, 1}, completed);
      count_as_active(data.more_to_send && (completed == 0 || placed_.has_holes()));
    }
    if (is_marked(data)) ++path.marks;
    if (data.wants_ack || !in_order || path.marks >= rules_.ack_after_marks) acknowledge(data, path);
  }

  void prefetch_for(const Packet& data) const override { prefetch_object(&paths_[data.path], sizeof(Path) + 63); }

 private:
  struct Path {
    Scoreboard arrived;
    int marks = 0;
  };

  /// Section 6.3.1: only senders that will go on sending take a share.
  void count_as_active(bool active) {
    nic().active_senders += static_cast<int>(active) - static_cast<int>(active_);
    active_ = active;
  }

  void acknowledge(const Packet& data, Path& path) {
    Packet& ack = reply(data, PacketKind::ack, path.arrived.cumulative());
    ack.marks = static_cast<std::uint8_t>(path.marks);
    path.marks = 0;
    const auto share =
        divide_up(static_cast<std::int64_t>(nic().working_rate.gbps()), std::max(1, nic().active_senders));
    ack.rate_hint_gbps =
        static_cast<std::uint16_t>(std::clamp<std::int64_t>(share + rules_.rate_hint_offset_gbps, 1, 65'535));
    if (!path.arrived.has_holes()) return;
    attach_sack(ack, path.arrived.sack(path.arrived.cumulative()));
    ack.bytes += Sack::bits / 8;
  }

  const MetaRoceRules& rules_;
  std::vector<Path> paths_;
  Scoreboard placed_;
  bool active_ = false;
};

}  // namespace

std::unique_ptr<Receiver> make_metaroce_receiver(const QpSetup& setup, const Transport& transport,
                                                 const MetaRoceRules& rules) {
  return std::make_unique<MetaRoceReceiver>(setup, transport, rules);
}

}  // namespace fabricsim
