// The text layer alone, which runs many times as fast as a whole scenario: encodings, punctuation, aliases and keys.

#include <cstddef>
#include <cstdint>

#include "core/text.hpp"
#include "scenario/spelling.hpp"
#include "scenario/yaml_normalizer.hpp"

namespace fabricsim {
namespace {

/// Whether it could be loaded.
bool load(const std::string& bytes, bool has_lines) {
  try {
    if (is_ascii(bytes) && bytes.find('\t') == std::string::npos) {
      const Mark file{std::make_shared<std::string>("fuzz.yaml"), 1, 1};
      ensure(normalize_yaml(bytes, 2, file).text == bytes, "plain YAML is left as it is");
    }
    Entry document = load_text(bytes, "fuzz.yaml", has_lines);
    respell(document);
    return true;
  } catch (const LocatedError&) {
    return false;
  }
}

}  // namespace
}  // namespace fabricsim

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t length) {
  for (const bool has_lines : {true, false}) fabricsim::load({reinterpret_cast<const char*>(data), length}, has_lines);
  return 0;
}
