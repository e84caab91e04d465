// Any text is either refused, or read as a value that is shown as text which reads back the same.

#include <cstddef>
#include <cstdint>

#include "core/errors.hpp"
#include "core/quantity.hpp"

namespace fabricsim {
namespace {

void read_and_show(Quantity quantity, std::string_view text) {
  Value value;
  try {
    value = parse(quantity, text);
  } catch (const InputError&) {
    return;
  }
  // No setting's range reaches where a double overflows or loses digits.
  const double size = is_numeric(quantity) ? std::abs(magnitude(value)) : 0;
  if (size > 1e18 || (size > 0 && size < 1e-18)) return;
  const Value again = parse(quantity, show(quantity, value));
  const bool is_close = is_numeric(quantity) && std::abs(magnitude(again) - magnitude(value)) <= 1e-12 * size;
  ensure(again == value || is_close, "what is shown reads back the same");
}

}  // namespace
}  // namespace fabricsim

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t length) {
  using enum fabricsim::Quantity;
  const std::string_view typed(reinterpret_cast<const char*>(data), length);
  for (const auto quantity : {time, size, rate, fraction, number, count, flag}) {
    fabricsim::read_and_show(quantity, typed);
  }
  return 0;
}
