#include "workload/job.hpp"

namespace fabricsim {

std::shared_ptr<Job> make_flows_job();
std::shared_ptr<Job> make_permutation_job();
std::shared_ptr<Job> make_incast_job();
std::shared_ptr<Job> make_poisson_job();
std::shared_ptr<Job> make_all_reduce_job();

const Kinds<Job>& job_kinds() {
  static const Kinds<Job> kinds{{"flows", make_flows_job},
                                {"permutation", make_permutation_job},
                                {"incast", make_incast_job},
                                {"all-reduce", make_all_reduce_job},
                                {"poisson", make_poisson_job}};
  return kinds;
}

Settings Job::declare() {
  return declare_own() + Settings{
                             setting::time("start", start, "It starts no sooner than this."),
                             setting::text("after", after, "Nor before this other job has finished."),
                         };
}

Settings Host::declare() {
  return {
      setting::count("gpus", gpus, "Ranks that a collective can place on each host.").within(1, 128),
      setting::count("nics", nics, "NICs on each host.").within(1, 64).otherwise("as the topology has, or one per GPU"),
      setting::time("latency", latency, "From posting a message to the NIC having it: doorbell and DMA.")
          .within(0s, 1s),
  };
}

const Kinds<Host>& host_kinds() {
  static const Kinds<Host> kinds{{"plain", make_as<Host, Host>}};
  return kinds;
}

Settings NcclSettings::declare() {
  return {
      setting::word("algorithm", algorithm, {"ring"}, "The order in which ranks exchange data."),
      setting::word("protocol", protocol, {"simple"}, "How data is framed."),
      setting::count("channels", channels, "Rings that share the work, each with its own connections.")
          .within(1, 64)
          .otherwise("two per NIC, and fewer for under 32KiB each"),
      setting::size("buffer", buffer, "NCCL_BUFFSIZE: a chunk is half of it and a slice a quarter.")
          .within(4 * KiB, GiB),
      setting::flag("split_data_on_qps", split_data_on_qps,
                    "Share each slice among a connection's QPs, in place of their taking turns."),
  };
}

}  // namespace fabricsim
