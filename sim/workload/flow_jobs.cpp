// The jobs that are a set of flows: listed one by one, a permutation, an incast.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workload/flow_traffic.hpp"
#include "workload/listed_flows.hpp"
#include "workload/placement.hpp"

namespace fabricsim {
namespace {

Setting declare_flow_size(Bytes& size, const char* meaning) {
  return setting::size("size", size, meaning).at_least(1).required();
}

/// Numbers the signals that a job's flows raise.
class SignalNames {
 public:
  Flow::Signal add_raiser(const std::optional<std::string>& name) {
    if (!name) return Flow::no_signal;
    Known& known = known_.try_emplace(*name, Known{static_cast<Flow::Signal>(known_.size() + 1)}).first->second;
    ++known.raisers;
    return known.signal;
  }

  /// Once every raiser is added.
  void await(Flow& flow, const std::string& name, std::optional<std::uint32_t> times) const {
    const auto found = known_.find(name);
    if (found == known_.end()) {
      const auto names = std::views::keys(known_);
      throw InputError("awaits", fmt::format("no flow of this job raises '{}'; {}", name,
                                             suggest(name, {names.begin(), names.end()})));
    }
    flow.awaits = found->second.signal;
    flow.times = times.value_or(found->second.raisers);
    if (flow.times > found->second.raisers) {
      throw InputError("times", fmt::format("'{}' is raised only {}", name, counted(found->second.raisers, "time")));
    }
  }

 private:
  struct Known {
    Flow::Signal signal;
    std::uint32_t raisers = 0;
  };

  std::map<std::string, Known> known_;
};

using FlowsByName = std::unordered_map<std::string_view, std::uint32_t>;

void add_dependencies(Flow& flow, const std::string& after, const FlowsByName& by_name) {
  if (const auto found = by_name.find(after); found != by_name.end()) return flow.after.push_back(found->second);
  for (const std::string& separator : flow_name_separators) {
    const std::vector<std::string> names = split(after, separator);
    if (names.size() == 1) continue;
    for (const std::string& name : names) {
      if (!name.empty()) add_dependencies(flow, name, by_name);
    }
    return;
  }
  std::vector<std::string> known(std::views::keys(by_name).begin(), std::views::keys(by_name).end());
  std::ranges::sort(known);
  throw InputError("after", fmt::format("no flow of this job is called '{}'; {}", after, suggest(after, known)));
}

Flow resolve_flow(const ListedFlow& listed, Cluster& cluster, const FlowsByName& by_name) {
  Flow flow{.from = under_key("from", [&] { return cluster.places.nic(listed.from); }),
            .to = under_key("to", [&] { return cluster.places.nic(listed.to); }),
            .size = listed.size,
            .start = listed.start,
            .name = listed.name.value_or(""),
            .from_gpu = cluster.places.gpu(listed.from),
            .to_gpu = cluster.places.gpu(listed.to)};
  if (flow.from == flow.to) throw InputError("to", fmt::format("{} cannot send to itself", listed.from));
  for (const NodeId nic : {flow.from, flow.to}) cluster.taken[cluster.topology.host_of(nic)] = true;
  for (const std::string& after : listed.after) add_dependencies(flow, after, by_name);
  return flow;
}

void link_signals(const std::vector<ListedFlow>& all_listed, std::vector<Flow>& flows) {
  SignalNames signals;
  for (std::size_t index = 0; index < flows.size(); ++index) {
    flows[index].on_end = signals.add_raiser(all_listed[index].on_end);
    flows[index].on_arrival = signals.add_raiser(all_listed[index].on_arrival);
  }
  for (std::size_t index = 0; index < flows.size(); ++index) {
    const ListedFlow& listed = all_listed[index];
    under_key(flows[index].key, [&] {
      if (listed.awaits) signals.await(flows[index], *listed.awaits, listed.times);
      if (listed.times && !listed.awaits) throw InputError("times", "this needs `awaits`");
    });
  }
}

class Permutation : public Job {
 public:
  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const override {
    const std::vector<HostId> senders = placement_.choose(cluster, random);
    const std::int64_t count = std::ssize(senders);
    if (count < 2) throw InputError("a permutation needs at least 2 hosts");
    if (shift_ && *shift_ % count == 0) {
      throw InputError("shift", fmt::format("with {} hosts, each would send to itself", count));
    }

    std::vector<HostId> receivers = senders;
    if (shift_) std::ranges::rotate(receivers, receivers.begin() + (*shift_ % count + count) % count);
    // Shuffling until nobody sends to itself takes about e tries, and leaves every such permutation equally likely.
    while (!std::ranges::equal(senders, receivers, std::ranges::not_equal_to{})) random.shuffle(receivers);

    std::vector<Flow> flows;
    flows.reserve(senders.size());
    for (std::size_t index = 0; index < senders.size(); ++index) {
      flows.push_back({cluster.topology.nic_of(senders[index]), cluster.topology.nic_of(receivers[index]), size_});
    }
    return make_flow_traffic(std::move(flows));
  }

 private:
  Settings declare_own() override {
    return {declare_flow_size(size_, "What each host sends."),
            setting::count("shift", shift_, "Host i sends to host i + shift.")
                .at_least(-1'000'000'000)
                .otherwise("a random permutation"),
            placement_.declare_hosts()};
  }

  Bytes size_ = 0;
  std::optional<std::int64_t> shift_;
  Placement placement_;
};

class Incast : public Job {
 public:
  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random /*random*/) const override {
    const NodeId receiver = under_key("receiver", [&] { return cluster.places.nic(receiver_); });
    std::vector<Flow> flows;
    for (const NodeId sender : under_key("senders", [&] { return choose_senders(cluster, receiver); })) {
      flows.push_back(
          {.from = sender, .to = receiver, .size = size_, .key = "senders", .to_gpu = cluster.places.gpu(receiver_)});
      cluster.taken[cluster.topology.host_of(sender)] = true;
    }
    cluster.taken[cluster.topology.host_of(receiver)] = true;
    return make_flow_traffic(std::move(flows));
  }

 private:
  Settings declare_own() override {
    return {declare_flow_size(size_, "What each sender sends."),
            setting::text("receiver", receiver_, "The host or NIC that they all send to."),
            setting::texts("senders", senders_, "A list, or a count of the highest-numbered other hosts.")
                .otherwise("all other hosts")};
  }

  std::vector<NodeId> choose_senders(const Cluster& cluster, NodeId receiver) const {
    const Topology& topology = cluster.topology;
    const std::optional<std::size_t> count = as_count(senders_);
    std::vector<NodeId> senders;
    if (!senders_.empty() && !count) {
      senders = cluster.places.nics(senders_);
      if (std::ranges::count(senders, receiver) > 0) {
        throw InputError(fmt::format("{} is the receiver", topology.name(receiver)));
      }
      return senders;
    }
    for (HostId host = 0; host < topology.hosts(); ++host) {
      if (host != topology.host_of(receiver)) senders.push_back(topology.nic_of(host));
    }
    if (senders.empty() || count > senders.size()) {
      throw InputError(fmt::format("the topology has only {} besides the receiver", counted(senders.size(), "host")));
    }
    senders.erase(senders.begin(), senders.end() - static_cast<std::ptrdiff_t>(count.value_or(senders.size())));
    return senders;
  }

  Bytes size_ = 0;
  std::string receiver_ = "host0";
  Place senders_;
};

}  // namespace

Settings ListedFlow::declare() {
  return {
      setting::text("from", from, "The sending host or NIC.").required(),
      setting::text("to", to, "The receiving host or NIC.").required(),
      declare_flow_size(size, "Payload."),
      setting::time("start", start, "It starts no sooner than this long after the job."),
      setting::text("name", name, "For `after` and flows.csv."),
      setting::texts("after", after, "Flows of this job that must end first."),
      setting::text("on_end", on_end, "A signal, by a name that you choose, that it raises when it ends."),
      setting::text("on_arrival", on_arrival, "Likewise, when the receiver has its last byte."),
      setting::text("awaits", awaits, "A signal that it waits for."),
      setting::count("times", times, "How often that signal must have been raised.")
          .at_least(1)
          .otherwise("by every flow that raises it"),
  };
}

Settings FlowsJob::declare_own() {
  const auto item = [](ListedFlow& flow) { return setting::group("", "", [&flow] { return flow.declare(); }); };
  return {
      setting::list("flows", inline_flows, "Each is one message on a connection of its own.", item)
          .required_unless("file"),
      setting::text("file", file, "A CSV of the flows, relative to the scenario file. Its columns are a flow's keys.")};
}

std::unique_ptr<Traffic> FlowsJob::lay_out(Cluster& cluster, Random /*random*/) const {
  const std::vector<ListedFlow>& listed = loaded_file ? loaded_file->flows : inline_flows;
  const auto key_of = [&](std::size_t index) { return fmt::format("{}.{}", loaded_file ? "file" : "flows", index); };
  FlowsByName by_name;
  for (std::uint32_t index = 0; index < listed.size(); ++index) {
    const std::optional<std::string>& name = listed[index].name;
    if (name && !by_name.emplace(*name, index).second) {
      throw InputError(key_of(index) + ".name", fmt::format("another flow is called '{}' too", *name));
    }
  }
  std::vector<Flow> flows;
  flows.reserve(listed.size());
  for (const ListedFlow& one : listed) {
    const std::string key = key_of(flows.size());
    flows.push_back(under_key(key, [&] { return resolve_flow(one, cluster, by_name); }));
    flows.back().key = key;
  }
  link_signals(listed, flows);
  return make_flow_traffic(std::move(flows));
}

std::shared_ptr<Job> make_flows_job() { return std::make_shared<FlowsJob>(); }
std::shared_ptr<Job> make_permutation_job() { return std::make_shared<Permutation>(); }
std::shared_ptr<Job> make_incast_job() { return std::make_shared<Incast>(); }

}  // namespace fabricsim
