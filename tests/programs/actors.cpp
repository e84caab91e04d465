// An S4U program for test_programs.py. Its job's first argument says what it does.

#include <simgrid/forward.h>
#include <simgrid/version.h>

#include <cstdio>
#include <fabricsim.hpp>
#include <simgrid/s4u.hpp>

namespace s4u = simgrid::s4u;

namespace {

constexpr std::uint64_t megabyte = 1'000'000;

s4u::ActorPtr start_actor(s4u::Host* host, const std::string& name, const std::function<void()>& code) {
#if SIMGRID_VERSION_MAJOR >= 4
  return host->add_actor(name, code);
#else
  return s4u::Actor::create(name, host, code);
#endif
}

void send(const std::string& mode) {
  static int payload = 0;
  if (mode == "crash") std::abort();
  if (mode == "deadlock") return;
  s4u::this_actor::execute(s4u::this_actor::get_host()->get_speed() * 1e-3);
  s4u::Mailbox::by_name("box")->put(&payload, megabyte);
}

void tick() {
  while (true) s4u::this_actor::sleep_for(1e-4);
}

}  // namespace

int main(int argc, char** argv) {
  s4u::Engine engine(&argc, argv);
  const fabricsim::Deployment deployment = fabricsim::load_platform(engine, argv[1], {argv + 2, argv + argc});
  const std::string mode = deployment.args.at(0);
  if (mode == "no actors") {
    static const s4u::CommPtr kept =
        s4u::Comm::sendto_async(deployment.hosts.front(), deployment.hosts.back(), megabyte);
  } else {
    start_actor(deployment.hosts.front(), "sender", [mode] { send(mode); });
    start_actor(deployment.hosts.back(), "receiver", [] { s4u::Mailbox::by_name("box")->get<int>(); });
  }
  if (mode == "daemon") start_actor(deployment.hosts.front(), "clock", tick)->daemonize();
  engine.run();
  std::printf("%zu hosts, seed %d, %.1f us\n", engine.get_host_count(), static_cast<int>(deployment.seed),
              s4u::Engine::get_clock() * 1e6);
  return mode == "fail" ? 5 : 0;
}
