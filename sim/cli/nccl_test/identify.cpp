#include "cli/nccl_test/identify.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/nccl_test/table.hpp"
#include "core/text.hpp"
#include "scenario/reader.hpp"
#include "workload/host.hpp"

namespace fabricsim {
namespace {

/// The half whose bandwidths have the most digits, unless even those have too few.
std::optional<LoggedRow::Half> fastest_half(const LoggedRun& run) {
  std::optional<LoggedRow::Half> best;
  for (const LoggedRow& row : run.rows) {
    for (const LoggedRow::Half& half : row.halves) {
      if (half.busbw > 0 && half.algbw >= (best ? best->algbw : 1)) best = half;
    }
  }
  return best;
}

/// Above 1 where `count` is each rank's share, and then the number of ranks.
std::int64_t count_shares(const LoggedRun& run) {
  const LoggedRow& row = run.rows.back();
  return row.count > 0 ? row.size / row.count / element_size(row.type).value_or(4) : 1;
}

int last_rank(const LoggedRun& run) { return run.devices.empty() ? -1 : run.devices.rbegin()->first; }
bool lists_every_rank(const LoggedRun& run) {
  return last_rank(run) + 1 == std::ssize(run.devices) && !run.may_have_more_ranks;
}

bool is_possible(const LoggedRun& run, Collective collective) {
  if (count_shares(run) > 1 && !is_divided(collective)) return false;
  const std::optional<LoggedRow::Half> half = fastest_half(run);
  if (!half) return true;
  const double factor = half->busbw / half->algbw;
  const double slack = 0.002 + 0.015 / half->algbw;
  if (collective == Collective::all_reduce) return factor > 1 + slack || (factor > 1 - slack && last_rank(run) < 2);
  return is_divided(collective) ? factor < 1 + slack : std::abs(factor - 1) < slack;
}

bool is_likely(const LoggedRun& run, Collective collective) {
  const auto whole =
      std::ranges::find(run.rows | std::views::reverse, 2U, [](const LoggedRow& row) { return row.halves.size(); });
  const LoggedRow& row = whole == run.rows.rend() ? run.rows.back() : *whole;
  // Sends and receives have no in-place form to check.
  if (row.halves.size() == 2 && row.halves[0].wrong && row.halves[1].wrong.has_value() == is_direct(collective)) {
    return false;
  }
  return is_divided(collective) == (count_shares(run) > 1) && is_rooted(collective) == (row.root >= 0) &&
         (collective == Collective::send_recv || reduces(collective) != row.reduction.empty());
}

/// Whether the ranks that are listed could be from hosts of so many each.
bool fits_hosts_of(const LoggedRun& run, int per_host) {
  std::map<int, std::string> hosts;
  std::map<std::string, int> numbers;
  const bool counts_devices =
      std::ranges::any_of(run.devices, [](const auto& device) { return device.second.index > 0; });
  return std::ranges::all_of(run.devices, [&](const auto& listed) {
    const auto& [rank, device] = listed;
    return hosts.try_emplace(rank / per_host, device.host).first->second == device.host &&
           numbers.try_emplace(device.host, rank / per_host).first->second == rank / per_host &&
           (!counts_devices || device.index == rank % per_host);
  });
}

RankLayout layout_of_whole_list(const LoggedRun& run) {
  // NCCL refuses two ranks on one GPU, so a GPU that comes again is in another host of the same name. But a process
  // that sees only its own GPU calls it device 0, and some clouds give every GPU the address 0.
  const bool tells_gpus_apart = std::ranges::any_of(std::views::values(run.devices), [](const LoggedRun::Device& one) {
    return one.index > 0 || one.bus.find_first_not_of("[]0x:.") != std::string::npos;
  });
  std::map<std::tuple<std::string, int, std::string>, int> times_listed;
  std::map<std::pair<std::string, int>, int> numbers;
  RankLayout layout;
  for (const LoggedRun::Device& device : std::views::values(run.devices)) {
    const std::pair host(device.host, tells_gpus_apart ? times_listed[{device.host, device.index, device.bus}]++ : 0);
    if (!numbers.contains(host)) layout.names.push_back(device.host);
    layout.host_of_rank.push_back(numbers.try_emplace(host, numbers.size()).first->second);
  }
  const auto ranks = static_cast<int>(run.devices.size());
  layout.hosts = static_cast<int>(numbers.size());
  layout.per_host = ranks / layout.hosts;
  const auto is_in_order = [&](int rank) { return layout.host_of_rank[rank] == rank / layout.per_host; };
  if (std::ranges::all_of(std::views::iota(0, ranks), is_in_order)) layout.host_of_rank.clear();
  return layout;
}

/// By `count`, or by an all-reduce's busbw while its digits tell to within a rank. 0 if they do not.
int ranks_by_columns(const LoggedRun& run) {
  constexpr std::int64_t most = 1'000'000;
  if (const std::int64_t shares = count_shares(run); shares > 1) return shares < most ? static_cast<int>(shares) : 0;
  const std::optional<LoggedRow::Half> half = fastest_half(run);
  if (!half || half->busbw < 1.1 * half->algbw) return 0;
  const double ranks = 2 / (2 - half->busbw / half->algbw);
  return ranks > 0 && ranks * ranks * 0.015 < half->algbw ? static_cast<int>(std::lround(ranks)) : 0;
}

}  // namespace

std::optional<Collective> collective_named(const std::string& program) {
  const std::string name = split(program, "/").back();
  const std::optional<std::string> match = match_word(name.substr(0, name.find("_perf")), collective_names);
  if (!match) return std::nullopt;
  return static_cast<Collective>(std::ranges::find(collective_names, *match) - collective_names.begin());
}

PossibleCollectives find_collective(const LoggedRun& run) {
  if (const std::optional<Collective> named = collective_named(run.program)) return {{*named}, {*named}};
  // gather_perf and the like are not modelled. Any other name is a user's own.
  if (run.program.find("_perf") != std::string::npos || run.rows.empty()) return {};
  PossibleCollectives found;
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    const auto collective = static_cast<Collective>(index);
    if (!is_possible(run, collective)) continue;
    found.possible.push_back(collective);
    if (is_likely(run, collective)) found.likely.push_back(collective);
  }
  if (found.likely.empty()) found.likely = found.possible;
  const std::optional<Collective> mentioned = collective_named(run.mentioned_program);
  if (mentioned && std::ranges::count(found.likely, *mentioned) > 0) found.likely = {*mentioned};
  return found;
}

std::vector<std::string> gpu_names(const LoggedRun& run) {
  std::set<std::string> names;
  for (const LoggedRun::Device& device : std::views::values(run.devices)) names.insert(printable(device.gpu));
  names.erase("");
  return {names.begin(), names.end()};
}

std::optional<std::string> find_host_kind(const LoggedRun& run) {
  std::set<std::string> kinds;
  for (std::string name : gpu_names(run)) {
    std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
    const std::vector<std::string> words = split(lower_case(name), " ");
    const auto has = [&](const std::string& word) { return std::ranges::count(words, word) > 0; };
    const auto kind = std::ranges::find_if(host_kinds(), has, &Kind<Host>::name);
    // Cards with these names have no NVSwitch.
    if (kind == host_kinds().end() || has("pcie") || has("nvl")) return std::nullopt;
    kinds.insert(kind->name);
  }
  return kinds.size() == 1 ? std::optional(*kinds.begin()) : std::nullopt;
}

RankLayout find_layout(const LoggedRun& run, const NcclTestOptions& options) {
  if (run.devices.empty()) {
    const int ranks = ranks_by_columns(run);
    const int per_host = options.processes_per_host.value_or(0) *
                         options.gpus_per_thread.value_or(std::max(1, run.gpus_per_thread)) * options.threads;
    return per_host > 0 && ranks % per_host == 0 ? RankLayout{ranks / per_host, per_host} : RankLayout{};
  }
  if (std::ranges::any_of(run.devices, [](const auto& device) { return device.second.group > 0; })) {
    throw InputError("its ranks are in several groups (NCCL_TESTS_SPLIT), which is not modelled");
  }
  if (lists_every_rank(run)) return layout_of_whole_list(run);
  const std::int64_t shares = count_shares(run);
  const int ranks = shares > last_rank(run) && shares < 1'000'000 ? static_cast<int>(shares)
                    : run.may_have_more_ranks                     ? 0
                                                                  : last_rank(run) + 1;
  std::vector<int> fitting;
  for (int per_host = 1; per_host <= 8; ++per_host) {
    const bool divides =
        ranks == 0 || (ranks % per_host == 0 && options.hosts.value_or(ranks / per_host) == ranks / per_host);
    if (divides && fits_hosts_of(run, per_host)) fitting.push_back(per_host);
  }
  if (fitting.size() == 1 && (ranks > 0 || options.hosts)) return {ranks / fitting[0], fitting[0]};
  if (options.hosts && options.processes_per_host) return {};
  throw InputError("its list of ranks is shortened, and leaves open where they were; give --hosts and --ppn");
}

bool has_lone_rank(const LoggedRun& run) {
  const auto sent_nothing = [](const LoggedRow& row) {
    return row.halves.size() == 2 && row.halves[0].algbw >= 1 && row.halves[0].busbw == 0;
  };
  // A lone send-recv or broadcast has a busbw all the same. Other columns would show a list that was shortened.
  const bool lists_one = last_rank(run) == 0 && lists_every_rank(run) && run.gpus_per_thread == 1;
  return std::ranges::any_of(run.rows, sent_nothing) || (lists_one && is_possible(run, Collective::send_recv));
}

void check_ranks(const LoggedRun& run, Collective collective, std::int64_t ranks) {
  const double ours = bus_factor(collective, static_cast<std::size_t>(ranks));
  const std::optional<LoggedRow::Half> half = fastest_half(run);
  const bool fits_columns = half && std::abs(half->busbw / half->algbw - ours) < 0.001 + 0.02 / half->algbw;
  // A list may have been shortened without a sign, which the columns can show.
  const bool may_be_longer = run.may_have_more_ranks || (fits_columns && ours != 1);
  const int listed = last_rank(run) + 1;
  if (listed > ranks || (listed > 0 && listed < ranks && !may_be_longer && count_shares(run) != ranks)) {
    throw InputError(fmt::format("the log has {} ranks, but the simulation would have {}", listed, ranks));
  }
  if (count_shares(run) > 1 && count_shares(run) != ranks) {
    throw InputError(
        fmt::format("the log's counts are those of {} ranks, and not {}; give --ppn, the processes on each host",
                    count_shares(run), ranks));
  }
  if (!half || fits_columns) return;
  const double factor = half->busbw / half->algbw;
  const bool tells_ranks = collective == Collective::all_reduce && factor > 1 && factor < 1.99;
  throw InputError(
      fmt::format("the log's busbw is {:.4g} times its algbw{}, but for {} on {} ranks it is {:.4g}; look at the "
                  "collective, --hosts and --ppn",
                  factor, tells_ranks ? fmt::format(", as on {:.0f} ranks", 2 / (2 - factor)) : "", name_of(collective),
                  ranks, ours));
}

}  // namespace fabricsim
