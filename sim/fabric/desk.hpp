#pragma once

#include "fabric/inboxes.hpp"
#include "fabric/worksheet.hpp"
#include "transport/endpoint.hpp"

namespace fabricsim {

/// All that a thread writes to, besides the node that it is playing.
struct alignas(64) Desk {
  Inboxes inboxes;
  Attachments attachments{};
  std::vector<Notice> notices{};
  Worksheet worksheet{};

  /// For another thread.
  Desk sibling() const { return {inboxes.sibling(), attachments.sibling()}; }
};

}  // namespace fabricsim
