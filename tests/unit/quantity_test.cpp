#include "core/errors.hpp"
#include "support/catch.hpp"

namespace fabricsim {

TEST_CASE("sizes are in powers of 1000, or of 1024 with an i or with no B") {
  const auto size = [](const char* text) { return std::get<Bytes>(parse(Quantity::size, text)); };
  CHECK(size("1") == 1);
  CHECK(size("400kB") == 400'000);
  CHECK(size("1.5 MB") == 1'500'000);
  CHECK(size("64MiB") == 67'108'864);
  CHECK(size("8G") == 8'589'934'592);
  CHECK(size("5GiB") == 5'368'709'120);
}

TEST_CASE("times are exact picoseconds, and rates bits per second") {
  CHECK(std::get<Time>(parse(Quantity::time, "4.29s")) == Time{4'290'000'000'000});
  CHECK(std::get<Time>(parse(Quantity::time, "100000.000000000001s")) == Time{100'000'000'000'000'001});
  CHECK(std::get<Time>(parse(Quantity::time, "1µs")) == 1us);
  CHECK(std::get<Time>(parse(Quantity::time, "0")) == 0s);
  for (const char* text : {"400Gbps", "400G", "400 Gb/s", "0.4Tbps", "400Gb", "400 Gbit/s", "400GbE", "４００Ｇ",
                           "400\u00A0Gbps", "400_000M"}) {
    CHECK(std::get<Rate>(parse(Quantity::rate, text)).bps == 400e9);
  }
}

TEST_CASE("a share is the same number however it is written") {
  for (const char* text : {"0.1%", "0.1 %", "0.001", "1e-3"}) {
    CHECK(std::get<double>(parse(Quantity::fraction, text)) == 0.001);
  }
}

TEST_CASE("an ambiguous or malformed quantity is refused with its cause") {
  CHECK_THROWS_WITH(parse(Quantity::time, "5"), contains("has no unit"));
  CHECK_THROWS_WITH(parse(Quantity::rate, "400"), contains("has no unit"));
  CHECK_THROWS_WITH(parse(Quantity::rate, "400GB"), contains("bits or bytes"));
  CHECK_THROWS_WITH(parse(Quantity::size, "10Mb"), contains("bits or bytes"));
  CHECK_THROWS_WITH(parse(Quantity::size, "1,5MB"), contains("comma"));
  CHECK_THROWS_WITH(parse(Quantity::size, "1.5"), contains("whole"));
  CHECK_THROWS_WITH(parse(Quantity::size, "1e30"), contains("too large"));
  CHECK_THROWS_WITH(parse(Quantity::size, "5us"), contains("does not fit"));
  CHECK_THROWS_WITH(parse(Quantity::fraction, "nan"), contains("not a number"));
  CHECK_THROWS_WITH(parse(Quantity::number, "1e400"), contains("out of range"));
  CHECK_THROWS_WITH(parse(Quantity::size, "1，5MB"), contains("comma"));
}

TEST_CASE("a value is shown as text that reads back the same") {
  for (const auto& [quantity, text] : std::vector<std::pair<Quantity, std::string>>{{Quantity::time, "4.29s"},
                                                                                    {Quantity::time, "700ns"},
                                                                                    {Quantity::size, "37500B"},
                                                                                    {Quantity::size, "32MiB"},
                                                                                    {Quantity::size, "1600kB"},
                                                                                    {Quantity::rate, "1.6Tbps"},
                                                                                    {Quantity::fraction, "0.001%"}}) {
    CHECK(show(quantity, parse(quantity, text)) == text);
  }
}

}  // namespace fabricsim
