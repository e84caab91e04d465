#include "scenario/writer.hpp"

namespace fabricsim {
namespace {

Entry scalar(std::string key, std::string text) {
  return {.type = Entry::Type::scalar, .key = std::move(key), .text = std::move(text)};
}

Entry write(const Setting& setting) {
  using Form = Setting::Form;
  const std::vector<Value> values = setting.get ? setting.get() : std::vector<Value>{};
  const auto value = [&](std::string key) {
    if (!values.empty()) return scalar(std::move(key), show(setting.quantity, values.front()));
    return setting.unset_means.empty() ? Entry{} : scalar(std::move(key), "auto (" + setting.unset_means + ")");
  };
  const bool is_off = setting.form == Form::toggled && values == std::vector<Value>{false};
  if (setting.form == Form::value || is_off ||
      (values.empty() && (setting.form == Form::kinded || setting.form == Form::values))) {
    return value(setting.name);
  }

  Entry entry{.type = setting.form == Form::list || setting.form == Form::values ? Entry::Type::list : Entry::Type::map,
              .key = setting.name};
  if (setting.form == Form::values) {
    for (const Value& item : values) entry.children.push_back(scalar("", show(setting.quantity, item)));
    return entry;
  }
  entry.children = write_settings(setting.members ? setting.members() : setting.items()).children;
  if (setting.form == Form::kinded) entry.children.insert(entry.children.begin(), value("kind"));
  if (setting.form == Form::toggled && !value("").is_null()) {
    entry.children.insert(entry.children.begin(), value("enabled"));
  }
  return entry.children.empty() ? Entry{} : entry;
}

}  // namespace

Entry write_settings(const Settings& settings) {
  Entry map{.type = Entry::Type::map};
  map.children.reserve(settings.size());
  for (const Setting& setting : settings) {
    if (Entry entry = write(setting); !entry.is_null()) map.children.push_back(std::move(entry));
  }
  return map;
}

}  // namespace fabricsim
