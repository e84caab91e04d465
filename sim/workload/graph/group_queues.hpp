#pragma once

#include <map>

#include "core/ring.hpp"
#include "workload/graph/graph.hpp"
#include "workload/network.hpp"

namespace fabricsim {

/// The operations that a graph's workers have launched on their groups. As in NCCL, a rank joins a communicator's next
/// operation when it has left the last one.
class GroupQueues {
 public:
  /// One worker's place in one group.
  struct Member {
    Graph::WorkerId worker;
    Graph::GroupId group;
    Rank position;  ///< Among the group's members.
    std::int64_t done = 0;
    Ring<std::uint32_t> queued{};  ///< The operations that are launched and not done.
  };
  using MemberId = std::uint32_t;

  /// `on_done` is called whenever a member's ranks have all left an operation.
  GroupQueues(const Graph& graph, Network& network, std::function<void(MemberId)> on_done);

  /// `group` is the worker's own number for it.
  MemberId find(Graph::WorkerId worker, std::uint32_t group) const { return first_members_[worker] + group; }
  const Member& operator[](MemberId id) const { return members_[id]; }
  std::size_t size() const { return members_.size(); }

  void launch(MemberId id, std::uint32_t operation);
  /// When the last of the group's members launched the operation that has `later` others after it in this one's queue.
  Time last_launch(MemberId id, std::uint32_t later) const;
  /// Whether none of the worker's other operations that use NVLink is under way.
  bool has_nvlink_alone(MemberId id) const;

 private:
  /// A member's ranks in one communicator.
  struct Participant {
    std::int64_t done = 0;
    Rank ranks_busy = 0;
  };

  /// An operation that some member has yet to join.
  struct Open {
    std::shared_ptr<Operation> operation;
    std::size_t joined = 0;
  };

  struct CommunicatorState {
    std::vector<Participant> participants;  ///< By member.
    std::map<std::int64_t, Open> open{};
  };

  struct GroupState {
    std::vector<MemberId> members;
    std::vector<CommunicatorState> communicators;
    std::vector<Time> last_launches{};  ///< Those of the latest step. A lone member needs none.
  };

  void join_next(MemberId id, std::uint32_t communicator);
  void leave(Graph::GroupId group, std::uint32_t communicator, Rank rank);
  Rank ranks_per_member(Graph::GroupId group) const;

  const Graph& graph_;
  Network& network_;
  std::function<void(MemberId)> on_done_;
  std::vector<MemberId> first_members_;  ///< By worker, and one more.
  std::vector<Member> members_;
  std::vector<GroupState> groups_;
};

}  // namespace fabricsim
