#include "transport/cc/congestion.hpp"

namespace fabricsim {
namespace {

class NoCongestionControl : public CongestionControl {
 public:
  Settings declare() override { return {}; }
  std::unique_ptr<Controller> start(const PathFacts& path, const Framing& /*framing*/) const override {
    return std::make_unique<Controller>(path.line_rate);
  }
  Marking marking(Time /*round_trip*/) const override { return hpcc_marking; }
  bool is_clocked_by_acks() const override { return false; }
};

}  // namespace

// A controller is registered by one line: its name, and the factory that its own file defines.
#define FABRICSIM_CONTROLLERS(REGISTER) \
  REGISTER(dcqcn)                       \
  REGISTER(hpcc)                        \
  REGISTER(nscc)                        \
  REGISTER(dctcp)                       \
  REGISTER(cubic)

#define FABRICSIM_DECLARE(name) std::shared_ptr<CongestionControl> make_##name();
#define FABRICSIM_LIST(name) {#name, make_##name},

FABRICSIM_CONTROLLERS(FABRICSIM_DECLARE)

const Kinds<CongestionControl>& congestion_controls() {
  static const Kinds<CongestionControl> kinds{{"none", make_as<CongestionControl, NoCongestionControl>},
                                              FABRICSIM_CONTROLLERS(FABRICSIM_LIST)};
  return kinds;
}

}  // namespace fabricsim
