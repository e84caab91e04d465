#pragma once

#include <functional>

#include "workload/nccl/plan.hpp"

namespace fabricsim {

/// What a job asks of a communicator.
struct Request {
  Collective collective;
  Bytes size;  ///< As nccl-tests defines it.
  Rank root = 0;
  /// For all-to-all and send-recv, what one rank sends to another, if not as in nccl-tests.
  std::function<Bytes(Rank sender, Rank receiver)> share{};
  /// Lays it out, if it is not one of NCCL's.
  std::function<Plan(Communicator&)> own_plan{};
  /// Tells apart requests of one kind and size whose shares differ, since functions cannot be compared.
  std::string share_name{};
};

/// Throws InputError if the communicator's settings ask for something that cannot run.
Plan plan_collective(Communicator& group, const Request& request);

// The algorithms, for plan_collective.

/// A connection's buffer has this many steps.
inline constexpr std::int64_t buffer_steps = 8;
/// The payload of one of them.
Bytes step_size(const Communicator& group, Protocol protocol);
/// Each channel's part of `size`. Channels that would get nothing are left out.
std::vector<Bytes> channel_shares(Bytes size, int channels);
/// Adds a hop between two thread blocks of the phase. `nics` matter only if the thread blocks are in different nodes.
void join_blocks(Communicator& group, Phase& phase, Algorithm algorithm, std::uint32_t channel, std::uint32_t from,
                 std::uint32_t to, PeerConnection nics = {});

Phase lay_rings(Communicator& group, const Request& request, const Method& method);
Phase lay_trees(Communicator& group, const Request& request, const Method& method);
Phase lay_nvls(Communicator& group, const Request& request, const Method& method);
void lay_direct(Communicator& group, const Request& request, Plan& plan);
void lay_naive(Communicator& group, const Request& request, Plan& plan);
void lay_pat(Communicator& group, const Request& request, Plan& plan);

}  // namespace fabricsim
