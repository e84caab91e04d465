// A trace stays in its own files, which the scenario names.

#include <algorithm>

#include "core/errors.hpp"
#include "import/readers.hpp"
#include "trace/load_trace.hpp"

namespace fabricsim::importing {

void add_trace(const std::vector<std::filesystem::path>& files, const std::filesystem::path& folder,
               ImportState& state) {
  const Mark mark{std::make_shared<std::string>(files.front().string())};
  Trace trace;
  try {
    trace = load_trace(files);
  } catch (const InputError& error) {
    throw LocatedError({std::make_shared<std::string>("the trace")}, "", error.what());
  }
  // A schedule of messages alone is for plain hosts, as in the simulators that read GOAL.
  const bool knows_hosts = state.fabric && state.fabric->names.empty();
  const bool has_gpus = knows_hosts ? state.fabric->has_gpus : !trace.groups.empty() || trace.recorded_step;
  const std::int64_t per_host = state.fabric ? state.fabric->nics_per_host : FabricNeeds::gpus_per_server;
  const std::int64_t hosts = divide_up(trace.ranks, has_gpus ? per_host : 1);
  state.needs.raise(mark, hosts, has_gpus ? FabricNeeds::Shape::gpu_servers : FabricNeeds::Shape::any);

  std::vector<Entry> names;
  names.reserve(files.size());
  for (const std::filesystem::path& file : files) {
    names.push_back(
        text_entry(mark, (file.is_absolute() ? file : std::filesystem::relative(file, folder / ".")).string()));
  }
  Entry job = from_yaml(mark, "{kind: trace}");
  job.put(list_entry(mark, std::move(names), "files"));
  const bool fits_one_host = has_gpus && hosts == 1 && trace.ranks > 1 && !state.fabric;
  if (fits_one_host) job.put(text_entry(mark, std::to_string(divide_up(trace.ranks, 2)), "gpus_per_host"));
  const std::string key = state.builder.add_named("jobs", "trace", std::move(job));
  if (fits_one_host) {
    state.builder.warn(mark, "its ranks would fit in one server, and are put in two so that they use the network",
                       key + ".gpus_per_host");
  }
}

}  // namespace fabricsim::importing
