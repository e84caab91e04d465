// The flow files of the ns-3 RDMA models. Their forks give the columns after the third different meanings.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "import/flow_list.hpp"
#include "import/link_list.hpp"

namespace fabricsim::importing {
namespace {

struct FlowDialect {
  const char* name;
  const char* layout;
  std::size_t size_column;  ///< The start follows it.
};

constexpr FlowDialect hpcc{"hpcc", "source destination priority port bytes start_seconds", 4};
constexpr FlowDialect ns3_rdma{"ns3-rdma", "source destination priority packets start_seconds stop_seconds", 3};
constexpr FlowDialect conweave{"conweave", "source destination priority bytes start_seconds", 3};

/// PACKET_PAYLOAD_SIZE, in ns3-rdma's own config.txt.
constexpr Bytes ns3_payload = 1000;

/// How many rows could be each dialect's.
struct DialectVotes {
  std::int64_t hpcc = 0;
  std::int64_t ns3_rdma = 0;
  std::int64_t ns3_rdma_with_other_port = 0;  ///< Read as HPCC's, they would not have its usual port.
  std::int64_t conweave = 0;
  std::int64_t without_start = 0;  ///< Like HPCC's, with its usual port, but a column short.

  void count(const Words& row) {
    const auto number = [&](std::size_t column) { return std::strtod(row[column].text.c_str(), nullptr); };
    if (row.size() != 5 && row.size() != 6) return;
    const bool has_usual_port = row[3].text == "100";
    const bool is_whole = is_digits(row[4].text);
    if (row.size() == 5) {
      ++(has_usual_port && is_whole && number(4) > 99 ? without_start : conweave);
      return;
    }
    const bool is_time = row[4].text.find_first_not_of("0123456789.e-") == std::string::npos && number(4) >= 0;
    const bool stops_later = is_time && number(4) < number(5) && std::isfinite(number(5));
    const bool has_port_and_bytes = number(3) <= 65'535 && is_whole && (number(4) > 0 || has_usual_port);
    ns3_rdma += stops_later ? 1 : 0;
    ns3_rdma_with_other_port += stops_later && !has_usual_port ? 1 : 0;
    hpcc += has_port_and_bytes || !stops_later ? 1 : 0;
  }
};

const FlowDialect& choose_dialect(Source& source, const std::string& asked, std::int64_t rows) {
  for (const FlowDialect* dialect : {&hpcc, &ns3_rdma, &conweave}) {
    if (asked == dialect->name) return *dialect;
  }
  DialectVotes votes;
  for (Words row; rows > 0 && !(row = with_units_attached(source.next_words())).empty(); --rows) votes.count(row);
  source.rewind();
  const Word header = source.next_words().front();
  if (votes.conweave > std::max({votes.hpcc, votes.ns3_rdma, votes.without_start})) return conweave;
  if (votes.ns3_rdma > votes.hpcc) return ns3_rdma;
  // One slip in an ns3-rdma file must not turn its starts into sizes of a few bytes.
  if (votes.ns3_rdma == 0 || (votes.ns3_rdma < votes.hpcc && 2 * votes.ns3_rdma_with_other_port <= votes.hpcc)) {
    return hpcc;
  }
  source.abandon(
      header, "",
      fmt::format("these rows can be read in two ways; give --format hpcc for `{}`, or --format ns3-rdma for `{}`",
                  hpcc.layout, ns3_rdma.layout));
}

void read_flow(Source& source, FlowList& list, const FlowDialect& dialect, const Words& words) {
  if (!source.has_fields(words, dialect.layout)) return;
  const auto from = list.node(words[0], "source");
  const auto to = list.node(words[1], "destination");
  const auto priority = source.count(words[2], "priority", 0, 7);
  if (&dialect == &hpcc) source.count(words[3], "port", 0, 65'535);
  const bool in_packets = &dialect == &ns3_rdma;
  const Word& amount = words[dialect.size_column];
  const auto size = in_packets ? source.count(amount, "packets", 1, 64 * GiB) : source.size(amount, "bytes", 1);
  const auto start = source.time(words[dialect.size_column + 1], "start_seconds", latest_start, "s");
  if (!from || !to || !priority || !size || !start) return;
  list.add({words[0], *from, *to, *priority},
           {.from = 0, .to = 0, .size = *size * (in_packets ? ns3_payload : 1), .start = *start});
}

}  // namespace

void read_ns3_flows(Source& source, ImportState& state) {
  const Word header = source.next_words().front();
  const auto declared = source.count(header, "flows", 1, FlowList::most_flows);
  source.abandon_if_wrong();
  const FlowDialect& dialect = choose_dialect(source, state.format, *declared);
  if (&dialect != &hpcc) {
    state.builder.warn(source.mark(), fmt::format("the columns are read as {}'s: {}", dialect.name, dialect.layout));
  }
  if (&dialect == &ns3_rdma) {
    state.builder.warn(
        source.mark(),
        fmt::format("a packet is taken to carry {} bytes, and stop times are left out: every flow runs to its end",
                    ns3_payload));
  }
  FlowList list(source, state);
  for (std::int64_t index = 0; index < *declared; ++index) {
    const Words words = with_units_attached(source.next_words());
    if (words.empty()) {
      source.abandon(header, "flows", fmt::format("{} are declared, but the file ends after {}", *declared, index));
    }
    read_flow(source, list, dialect, words);
    if (words.size() < 4) continue;
    if (words[2].text == "0") {
      state.builder.warn(source.mark(words[2]), "priority 0 takes turns with the other classes; ns-3 serves it first");
    }
    if (&dialect == &hpcc && words[3].text != "100") {
      state.builder.warn(source.mark(words[3]), "destination ports are left out; the seed decides each flow's path");
    }
  }
  list.finish();
  warn_of_spare_lines(source, state.builder, *declared, "flow");
  use_ns3_transport(source, state.builder);
}

}  // namespace fabricsim::importing
