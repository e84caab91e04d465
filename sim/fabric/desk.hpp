#pragma once

#include "fabric/inboxes.hpp"
#include "transport/endpoint.hpp"

namespace fabricsim {

/// All that a thread writes to, besides the node that it is playing.
struct alignas(64) Desk {
  Inboxes inboxes;
  Attachments attachments{};
  std::vector<Notice> notices{};
  std::vector<PortIndex> exits{};  ///< A switch's notes on the arrivals in hand.

  /// For another thread.
  Desk sibling() const { return {inboxes.sibling(), attachments.sibling()}; }
};

}  // namespace fabricsim
