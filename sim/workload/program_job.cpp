#include "workload/program_job.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workload/placement.hpp"

namespace fabricsim {
namespace {

Traffic::Facts facts_of(const Program& program) {
  const std::string hosts = counted(program.hosts.size(), "host");
  const std::size_t ranks = program.hosts.size() * static_cast<std::size_t>(program.ranks_per_host);
  return {.description = program.kind == "mpi"
                             ? fmt::format("an MPI program of {} on {}", counted(ranks, "rank"), hosts)
                             : "an S4U program on " + hosts,
          .is_program = true};
}

class ProgramJob : public Job {
 public:
  bool is_program() const override { return true; }

  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const override {
    constexpr std::size_t most_ranks = 16'384;
    if (kind == "s4u" && (start > 0s || after)) {
      throw InputError(after ? "after" : "start", "an S4U program starts at time 0; its actors can sleep until later");
    }
    Program program{kind, placement_.choose(cluster, random), ranks_per_host_, args_,

                    computation_ == Computation::measured};
    if (kind == "mpi" && program.hosts.size() * static_cast<std::size_t>(ranks_per_host_) > most_ranks) {
      throw InputError(fmt::format("hosts x ranks_per_host makes over {} ranks, the limit", most_ranks));
    }
    return std::make_unique<ProgramTraffic>(std::move(program), cluster.servers);
  }

 private:
  enum class Computation : std::uint8_t { ignored, measured };

  Settings declare_own() override {
    Settings common{
        placement_.declare_hosts(),
        placement_.declare_order(),
        setting::texts("args", args_, "Arguments for the program, after those on the command line.").otherwise("none"),
    };
    if (kind == "s4u") return common;
    return common +
           Settings{
               setting::count("ranks_per_host", ranks_per_host_, "A host uses as many NICs as it has ranks, or all.")
                   .within(1, 1024),
               setting::word("computation", computation_, {"ignored", "measured"},
                             "With `measured`, the program's own code takes the time that it takes on this machine, "
                             "and runs no longer repeat exactly."),
           };
  }

  Placement placement_;
  std::vector<std::string> args_;
  int ranks_per_host_ = 1;
  Computation computation_ = Computation::ignored;
};

}  // namespace

std::shared_ptr<Job> make_program_job() { return std::make_shared<ProgramJob>(); }

ProgramTraffic::ProgramTraffic(Program its_program, const ServerModel& servers)
    : Traffic(facts_of(its_program)),
      program(std::move(its_program)),
      servers_(servers),
      rails_(servers.topology().nics_per_host()) {
  if (program.kind == "mpi") rails_ = std::min(rails_, static_cast<std::uint32_t>(program.ranks_per_host));
}

std::vector<Traffic::Demand> ProgramTraffic::demands() const {
  const Topology& topology = servers_.topology();
  std::vector<Demand> all;
  for (std::size_t next = 1; next < program.hosts.size(); ++next) {
    for (std::uint32_t rail = 0; rail < rails_; ++rail) {
      all.push_back(
          {topology.nic_of(program.hosts[next - 1], rail), topology.nic_of(program.hosts[next], rail), 0, "hosts"});
    }
  }
  return all;
}

void ProgramTraffic::start(Network& network) {
  network_ = &network;
  unacknowledged_.resize(servers_.topology().nics());
  on_start();
}

/// SimGrid tells which hosts a message joins, and not which ranks. So it takes the sender's least busy NIC, and the
/// receiver's on the same rail.
std::pair<NodeId, NodeId> ProgramTraffic::choose_nics(HostId from, HostId to) const {
  const Topology& topology = servers_.topology();
  const std::uint32_t rail = std::ranges::min(std::views::iota(0U, rails_), {}, [&](std::uint32_t each) {
    return unacknowledged_[topology.nic_of(from, each)];
  });
  return {topology.nic_of(from, rail), topology.nic_of(to, rail)};
}

void ProgramTraffic::send(NodeId from, NodeId to, Bytes size, const std::function<void()>& on_arrived) {
  const auto [found, is_new] = connections_.try_emplace(key_of(from, to));
  Connection& connection = found->second;
  if (is_new) {
    connection.id = network_->connect(
        {.from = from,
         .to = to,
         .on_arrived = [&connection] { connection.unarrived.pop()(); },
         .on_acknowledged = [this, &connection, from] { unacknowledged_[from] -= connection.unacknowledged.pop(); }});
  }
  connection.unarrived.push(on_arrived);
  connection.unacknowledged.push(size);
  unacknowledged_[from] += size;
  network_->send(connection.id, size);
}

void ProgramTraffic::copy(Bytes size, std::function<void()> on_arrived) {
  const Host& host = servers_.host();
  const Time copying = host.is_plain() ? Time{} : (host.nvlink * host.nvlink_efficiency).time_for(size);
  network_->after(host.latency + copying, std::move(on_arrived));
}

}  // namespace fabricsim
