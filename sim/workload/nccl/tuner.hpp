#pragma once

#include "workload/nccl/communicator.hpp"

namespace fabricsim {

/// What NCCL would choose, within what the settings fix. Throws InputError if they ask for something that cannot run.
Method choose_method(const Communicator& group, Collective collective, Bytes size);

/// Whether a setting leaves sends and receives fewer channels than NCCL would give them.
bool has_fewer_channels(const Communicator& group, const Method& method);

/// The GPUs of each node that reduce a shard under NVLS.
std::size_t nvls_heads(const Communicator& group);

}  // namespace fabricsim
