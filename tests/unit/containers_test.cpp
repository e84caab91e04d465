#include <numeric>
#include <set>

#include "fabric/arrivals.hpp"
#include "fabric/timers.hpp"
#include "support/catch.hpp"
#include "transport/scoreboard.hpp"

namespace fabricsim {

TEST_CASE("Timers gives the earliest time, and the lowest slot among equals") {
  Random random(1);
  Timers timers(1);
  std::vector<Time> times{never};
  for (int step = 0; step < 3000; ++step) {
    if (step % 100 == 0) {
      timers.add_slot();
      times.push_back(never);
    }
    const std::uint32_t slot = random.below(times.size());
    times[slot] = Time{random.below(20)};
    timers.set(slot, times[slot]);
    const auto earliest = std::ranges::min_element(times);
    REQUIRE(timers.next_time() == *earliest);
    REQUIRE(timers.next_slot() == earliest - times.begin());
  }
}

TEST_CASE("a Scoreboard completes messages in order, and its bitmaps tell another exactly what is new") {
  Random random(2);
  std::vector<Sequence> order(1000);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t index = 0; index + 40 < order.size(); ++index) {
    std::swap(order[index], order[index + random.below(8)]);
  }

  Scoreboard receiver;
  Scoreboard sender;
  std::multiset<Sequence> heard;
  int messages = 0;
  for (const Sequence packet : order) {
    REQUIRE(!receiver.has(packet));
    messages += receiver.mark(packet, packet % 10 == 9);
    REQUIRE(messages == receiver.cumulative() / 10);
    const Sack sack = receiver.sack(receiver.cumulative());
    sender.merge(receiver.cumulative(), &sack, [&](Sequence unseen) { heard.insert(unseen); });
    REQUIRE(heard.count(packet) == 1);
  }
  CHECK(heard.size() == 1000);
}

TEST_CASE("a bitmap covers 256 packets and no more") {
  Scoreboard receiver;
  for (const Sequence packet : {0, 1, 2, 258, 259}) receiver.mark(packet);
  const Sack sack = receiver.sack(3);
  Scoreboard sender;
  sender.merge(3, &sack, [](Sequence) {});
  CHECK(sender.has(258));
  CHECK(!sender.has(259));
}

TEST_CASE("no port always wins a tie") {
  Packet low{};
  Packet high{};
  high.port = 5;
  int wins = 0;
  for (int frame = 0; frame < 2000; ++frame) {
    wins += tie_rank(low, Time{83'560} * frame, 7) < tie_rank(high, Time{83'560} * frame, 7) ? 1 : 0;
  }
  CHECK_THAT(wins, near(1000, 0.1));
}

}  // namespace fabricsim
