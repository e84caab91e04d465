#include "workload/training/crew.hpp"

#include "workload/nccl/algorithms.hpp"

namespace fabricsim {
namespace {

/// What the workers that talk to each other on a stream have in common.
std::array<std::int64_t, 3> common_to(Stream stream, const Grid::Position& at, std::int64_t ep) {
  if (stream == Stream::cp) return {at.pp, at.dp, 0};
  if (stream == Stream::ep) return {at.pp, at.dp / ep, at.cp};
  return {at.pp, stream == Stream::expert_dp ? at.dp % ep : 0, 0};
}

}  // namespace

Activity activity_of(Stream stream) {
  using enum Activity;
  return std::array{tp, cp, ep, dp, dp, pp, pp}.at(static_cast<std::size_t>(stream));
}

Crew::Crew(const Cluster& cluster, const Grid& grid, const std::vector<GpuId>& gpus, std::vector<Program> programs,
           std::int64_t steps)
    : nccl_(cluster.servers, cluster.nccl), programs_(std::move(programs)), steps_(steps) {
  std::vector<WorkerId> worker_at(gpus.size());
  for (Rank rank = 0; rank < gpus.size(); ++rank) {
    Grid::Position at = grid.position_of(rank);
    if (at.tp > 0) continue;
    worker_at[rank] = static_cast<WorkerId>(workers_.size());
    Worker& worker = workers_.emplace_back(Worker{rank, {}, &programs_[at.pp]});
    for (; at.tp < grid.size().tp; ++at.tp) worker.gpus.push_back(gpus[grid.rank_at(at)]);
  }
  for (WorkerId id = 0; id < workers_.size(); ++id) {
    Grid::Position next = grid.position_of(workers_[id].first_rank);
    next.pp = (next.pp + 1) % grid.size().pp;
    workers_[id].neighbours[0] = worker_at[grid.rank_at(next)];
    workers_[workers_[id].neighbours[0]].neighbours[1] = id;
  }
  posts_.resize(workers_.size());
  for (std::size_t stream = 0; stream < streams; ++stream) form_teams(cluster, grid, static_cast<Stream>(stream));
}

void Crew::form_teams(const Cluster& cluster, const Grid& grid, Stream stream) {
  std::map<std::array<std::int64_t, 3>, std::vector<WorkerId>> groups;
  for (WorkerId id = 0; id < workers_.size(); ++id) {
    const Worker& worker = workers_[id];
    if (worker.program->queue(stream).order.empty()) continue;
    if (stream == Stream::tp) {
      add_team(cluster, stream, {id}, worker.gpus);
    } else if (activity_of(stream) == Activity::pp) {
      // Each GPU stands just before the one that it sends to.
      const Worker& peer = workers_[worker.neighbours.at(stream == Stream::forward ? 0 : 1)];
      std::vector<GpuId> pairs;
      for (std::size_t lane = 0; lane < worker.gpus.size(); ++lane) {
        pairs.insert(pairs.end(), {worker.gpus[lane], peer.gpus[lane]});
      }
      add_team(cluster, stream, {id}, pairs);
    } else {
      groups[common_to(stream, grid.position_of(worker.first_rank), grid.ep())].push_back(id);
    }
  }
  for (const std::vector<WorkerId>& members : std::views::values(groups)) {
    for (std::int64_t lane = 0; lane < grid.size().tp; ++lane) {
      std::vector<GpuId> gpus;
      std::ranges::transform(members, std::back_inserter(gpus), [&](WorkerId id) { return workers_[id].gpus[lane]; });
      add_team(cluster, stream, members, gpus);
    }
  }
  nccl_.name_connections(name_of(activity_of(stream)));
}

void Crew::add_team(const Cluster& cluster, Stream stream, const std::vector<WorkerId>& members,
                    std::vector<GpuId> gpus) {
  NcclSettings settings = cluster.nccl;
  if (stream == Stream::ep || activity_of(stream) == Activity::pp) {
    settings.algorithm = Algorithm::automatic;
    settings.protocol = Protocol::automatic;
  }
  Communicator group(cluster.servers, settings, std::move(gpus), nccl_.connections());
  Team& team = teams_.emplace_back(Team{stream, post(members.front(), stream).seats.size(), members,
                                        group.size() / static_cast<Rank>(members.size())});
  const Program::Queue& queue = workers_[members.front()].program->queue(stream);
  const bool uses_network = group.nodes().size() > 1;
  for (const auto& [collective, size] : queue.kinds) {
    Request request{collective, size};
    if (collective == Collective::send_recv) {
      request.share = [size](Rank sender, Rank /*receiver*/) { return sender % 2 == 0 ? size : 0; };
    }
    const auto times = static_cast<double>(steps_ * std::ranges::count(queue.order, team.plans.size()));
    nccl_.expect(team.plans.emplace_back(plan_collective(group, request)),
                 stream == Stream::tp && !uses_network ? 1 : times);
  }
  const bool uses_nvlink = std::ranges::any_of(team.plans.front().phases.front().hops, [](const Hop& hop) {
    return !hop.crosses_network() || hop.gpu_path.relay != hop.gpu_path.sender;
  });
  for (Rank first = 0; const WorkerId member : members) {
    Post& own = post(member, stream);
    own.seats.push_back({&team, std::exchange(first, first + team.ranks_per_member)});
    own.uses_network = own.uses_network || uses_network;
    own.uses_nvlink = own.uses_nvlink || (uses_nvlink && !cluster.servers.host().is_plain());
  }
}

void Crew::start(Network& network, std::function<void(WorkerId, Stream)> on_done) {
  on_done_ = std::move(on_done);
  nccl_.connect(network);
}

void Crew::launch(WorkerId worker, Stream stream) {
  std::vector<Time>& launches = post(worker, stream).seats.front().team->last_launches;
  launches.resize(workers_[worker].program->queue(stream).order.size());
  launches[post(worker, stream).launched++ % std::ssize(launches)] = nccl_.network().now();
  for (Seat& seat : post(worker, stream).seats) take_seat(worker, seat);
}

void Crew::skip_tp(WorkerId worker) {
  Post& own = post(worker, Stream::tp);
  own.seats.front().done = own.done = ++own.launched;
}

bool Crew::is_tp_undisturbed(WorkerId worker) const {
  return !post(worker, Stream::tp).uses_network &&
         std::ranges::none_of(posts_[worker] | std::views::drop(1),
                              [](const Post& other) { return other.uses_nvlink && other.done < other.launched; });
}

void Crew::take_seat(WorkerId worker, Seat& seat) {
  Team& team = *seat.team;
  if (seat.ranks_busy > 0 || seat.done == post(worker, team.stream).launched) return;
  Team::Begun& begun = team.begun[seat.done];
  if (!begun.operation) {
    const std::vector<std::uint32_t>& order = workers_[worker].program->queue(team.stream).order;
    begun.operation = nccl_.begin(team.plans[order[seat.done % std::ssize(order)]],
                                  [this, &team](Rank rank) { leave_seat(team, rank); });
  }
  seat.ranks_busy = team.ranks_per_member;
  for (Rank rank = 0; rank < team.ranks_per_member; ++rank) begun.operation->join(seat.first_rank + rank);
  if (++begun.joined == team.members.size()) team.begun.erase(seat.done);
}

void Crew::leave_seat(Team& team, Rank rank) {
  const WorkerId worker = team.members[rank / team.ranks_per_member];
  Post& own = post(worker, team.stream);
  Seat& seat = own.seats[team.lane];
  if (--seat.ranks_busy > 0) return;
  ++seat.done;
  take_seat(worker, seat);
  if (std::ranges::min(own.seats, {}, &Seat::done).done == own.done) return;
  ++own.done;
  on_done_(worker, team.stream);
}

}  // namespace fabricsim
