// Workers compute gradients and push them to one server, which sends the new weights back to all.
//
//   cmake -S . -B build && cmake --build build
//   build/parameter_server parameter_server.yaml

#include <simgrid/forward.h>
#include <simgrid/version.h>

#include <cstdio>
#include <fabricsim.hpp>
#include <simgrid/s4u.hpp>

namespace s4u = simgrid::s4u;

namespace {

constexpr int steps = 5;
constexpr std::uint64_t model_bytes = 4'000'000;
constexpr double flops_per_step = 5e11;

void work(int id) {
  for (int step = 0; step < steps; ++step) {
    s4u::this_actor::execute(flops_per_step);
    s4u::Mailbox::by_name("gradients" + std::to_string(id))->put(new double(id), model_bytes);
    s4u::Mailbox::by_name("weights" + std::to_string(id))->get_unique<double>();
  }
}

void serve(int workers) {
  double weight = 0;
  for (int step = 0; step < steps; ++step) {
    // All the receives are posted at once, so the gradients arrive as an incast.
    std::vector<double*> gradients(workers);
    std::vector<s4u::CommPtr> transfers;
    transfers.reserve(workers);
    for (int id = 0; id < workers; ++id) {
      transfers.push_back(s4u::Mailbox::by_name("gradients" + std::to_string(id))->get_async(&gradients[id]));
    }
    for (int id = 0; id < workers; ++id) {
      transfers[id]->wait();
      weight += *std::unique_ptr<double>(gradients[id]);
    }
    for (int id = 0; id < workers; ++id) {
      transfers[id] = s4u::Mailbox::by_name("weights" + std::to_string(id))->put_async(new double(weight), model_bytes);
    }
    for (const s4u::CommPtr& transfer : transfers) transfer->wait();
  }
  std::printf("%d steps in %.3f ms; the weight is %.0f\n", steps, s4u::Engine::get_clock() * 1e3, weight);
}

void start_actor(s4u::Host* host, const std::string& name, const std::function<void()>& code) {
#if SIMGRID_VERSION_MAJOR >= 4
  host->add_actor(name, code);
#else
  s4u::Actor::create(name, host, code);
#endif
}

}  // namespace

int main(int argc, char** argv) {
  s4u::Engine engine(&argc, argv);
  if (argc < 2) {
    std::puts("usage: parameter_server SCENARIO [OPTIONS OF fabricsim run]");
    return 2;
  }
  const std::vector<s4u::Host*> hosts = fabricsim::load_platform(engine, argv[1], {argv + 2, argv + argc}).hosts;

  const int workers = static_cast<int>(hosts.size()) - 1;
  start_actor(hosts.back(), "server", [workers] { serve(workers); });
  for (int id = 0; id < workers; ++id) start_actor(hosts[id], "worker", [id] { work(id); });
  engine.run();
}
