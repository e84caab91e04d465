// The rules are NCCL 2.30's: graph/tuning.cc for the lists, and graph/connect.cc for the channels.

#include "cli/nccl_test/environment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "scenario/reader.hpp"

namespace fabricsim {
namespace {

const std::map<std::string, std::string> same_value{
    {"NCCL_BUFFSIZE", "nccl.buffer"},
    {"NCCL_IB_QPS_PER_CONNECTION", "transport.qps"},
    {"NCCL_IB_RETRY_CNT", "transport.retries"},
};

/// A key, and its values for 0 and for any other number.
const std::map<std::string, std::array<const char*, 3>> switches{
    {"NCCL_IB_SPLIT_DATA_ON_QPS", {"nccl.split_data_on_qps", "off", "on"}},
    {"NCCL_CROSS_NIC", {"nccl.cross_nic", "off", "on"}},
    {"NCCL_PXN_DISABLE", {"nccl.pxn", "on", "off"}},
    {"NCCL_P2P_PXN_LEVEL", {"nccl.p2p_pxn", "off", "on"}},
};

/// The algorithms that 0 turns off.
const std::map<std::string, std::vector<std::string>> enablers{{"NCCL_NVLS_ENABLE", {"nvls", "nvls-tree"}},
                                                               {"NCCL_PAT_ENABLE", {"pat"}}};
const std::vector<std::string> minima{"NCCL_MIN_NCHANNELS", "NCCL_MIN_CTAS", "NCCL_MIN_NRINGS"};
const std::vector<std::string> maxima{"NCCL_MAX_NCHANNELS", "NCCL_MAX_CTAS", "NCCL_MAX_NRINGS"};

/// 0 is what is modelled.
const std::set<std::string> idle_at_zero{"NCCL_P2P_DISABLE", "NCCL_IB_DISABLE", "NCCL_COLLNET_ENABLE",
                                         "NCCL_SHM_DISABLE"};
/// NCCL's own, and so no misspellings of those that are modelled.
const std::set<std::string> look_alikes{
    "NCCL_MNNVL_ENABLE",      "NCCL_CUMEM_ENABLE",   "NCCL_DMABUF_ENABLE", "NCCL_WIN_ENABLE",  "NCCL_MIN_P2P_NCHANNELS",
    "NCCL_MAX_P2P_NCHANNELS", "NCCL_NVLS_NCHANNELS", "NCCL_LL_BUFFSIZE",   "NCCL_NVB_DISABLE", "NCCL_P2P_LEVEL"};
/// Names that begin so are about logs, errors and setting up, or are not NCCL's.
const std::vector<std::string> idle_starts = split(
    "NCCL_DEBUG NCCL_SOCKET_ NCCL_NSOCKS NCCL_CHECK NCCL_ASYNC_ERROR NCCL_BLOCKING_WAIT NCCL_TIMEOUT NCCL_IB_GID_INDEX "
    "NCCL_TOPO_DUMP NCCL_GRAPH_DUMP NCCL_COMM_ID NCCL_VERSION NCCL_HOME NCCL_OOB_ NCCL_RAS_ TORCH_ OMPI_ PMIX_ UCX_ "
    "MPI LD_ PATH OMP_ CUDA_HOME",
    " ");

std::vector<std::string> modelled_names() {
  std::vector<std::string> names{"NCCL_ALGO", "NCCL_PROTO", "NCCL_IB_TIMEOUT"};
  const auto add = [&](const auto& more) { names.insert(names.end(), more.begin(), more.end()); };
  add(std::views::keys(same_value));
  add(std::views::keys(switches));
  add(std::views::keys(enablers));
  add(minima);
  add(maxima);
  return names;
}

std::int64_t whole_number(const std::string& value) {
  if (value.starts_with("0x")) return std::strtoll(value.c_str(), nullptr, 16);
  return std::get<std::int64_t>(parse(Quantity::count, value));
}

std::string one_of(const std::string& word, const std::vector<std::string>& known) {
  const std::optional<std::string> match = match_word(word, known);
  if (!match) throw InputError(fmt::format("NCCL knows no {}; {}", cite(word), suggest(word, known)));
  return *match;
}

/// What "ring,tree;allreduce:^tree" allows this collective. Nothing if no part of it applies.
std::optional<std::set<std::string>> read_list(const std::string& value, Collective collective,
                                               const std::vector<std::string>& all) {
  std::optional<std::set<std::string>> allowed;
  for (const std::string& part : split(value, ";")) {
    if (part.empty()) continue;
    const std::vector<std::string> sides = split(part, ":");
    const bool applies = sides.size() == 1 || one_of(sides.front(), collective_names) == name_of(collective);
    const bool leaves_out = sides.back().starts_with('^');
    std::set<std::string> named;
    for (const std::string& word : split(sides.back().substr(leaves_out ? 1 : 0), ",")) named.insert(one_of(word, all));
    if (!applies) continue;
    allowed.emplace();
    std::ranges::copy_if(all, std::inserter(*allowed, allowed->end()),
                         [&](const std::string& word) { return named.contains(word) != leaves_out; });
  }
  return allowed;
}

class Translation {
 public:
  explicit Translation(Collective collective) : collective_(collective) {}

  void take(const std::string& name, const std::string& value) {
    if (!is_modelled(name)) return leave_out(name, value);
    if (!value.empty() && follow(name, value)) result_.followed.push_back(name + "=" + value);
  }

  Environment finish() {
    if (least_channels_) assign("nccl.min_channels", std::to_string(*least_channels_));
    if (most_channels_) assign("nccl.max_channels", std::to_string(*most_channels_));
    for (const auto& [name, algorithms] : enablers) {
      if (std::ranges::count(algorithms, only_algorithm_) == 0 || !result_.excluded.contains(only_algorithm_)) continue;
      throw InputError(fmt::format("NCCL_ALGO allows only {}, which {}=0 turns off", only_algorithm_, name));
    }
    return result_;
  }

 private:
  void assign(const std::string& key, const std::string& value) { result_.assignments.push_back(key + "=" + value); }

  bool follow(const std::string& name, const std::string& value) {
    if (name == "NCCL_ALGO") {
      return restrict(name, value, "nccl.algorithm", {"ring", "tree", "nvls", "nvls-tree", "pat"},
                      {"collnet-direct", "collnet-chain"});
    }
    if (name == "NCCL_PROTO") return restrict(name, value, "nccl.protocol", {"ll", "ll128", "simple"}, {});
    if (same_value.contains(name)) {
      assign(same_value.at(name), value.starts_with("0x") ? std::to_string(whole_number(value)) : value);
      return true;
    }
    const std::int64_t number = whole_number(value);
    const std::int64_t channels = std::clamp<std::int64_t>(number, 1, most_channels);
    if (switches.contains(name)) assign(switches.at(name)[0], switches.at(name).at(number == 0 ? 1 : 2));
    if (enablers.contains(name) && number == 0) {
      result_.excluded.insert(enablers.at(name).begin(), enablers.at(name).end());
    }
    if (std::ranges::count(minima, name) > 0) least_channels_ = std::max(channels, least_channels_.value_or(channels));
    if (std::ranges::count(maxima, name) > 0) most_channels_ = std::min(channels, most_channels_.value_or(channels));
    if (name != "NCCL_IB_TIMEOUT") return true;
    // Beyond 1 to 31 the timer never expires, which only matters if packets are lost.
    if (number < 1 || number > 31) {
      result_.left_out.unmodelled.insert(name + "=" + value);
      return false;
    }
    assign("transport.timeout", fmt::format("{}ns", std::int64_t{4096} << number));
    return true;
  }

  bool restrict(const std::string& name, const std::string& value, const std::string& key,
                const std::vector<std::string>& modelled, const std::vector<std::string>& others) {
    std::vector<std::string> all = modelled;
    all.insert(all.end(), others.begin(), others.end());
    std::optional<std::set<std::string>> allowed = read_list(value, collective_, all);
    if (!allowed || is_direct(collective_)) {
      result_.left_out.idle.insert(fmt::format("{} (for {})", name, name_of(collective_)));
      return false;
    }
    const std::size_t unmodelled =
        std::erase_if(*allowed, [&](const auto& word) { return std::ranges::count(others, word) > 0; });
    if (unmodelled > 0 && value.find('^') == std::string::npos) {
      result_.left_out.unmodelled.insert("CollNet in " + name);
    }
    if (allowed->empty() && unmodelled > 0) return false;
    if (allowed->size() == 1) {
      assign(key, *allowed->begin());
      if (name == "NCCL_ALGO") only_algorithm_ = *allowed->begin();
    } else {
      std::ranges::copy_if(modelled, std::inserter(result_.excluded, result_.excluded.end()),
                           [&](const std::string& word) { return !allowed->contains(word); });
    }
    return true;
  }

  void leave_out(const std::string& name, const std::string& value) {
    const bool is_idle =
        (idle_at_zero.contains(name) && value == "0") ||
        std::ranges::any_of(idle_starts, [&](const std::string& start) { return name.starts_with(start); });
    if (name == "NCCL_IB_ADAPTIVE_ROUTING") {
      // It only makes reordering safe.
      result_.left_out.idle.insert(name + " (for the switches, use --set routing=adaptive)");
    } else if (is_idle) {
      result_.left_out.idle.insert(name);
    } else {
      result_.left_out.unmodelled.insert(name + suggestion_for(name));
    }
  }

  /// Without the start that all names share, which would make any two look alike.
  static std::string suggestion_for(const std::string& name) {
    std::vector<std::string> ends = modelled_names();
    for (std::string& end : ends) end.erase(0, 5);
    const std::optional<std::string> meant = closest(name.substr(std::min(name.size(), std::size_t{5})), ends);
    return meant && !idle_at_zero.contains(name) && !look_alikes.contains(name)
               ? fmt::format(" (did you mean 'NCCL_{}'?)", *meant)
               : "";
  }

  Collective collective_;
  Environment result_;
  std::string only_algorithm_;
  std::optional<std::int64_t> least_channels_;
  std::optional<std::int64_t> most_channels_;
};

}  // namespace

bool is_variable(const std::string& word) {
  const std::size_t equals = word.find('=');
  const auto fits_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return equals != std::string::npos && word[0] >= 'A' && word[0] <= 'Z' &&
         std::ranges::all_of(word.substr(0, equals), fits_name);
}

bool is_modelled(const std::string& name) { return std::ranges::count(modelled_names(), name) > 0; }

Environment translate_environment(const std::vector<std::string>& variables, Collective collective) {
  std::map<std::string, std::string> values;
  for (const std::string& variable : variables) {
    const std::size_t equals = variable.find('=');
    std::string& value = values[variable.substr(0, equals)] = trim(variable.substr(equals + 1));
    std::erase_if(value, [](char letter) { return letter == '"' || letter == '\''; });
    if (value.ends_with(';')) value.pop_back();
  }
  Translation translation(collective);
  for (const auto& [name, value] : values) {
    try {
      translation.take(name, value);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}={}: {}", name, printable(value), error.what()));
    }
  }
  return translation.finish();
}

}  // namespace fabricsim
