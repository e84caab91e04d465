#pragma once

#include "cli/nccl_test/environment.hpp"
#include "cli/nccl_test/identify.hpp"
#include "study/study.hpp"

namespace fabricsim {

/// What the simulation gave for one size, in microseconds.
struct Timing {
  std::optional<double> mean;   ///< Nothing if too few seeds finished.
  std::vector<double> by_seed;  ///< Infinite where one did not.
  std::string method;
  std::string status;  ///< With `detail`, of a seed that did not.
  std::string detail;
  double cpu_seconds = 0;  ///< Estimated, for one seed.

  double fastest() const { return std::ranges::min(by_seed); }
  double slowest() const { return std::ranges::max(by_seed); }
};
using Timings = std::map<Bytes, Timing>;

struct Interrupted : std::exception {};

/// A test on a cluster, as a scenario that sweeps the size.
class TestSimulation {
 public:
  /// What a log says. The options win over it.
  struct Setup {
    Collective collective;
    Environment environment;
    std::optional<std::string> host{};
    RankLayout layout{};
    int gpus_per_thread = 0;
  };

  /// Throws InputError or LocatedError.
  TestSimulation(const NcclTestOptions& options, const Setup& setup);

  Collective collective() const { return collective_; }
  const Experiment& experiment() const { return *sample_->cases().front().experiment; }
  const Host& host() const { return *experiment().settings().host; }
  /// Whether the user chose it.
  bool has_named_host() const { return has_named_host_; }
  bool has_default_topology() const { return !options_.topology; }
  const std::vector<GpuId>& gpus() const { return gpus_; }
  /// By rank, the host's name and the GPU's number.
  std::vector<std::pair<std::string, std::uint32_t>> devices() const;
  std::int64_t ranks() const { return std::ssize(gpus_); }
  std::size_t hosts() const;
  bool crosses_network() const;
  int gpus_per_thread() const { return gpus_per_thread_; }
  std::int64_t iterations() const { return iterations_; }
  double bus_factor() const { return fabricsim::bus_factor(collective_, gpus_.size()); }
  std::string describe() const;
  /// Two with the same key give the same times.
  std::string key() const;

  /// With as many seeds as chance makes worthwhile. It prints the run's warnings. Throws Interrupted.
  Timings measure(const std::set<Bytes>& sizes) const;
  /// Quietly, and with these `changes`. Throws as the constructor does if they cannot be made.
  Timings try_out(const std::set<Bytes>& sizes, const std::vector<std::string>& changes) const;
  /// The change that leaves out these algorithms or protocols, as well as those that are left out already.
  std::string excluding(std::set<std::string> more) const;

 private:
  void read_cluster(const std::string& host, const RankLayout& layout);
  void describe_job(const RankLayout& layout);
  void use_named_hosts(const RankLayout& layout);
  RankLayout choose_layout(const Setup& setup, const std::string& host) const;
  void assign(const std::string& key, const std::string& value) { assignments_.push_back(key + "=" + value); }
  bool is_set(std::string_view key) const;
  Study load(const std::set<Bytes>& sizes, const std::vector<std::string>& changes) const;
  int count_seeds(const Study& one_seed, Bytes largest) const;

  const NcclTestOptions& options_;
  Collective collective_;
  Entry document_;
  std::filesystem::path folder_;
  std::vector<std::string> assignments_;  ///< The user's own come after these.
  std::set<std::string> excluded_;        ///< By NCCL's variables.
  bool has_named_host_ = false;
  std::string missing_host_;  ///< One that the log or the launcher names, and the topology lacks.
  int gpus_per_thread_;
  std::unique_ptr<Study> sample_;
  std::vector<GpuId> gpus_;
  std::int64_t iterations_ = 0;
};

}  // namespace fabricsim
