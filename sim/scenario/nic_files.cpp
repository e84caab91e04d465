#include "scenario/nic_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "scenario/bundled.hpp"
#include "scenario/reader.hpp"
#include "workload/host.hpp"

namespace fabricsim {
namespace {

/// The scenario's own, and then the jobs'.
std::vector<Entry*> transports_in(Entry& scenario) {
  std::vector<Entry*> found{scenario.find("transport")};
  if (Entry* const jobs = scenario.find("jobs")) {
    for (Entry& job : jobs->children) found.push_back(job.find("transport"));
  }
  std::erase_if(found, [](const Entry* transport) { return transport == nullptr || !transport->is_map(); });
  return found;
}

/// The ideal NIC has no file: it is the settings' defaults.
const Entry& bundled_profile(const std::string& name) {
  static std::map<std::string, Entry> loaded{{"ideal", load_text("kind: ideal", "the defaults")}};
  if (!loaded.contains(name)) loaded[name] = load_file(bundle_folder() / "nics" / (name + ".yaml"));
  return loaded.at(name);
}

std::string nic_of_server(const Entry& scenario) {
  const Entry* const host = scenario.find("host");
  const Entry* const kind = host == nullptr ? nullptr : host->find("kind");
  for (const Kind<Host>& known : host_kinds()) {
    if (kind != nullptr && match_word(kind->text, {known.name})) return known.make()->nic;
  }
  return Host().nic;
}

/// What is malformed is left as it is, for the reader to refuse.
void fill_in_profile(Entry& transport, const std::string& servers_own) {
  const Entry* const given = transport.find("nic");
  if (given != nullptr && !given->is_map()) return;
  const Entry* const kind = given == nullptr ? nullptr : given->find("kind");
  const std::optional<std::string> name = kind == nullptr ? "auto" : match_word(kind->text, nic_names());
  // connectx-8 is another NIC and not a typo of connectx-7, so the nearest name is not suggested.
  if (!name && kind->is_scalar()) {
    throw LocatedError(kind->mark, "transport.nic",
                       fmt::format("there is no profile named '{}'; choose from {}, or amend one, as in {{kind: "
                                   "connectx-7, first_timeout: 1ms}}",
                                   kind->text, join(nic_names(), ", ")));
  }
  if (!name) return;

  Entry profile = bundled_profile(name == "auto" ? servers_own : *name);
  profile.key = "nic";
  if (given != nullptr) {
    profile.mark = given->mark;
    profile.key_mark = given->key_mark;
    // The profile's range is for an unknown timer, so it does not apply to one that the user gives.
    if (given->find("first_timeout") != nullptr) profile.take("first_timeout_range");
    for (const Entry& amendment : given->children) {
      if (amendment.key != "kind") profile.put(amendment);
    }
  }
  transport.put(std::move(profile));
}

Entry load_profile_file(const Entry& name, const std::filesystem::path& folder) {
  const std::filesystem::path path = (folder / name.text).lexically_normal();
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) {
    throw LocatedError(name.mark, "transport.nic",
                       fmt::format("there is no file {}; the bundled profiles, to copy and amend, are in {}",
                                   path.string(), (bundle_folder() / "nics").string()));
  }
  Entry file = load_file(path);
  if (file.find("kind") == nullptr) {
    throw LocatedError(file.mark, "transport.nic", "this file must hold a map whose `kind` is the NIC that it amends");
  }
  return file;
}

}  // namespace

void expand_nic_names(Entry& overlay, const std::filesystem::path& folder, Problems& problems) {
  for (Entry* const transport : transports_in(overlay)) {
    Entry* const nic = transport->find("nic");
    if (nic == nullptr || !nic->is_scalar()) continue;
    const bool is_path = nic->text.find_first_of("./") != std::string::npos;
    Entry whole = nic->under("kind");
    if (is_path && !problems.attempt([&] { whole = load_profile_file(*nic, folder); })) {
      transport->take("nic");
      continue;
    }
    problems.add_remarks(whole, "transport.nic");
    for (const Setting& setting : NicProfile().declare()) {
      if (whole.find(setting.name) == nullptr) whole.put({.key = setting.name});
    }
    whole.key = "nic";
    whole.key_mark = nic->key_mark;
    *nic = std::move(whole);
  }
}

Entry with_nic_profiles(Entry scenario) {
  if (scenario.find("transport") == nullptr) {
    scenario.put({.type = Entry::Type::map, .key = "transport", .mark = scenario.mark, .key_mark = scenario.mark});
  }
  const std::string servers_own = nic_of_server(scenario);
  for (Entry* const transport : transports_in(scenario)) fill_in_profile(*transport, servers_own);
  return scenario;
}

void note_amendments(NicProfile& nic) {
  Entry keys = bundled_profile(nic.kind);
  keys.take("kind");
  NicProfile bundled;
  read_settings(keys, bundled.declare());
  nic.amended_keys = changed_keys(nic.declare(), bundled.declare());
  const bool has_own_range = std::erase_if(nic.amended_keys, [](const std::string& key) {
                               return key.starts_with("first_timeout_range");
                             }) > 0;
  // A copied profile whose timer was edited still has the bundled range, which no longer applies.
  if (!has_own_range && std::ranges::count(nic.amended_keys, "first_timeout") > 0) {
    nic.first_timeout_low = nic.first_timeout_high = std::nullopt;
  }
}

}  // namespace fabricsim
