#pragma once

#include "cli/nccl_test/log.hpp"
#include "cli/nccl_test/options.hpp"

namespace fabricsim {

/// From "all_reduce", "alltoall_perf" or "./build/all_reduce_perf_mpi".
std::optional<Collective> collective_named(const std::string& program);

/// What a run can be, by its name or else by its columns.
struct PossibleCollectives {
  std::vector<Collective> possible;
  std::vector<Collective> likely;  ///< Among those, by the columns that versions print differently.
};
PossibleCollectives find_collective(const LoggedRun& run);

/// Its GPUs' names, without repeats.
std::vector<std::string> gpu_names(const LoggedRun& run);
/// The bundled host that has them, if there is one.
std::optional<std::string> find_host_kind(const LoggedRun& run);

/// Where the ranks are. 0 is unknown.
struct RankLayout {
  int hosts = 0;
  int per_host = 0;
  std::vector<std::string> names{};  ///< Of the hosts, if all are listed.
  std::vector<int> host_of_rank{};   ///< Unless they fill the hosts evenly and in order.
};
/// Throws InputError if the list of ranks leaves it open, and so do the options.
RankLayout find_layout(const LoggedRun& run, const NcclTestOptions& options);
/// Whether only one rank took part, so that nothing was sent.
bool has_lone_rank(const LoggedRun& run);
/// Throws InputError if the run cannot have been this collective on so many ranks.
void check_ranks(const LoggedRun& run, Collective collective, std::int64_t ranks);

}  // namespace fabricsim
