#pragma once

#include "fabric/inboxes.hpp"
#include "fabric/switch_scratch.hpp"
#include "transport/endpoint.hpp"

namespace fabricsim {

/// All that a thread writes to, besides the node that it is processing.
struct alignas(64) ThreadContext {
  Inboxes inboxes;
  Attachments attachments{};
  std::vector<Notice> notices{};
  SwitchScratch scratch{};

  /// For another thread.
  ThreadContext sibling() const { return {inboxes.sibling(), attachments.sibling()}; }
};

}  // namespace fabricsim
