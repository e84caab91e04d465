#include "workload/graph/group_queues.hpp"

#include <numeric>

namespace fabricsim {

GroupQueues::GroupQueues(const Graph& graph, Network& network, std::function<void(MemberId)> on_done)
    : graph_(graph), network_(network), on_done_(std::move(on_done)) {
  for (Graph::WorkerId worker = 0; worker < graph.workers.size(); ++worker) {
    first_members_.push_back(static_cast<MemberId>(members_.size()));
    for (const Graph::GroupId group : graph.workers[worker].groups) members_.push_back({worker, group, 0});
  }
  first_members_.push_back(static_cast<MemberId>(members_.size()));

  const std::vector<std::vector<std::int64_t>> launches = graph.count_launches();
  for (Graph::GroupId id = 0; id < graph.groups.size(); ++id) {
    const Graph::Group& group = graph.groups[id];
    GroupState& state = groups_.emplace_back();
    for (const Graph::WorkerId worker : group.members) {
      const std::vector<Graph::GroupId>& own = graph.workers[worker].groups;
      const MemberId member = find(worker, static_cast<std::uint32_t>(std::ranges::find(own, id) - own.begin()));
      members_[member].position = static_cast<Rank>(state.members.size());
      state.members.push_back(member);
    }
    state.communicators.assign(group.plans.size(), {std::vector<Participant>(group.members.size())});
    if (group.members.size() == 1 || !group.activity) continue;
    state.last_launches.resize(std::reduce(launches[id].begin(), launches[id].end()));
  }
}

void GroupQueues::launch(MemberId id, std::uint32_t operation) {
  Member& member = members_[id];
  GroupState& group = groups_[member.group];
  if (!group.last_launches.empty()) {
    group.last_launches[(member.done + member.queued.size()) % std::ssize(group.last_launches)] = network_.now();
  }
  member.queued.push(operation);
  for (std::uint32_t communicator = 0; communicator < group.communicators.size(); ++communicator) {
    join_next(id, communicator);
  }
}

Time GroupQueues::last_launch(MemberId id, std::uint32_t later) const {
  const Member& member = members_[id];
  const std::vector<Time>& times = groups_[member.group].last_launches;
  return times.empty() ? Time{} : times[(member.done + member.queued.size() - later - 1) % std::ssize(times)];
}

bool GroupQueues::has_nvlink_alone(MemberId id) const {
  const Graph::WorkerId worker = members_[id].worker;
  return std::ranges::none_of(
      std::views::iota(first_members_[worker], first_members_[worker + 1]), [&](MemberId other) {
        return other != id && !members_[other].queued.empty() && graph_.groups[members_[other].group].uses_nvlink;
      });
}

Rank GroupQueues::ranks_per_member(Graph::GroupId group) const {
  return graph_.groups[group].plans.front().front().ranks / static_cast<Rank>(groups_[group].members.size());
}

void GroupQueues::join_next(MemberId id, std::uint32_t communicator) {
  const Member& member = members_[id];
  CommunicatorState& state = groups_[member.group].communicators[communicator];
  Participant& participant = state.participants[member.position];
  const std::int64_t place_in_queue = participant.done - member.done;
  if (participant.ranks_busy > 0 || place_in_queue == member.queued.size()) return;

  Open& open = state.open[participant.done];
  if (!open.operation) {
    open.operation =
        network_.begin(graph_.groups[member.group].plans[communicator][member.queued[place_in_queue]],
                       [this, group = member.group, communicator](Rank rank) { leave(group, communicator, rank); });
  }
  const Rank ranks = participant.ranks_busy = ranks_per_member(member.group);
  for (Rank rank = 0; rank < ranks; ++rank) open.operation->join(member.position * ranks + rank);
  if (++open.joined == state.participants.size()) state.open.erase(participant.done);
}

void GroupQueues::leave(Graph::GroupId group, std::uint32_t communicator, Rank rank) {
  GroupState& state = groups_[group];
  const Rank position = rank / ranks_per_member(group);
  Participant& participant = state.communicators[communicator].participants[position];
  if (--participant.ranks_busy > 0) return;
  ++participant.done;
  const MemberId id = state.members[position];
  join_next(id, communicator);

  Member& member = members_[id];
  const auto lags = [&](const CommunicatorState& each) { return each.participants[position].done == member.done; };
  if (std::ranges::any_of(state.communicators, lags)) return;
  ++member.done;
  member.queued.pop();
  on_done_(id);
}

}  // namespace fabricsim
