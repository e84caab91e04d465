#include "import/host_layout.hpp"

#include <algorithm>
#include <cstring>

#include "core/most_common.hpp"
#include "core/text.hpp"

namespace fabricsim::importing {

bool in_natural_order(const std::string& one, const std::string& other) {
  return strverscmp(one.c_str(), other.c_str()) < 0;
}

HostLayout::HostLayout(std::vector<Host> hosts) {
  std::map<std::size_t, std::size_t> nics_by_count;
  for (Host& host : hosts) {
    std::ranges::sort(host.nics, in_natural_order);
    nics_by_count[host.nics.size()] += host.nics.size();
    ++patterns_[host.nics];
  }
  width_ = most_common(nics_by_count);
  std::erase_if(patterns_, [&](const auto& pattern) { return pattern.first.size() != width_; });
  for (const Host& host : hosts) place(host);
  // Whole hosts come first, so that a count of hosts takes those.
  std::ranges::stable_sort(hosts_, in_natural_order, &Host::name);
  std::ranges::stable_sort(hosts_, {}, [](const Host& host) { return std::ranges::count(host.nics, ""); });
}

/// The commonest NIC names of a whole host that hold all of these, or are all among them.
std::optional<HostLayout::Names> HostLayout::pattern_for(const Names& nics) const {
  std::optional<Names> best;
  for (const auto& [pattern, hosts] : patterns_) {
    const bool fits = std::ranges::includes(pattern, nics, in_natural_order) ||
                      std::ranges::includes(nics, pattern, in_natural_order);
    if (fits && (!best || hosts > patterns_.at(*best))) best = pattern;
  }
  return best;
}

void HostLayout::place(const Host& host) {
  Names slots = host.nics.size() == width_ ? host.nics : pattern_for(host.nics).value_or(host.nics);
  slots.resize(width_);
  std::ranges::replace_if(slots, [&](const std::string& nic) { return std::ranges::count(host.nics, nic) == 0; }, "");
  for (const std::string& nic : host.nics) {
    if (std::ranges::count(slots, nic) > 0) continue;
    spare_.push_back(split(host.name, ".").front() + "-" + nic);
    hosts_.push_back({host.device, spare_.back(), {nic}});
    hosts_.back().nics.resize(width_);
  }
  hosts_.push_back({host.device, host.name, std::move(slots)});
}

}  // namespace fabricsim::importing
