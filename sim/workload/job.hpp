#pragma once

#include "core/random.hpp"
#include "core/settings.hpp"
#include "topology/places.hpp"
#include "workload/network.hpp"

namespace fabricsim {

/// The servers.
struct Host : Kinded {
  int gpus = 1;
  std::optional<int> nics;
  Time latency = 1us;

  Settings declare() override;
};

const Kinds<Host>& host_kinds();

struct NcclSettings {
  enum class Algorithm : std::uint8_t { ring };
  enum class Protocol : std::uint8_t { simple };

  Algorithm algorithm = Algorithm::ring;
  Protocol protocol = Protocol::simple;
  std::optional<int> channels;
  Bytes buffer = 4 * MiB;
  bool split_data_on_qps = false;

  Settings declare();
};

/// How a collective's speed is stated, as nccl-tests states it.
struct CollectiveSize {
  Bytes size;
  double bus_factor;
};

/// A job, laid out on hosts for one seed.
class Traffic {
 public:
  struct Demand {
    NodeId from;
    NodeId to;
    Bytes bytes;
    std::string key{};  ///< Where the job's settings ask for it.
  };

  Traffic() = default;
  Traffic(const Traffic&) = delete;
  Traffic& operator=(const Traffic&) = delete;
  virtual ~Traffic() = default;

  /// What it will send, connection by connection.
  virtual std::vector<Demand> demands() const = 0;
  virtual void start(Network& network) = 0;

  virtual std::int64_t iterations() const { return 1; }
  virtual std::optional<CollectiveSize> collective() const { return std::nullopt; }
  /// What was chosen for it, for `check`.
  virtual std::string describe() const = 0;
  /// What the model leaves out that the user should know of.
  virtual std::optional<std::string> caveat() const { return std::nullopt; }
};

struct Cluster {
  const Topology& topology;
  const Places& places;
  const Host& host;
  const NcclSettings& nccl;
  std::vector<bool> taken;  ///< Hosts that earlier jobs named or were dealt.
};

/// One entry under `jobs`.
struct Job : Kinded {
  Time start{};
  std::optional<std::string> after;

  Settings declare() final;
  /// Throws InputError.
  virtual std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const = 0;

 protected:
  virtual Settings declare_own() = 0;
};

const Kinds<Job>& job_kinds();

}  // namespace fabricsim
