// Any bytes are either a study that `fabricsim check` accepts, or refused with a place and a reason.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "study/checks.hpp"
#include "study/manifest.hpp"

namespace fabricsim {
namespace {

/// The fuzzer should not go reading this machine's files.
bool names_a_path(const Entry& entry) {
  return entry.text.starts_with('/') || entry.text.find("../") != std::string::npos ||
         std::ranges::any_of(entry.children, names_a_path);
}

/// A bound on what the counts in a topology can multiply to.
double product_of_counts(const Entry& entry) {
  char* unit = nullptr;
  const double number = std::strtod(entry.text.c_str(), &unit);
  double product = *unit == '\0' ? std::max(1.0, number) : 1;
  for (const Entry& child : entry.children) product *= product_of_counts(child);
  return entry.key == "k" ? std::pow(product, 3) : product;
}

/// A large study is valid, but would use up the fuzzer's time.
bool is_small(const Scenario& scenario) {
  const auto has_small_fabric = [](const Point& point) {
    return product_of_counts(*point.document.find("topology")) <= 256;
  };
  return scenario.points.size() * static_cast<std::size_t>(scenario.study.repeats) <= 8 &&
         std::ranges::all_of(scenario.points, has_small_fabric);
}

/// Whether the scenario is valid, as far as it was checked.
bool check(const std::string& bytes) {
  try {
    Entry document = load_text(bytes, "fuzz.yaml");
    if (names_a_path(document)) return false;
    Scenario scenario = read_scenario(std::move(document), "");
    if (!is_small(scenario)) return true;
    const Study study(std::move(scenario));
    const Checks checks(study);
    study.warnings();
    return !study.cases().front().resolved_settings().to_text().empty();
  } catch (const LocatedError&) {
    return false;
  }
}

}  // namespace
}  // namespace fabricsim

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t length) {
  fabricsim::check({reinterpret_cast<const char*>(data), length});
  return 0;
}
