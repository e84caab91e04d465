// Any bytes are either refused with a reason, or become a scenario whose text says what its document does.
// A form feed parts the files of one import.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/text.hpp"
#include "core/text_file.hpp"
#include "import/import.hpp"
#include "study/study.hpp"

namespace fabricsim {
namespace {

bool says_the_same(const Entry& written, const Entry& meant) {
  if (written.type != meant.type || written.text != meant.text) return false;
  if (!meant.is_map()) return std::ranges::equal(written.items(), meant.items(), says_the_same);
  return written.children.size() == meant.children.size() &&
         std::ranges::all_of(meant.children, [&](const Entry& child) {
           const Entry* const other = written.find(child.key);
           return other != nullptr && says_the_same(*other, child);
         });
}

/// A large fabric is valid, but would use up the fuzzer's time.
bool has_small_fabric(const Entry& document) {
  double product = 1;
  for (const Entry& key : document.find("topology")->children) {
    if (is_digits(key.text)) product *= std::pow(std::max(1.0, std::stod(key.text)), key.key == "k" ? 3 : 1);
  }
  return product <= 256;
}

std::optional<ImportedScenario> import_bytes(const std::string& bytes) {
  try {
    std::vector<ImportedFile> files;
    for (const std::string& text : split(decode_text(bytes), "\f")) files.push_back({"fuzz.txt", text});
    return import_scenario(std::move(files));
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const LocatedError&) {
    return std::nullopt;
  }
}

/// Whether the files make a valid scenario, as far as it was checked.
bool check(const std::string& bytes) {
  const std::optional<ImportedScenario> imported = import_bytes(bytes);
  if (!imported) return false;
  ensure(says_the_same(load_text(imported->text, "fuzz.yaml"), imported->document), "the text reads back differently");
  try {
    Scenario scenario = read_scenario(imported->document, "");
    return !has_small_fabric(imported->document) || !Study(std::move(scenario)).cases().empty();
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
