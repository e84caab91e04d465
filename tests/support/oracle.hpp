#pragma once

#include "fabric/scheduler.hpp"

namespace fabricsim {

/// The plainest scheduler: one heap of every event in the fabric, played one at a time over the same node code.
std::unique_ptr<Scheduler> make_oracle_scheduler(const SchedulerSetup& setup);

}  // namespace fabricsim
