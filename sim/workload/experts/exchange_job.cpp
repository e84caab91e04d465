// One layer's dispatch or combine, repeated as DeepEP's benchmarks repeat it.

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workload/experts/exchange.hpp"
#include "workload/graph/graph_traffic.hpp"
#include "workload/placement.hpp"
#include "workload/repeated_collective.hpp"

namespace fabricsim {
namespace {

class ExchangeJob : public Job {
 public:
  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const override {
    Transformer model = *model_;
    under_key("model", [&] { model.resolve(); });
    if (model.experts == 1) throw InputError("model", "this model has no experts; name one such as deepseek-v3");
    const std::vector<GpuId> gpus = placement_.choose_gpus(cluster, random, gpus_per_host_);
    check_imbalance(imbalance_, model, std::ssize(gpus));
    const TokenExchange exchange(model, kind == "dispatch" ? Collective::dispatch : Collective::combine, mode_,
                                 static_cast<double>(tokens_), imbalance_);
    Graph graph = repeat_collective(cluster.servers, cluster.nccl, gpus, exchange.request(), iterations_);
    const Method method = graph.groups.front().plans.front().front().method;
    const auto nodes = static_cast<std::int64_t>(count_nvlink_domains(cluster.servers, gpus));
    const Bytes size = exchange.counted_bytes(std::ssize(gpus), nodes);
    return make_graph_traffic(
        std::move(graph),
        {.description = fmt::format("{} of {} bytes from each of {}, {:.3g} copies of each", counted(tokens_, "token"),
                                    exchange.token_bytes, counted(gpus.size(), "GPU"),
                                    static_cast<double>(size) / static_cast<double>(tokens_ * exchange.token_bytes)),
         .caveats = list_caveats(cluster.servers, gpus),
         .gpus = gpus,
         .collective = {{size, 1, method}}});
  }

  Transformer* model() override { return model_.get(); }

 private:
  std::vector<std::string> list_caveats(const ServerModel& servers, const std::vector<GpuId>& gpus) const {
    constexpr std::int64_t few_tokens = 1024;
    std::vector<std::string> caveats = doubts_about_plain_hosts(servers, gpus);
    caveats.insert(caveats.end(), model_->caveats.begin(), model_->caveats.end());
    if (mode_ == TokenExchange::Mode::throughput && tokens_ < few_tokens) {
      caveats.emplace_back(
          "`throughput` mode leaves out the exchange of counts that the CPU waits for, so with few tokens it is too "
          "fast; decoding uses `mode: latency`");
    }
    return caveats;
  }

  Settings declare_own() override {
    return {
        declare_model(model_).required(),
        setting::count("tokens", tokens_, "On each GPU.").within(1, 10'000'000).required(),
        setting::word("mode", mode_, {"throughput", "latency"},
                      "Tokens go once to each node and then over NVLink, or straight to each expert."),
        declare_imbalance(imbalance_),
        placement_.declare_hosts(),
        setting::count("gpus_per_host", gpus_per_host_, "Ranks on each host.").at_least(1).otherwise("all its GPUs"),
        placement_.declare_order(),
        setting::count("iterations", iterations_, "Repeats, back to back; results are per iteration.")
            .within(1, 1'000'000),
    };
  }

  std::shared_ptr<Transformer> model_ = make_kind(transformers(), "custom");
  std::int64_t tokens_ = 0;
  TokenExchange::Mode mode_ = TokenExchange::Mode::throughput;
  double imbalance_ = 1;
  Placement placement_;
  std::optional<int> gpus_per_host_;
  std::int64_t iterations_ = 1;
};

}  // namespace

std::shared_ptr<Job> make_exchange_job() { return std::make_shared<ExchangeJob>(); }

}  // namespace fabricsim
