#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "cli/analysis.hpp"
#include "cli/commands.hpp"
#include "cli/drawing.hpp"
#include "core/csv.hpp"
#include "study/output_folder.hpp"
#include "topology/miswiring.hpp"

namespace fabricsim {
namespace {

using Table = std::vector<std::vector<std::string>>;

std::string count_text(std::size_t count) { return std::to_string(count); }

void print_counts(const Topology& topology) {
  print_table({{"hosts", count_text(topology.hosts())},
               {"NICs", count_text(topology.nics())},
               {"switches", count_text(topology.switches())},
               {"switch ports", count_text(topology.switch_ports().size())},
               {"cables", count_text(topology.ports().size() / 2)}},
              1);
}

void print_tiers(const std::vector<Tier>& tiers) {
  Table table{{"tier", "switches", "ports", "radix", "down", "up", "oversubscription"}};
  for (const Tier& tier : tiers) {
    const bool is_top = tier.up.bps == 0;
    table.push_back({tier.name, count_text(tier.switches.size()), count_text(tier.ports),
                     count_text(tier.largest_radix), show(tier.down), is_top ? "-" : show(tier.up),
                     is_top ? "-" : fmt::format("{:.3g}:1", tier.down / tier.up)});
  }
  print_table(table, 1);
}

void print_bisection(const Topology& topology) {
  if (topology.hosts() < 2) return;
  Rate offered;
  for (NodeId nic = 0; nic < topology.nic_of(topology.hosts() / 2); ++nic) offered = offered + topology.capacity(nic);
  const Rate bisection = bisection_bandwidth(topology);
  fmt::print("Bisection bandwidth: {} each way between {}..{} and the rest, {:.3g}% of those hosts' links\n",
             show(bisection), topology.host_name(0), topology.host_name(topology.hosts() / 2 - 1),
             offered.bps > 0 ? 100 * (bisection / offered) : 0);
}

/// One line for each length of route that leaves the first NIC.
void print_routes(const RoutedTopology& routed) {
  const Topology& topology = routed.topology;
  std::map<std::size_t, std::pair<NodeId, std::size_t>> by_length;
  for (NodeId nic = 1; nic < topology.nics(); ++nic) {
    ++by_length.try_emplace(routed.routes.route(0, nic).size(), nic, 0).first->second.second;
  }
  Table table{{"paths from " + topology.name(0), "links", "equal-cost paths", "NICs this far"}};
  for (const auto& [links, example] : by_length) {
    table.push_back({"to " + topology.name(example.first), links == 0 ? "unreachable" : count_text(links),
                     fmt::format("{:.0f}", count_routes(topology, routed.routes, 0, example.first)),
                     count_text(example.second)});
  }
  print_table(table, 1);
}

void print_headroom(const Topology& topology, const RunSettings& settings) {
  const Time pipeline = settings.switches.all.latency.value_or(usual_switch_latency(false));
  const Bytes frame = settings.transport->largest_frame();
  std::map<std::pair<Rate, Time>, std::pair<Bytes, std::size_t>> by_cable;
  Bytes most_on_a_switch = 0;
  for (NodeId node = topology.nics(); node < topology.nodes(); ++node) {
    Bytes total = 0;
    for (const PortId id : topology.ports_of(node)) {
      const Port& port = topology.port(id);
      auto& [headroom, ports] = by_cable[{port.rate, port.delay}];
      headroom = headroom_needed(topology, id, pipeline, frame);
      total += headroom;
      ++ports;
    }
    most_on_a_switch = std::max(most_on_a_switch, total);
  }
  Table table{{"cable", "switch ports", "PFC headroom each"}};
  for (const auto& [cable, need] : by_cable) {
    table.push_back(
        {show(cable.first) + ", " + show(cable.second), count_text(need.second), fmt::format("{} B", need.first)});
  }
  print_table(table, 1);
  fmt::print("At most {} on one switch, for each lossless class ({} B frames, {} switch latency)\n",
             readable_size(static_cast<double>(most_on_a_switch)), frame, show(pipeline));
}

void print_bill(const Bill& bill, std::uint32_t hosts) {
  if (bill.lines.empty()) {
    fmt::print(
        "For a cost, give `topology.parts`, or your prices: "
        "--set 'topology.prices={{port: 500, optic: 400, nic: 1500}}'\n");
    return;
  }
  const double cost = bill.total(&Bill::Line::price);
  const double watts = bill.total(&Bill::Line::watts);
  Table table{{"cost", "count", "price", "total", "watts"}};
  for (const Bill::Line& line : bill.lines) {
    const auto count = static_cast<double>(line.count);
    table.push_back({line.part, count_text(line.count), fmt::format("{}", line.price), readable(count * line.price),
                     readable(count * line.watts)});
  }
  table.push_back({"all", "", "", readable(cost), readable(watts)});
  table.push_back({"per host", "", "", readable(cost / hosts), readable(watts / hosts)});
  if (watts == 0) std::ranges::for_each(table, &std::vector<std::string>::pop_back);
  print_table(table, 1);
}

void print_miswiring(const RoutedTopology& routed, const std::vector<Miswiring>& found) {
  constexpr std::size_t most_listed = 20;
  if (found.empty() && routed.shape->kind == "graph") {
    fmt::print("Found no missing cable, miswired rail, slow link or uneven uplinks.\n\n");
  }
  for (const auto& [kind, cases] : found) {
    fmt::print("{} ({})\n", kind, cases.size());
    for (const std::string& one : cases | std::views::take(most_listed)) fmt::print("  {}\n", printable(one));
    if (cases.size() > most_listed) fmt::print("  and {} more; -o lists all\n", cases.size() - most_listed);
    fmt::print("\n");
  }
}

void write_miswiring(std::ostream& out, const std::vector<Miswiring>& found) {
  out << "finding,detail\n";
  for (const auto& [kind, cases] : found) {
    for (const std::string& one : cases) out << to_csv_line({kind, one});
  }
}

void print_survey(const RoutedTopology& routed, const RunSettings& settings, const std::vector<Tier>& tiers,
                  const std::vector<Miswiring>& miswiring) {
  fmt::print("{}\n", draw_as_text(routed.topology, tiers));
  print_counts(routed.topology);
  fmt::print("\n");
  print_tiers(tiers);
  print_bisection(routed.topology);
  fmt::print("\n");
  print_miswiring(routed, miswiring);
  print_routes(routed);
  fmt::print("\n");
  print_headroom(routed.topology, settings);
  fmt::print("\n");
  print_bill(routed.bill, routed.topology.hosts());
}

}  // namespace

ExitStatus topology_command(const TopologyOptions& options) {
  const Point fabric = read_fabric(options.file, options.assignments);
  std::optional<RoutedTopology> routed;
  try {
    routed.emplace(fabric.settings.topology, *fabric.settings.host);
  } catch (const InputError& error) {
    throw LocatedError(fabric.document, error);
  }
  const std::vector<Tier> tiers = find_tiers(routed->topology);
  const std::vector<Miswiring> miswiring = find_miswiring(routed->topology, tiers);
  const std::string title =
      fmt::format("{} ({})", std::filesystem::path(options.file).stem().string(), routed->shape->kind);
  std::optional<OutputFolder> folder;
  if (!options.output.empty()) {
    folder.emplace(options.output, std::vector<std::string>{"topology.dot", "topology.json", "miswiring.csv"});
  }

  if (options.dot) {
    write_dot(std::cout, routed->topology, tiers);
  } else {
    fmt::print("{}\n\n", title);
    print_survey(*routed, fabric.settings, tiers, miswiring);
  }
  if (!folder) return exit_ok;
  folder->stage("topology.dot", [&](std::ostream& out) { write_dot(out, routed->topology, tiers); });
  folder->stage("topology.json", [&](std::ostream& out) { write_layout(out, routed->topology, tiers, title); });
  folder->stage("miswiring.csv", [&](std::ostream& out) { write_miswiring(out, miswiring); });
  folder->commit();
  return run_analysis("topology", folder->path()) ? exit_ok : exit_failure;
}

}  // namespace fabricsim
