#include "core/settings.hpp"

#include <algorithm>

namespace fabricsim {

Setting Setting::required() && {
  is_required = true;
  return std::move(*this);
}

Setting Setting::required_unless(std::string other) && {
  alternative = std::move(other);
  return std::move(*this).required();
}

Setting Setting::at_least(Value bound) && {
  least = std::move(bound);
  return std::move(*this);
}

Setting Setting::within(Value low, Value high) && {
  most = std::move(high);
  return std::move(*this).at_least(std::move(low));
}

Setting Setting::otherwise(std::string description) && {
  unset_means = std::move(description);
  return std::move(*this);
}

Setting Setting::protocol_specific() && {
  is_protocol_specific = true;
  return std::move(*this);
}

Setting Setting::dotted_names() && {
  has_dotted_names = true;
  return std::move(*this);
}

Setting Setting::presets_or_file(std::string member) && {
  preset_file = std::move(member);
  return std::move(*this);
}

Setting Setting::short_for(std::string member) && {
  shorthand = std::move(member);
  return std::move(*this);
}

Setting Setting::or_auto(bool& is_auto) && {
  set_auto = [&is_auto] { is_auto = true; };
  return std::move(*this);
}

Setting Setting::then(std::function<void()> action) && {
  set = [store = std::move(set), action = std::move(action)](const Value& value) {
    store(value);
    action();
  };
  return std::move(*this);
}

Settings operator+(Settings first, const Settings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::string> changed_keys(const Settings& given, const Settings& usual) {
  std::vector<std::string> keys;
  for (std::size_t index = 0; index < given.size(); ++index) {
    const Setting& own = given[index];
    if (own.get && own.get() != usual[index].get()) keys.push_back(own.name);
    if (!own.members) continue;
    for (const std::string& key : changed_keys(own.members(), usual[index].members())) {
      keys.push_back(own.name + "." + key);
    }
  }
  return keys;
}

namespace setting {

Setting detail::unbound(const char* name, const char* meaning, Setting::Form form, Quantity quantity) {
  Setting declared{.name = name, .meaning = meaning, .form = form, .quantity = quantity};
  switch (quantity) {
    case Quantity::time:
      return std::move(declared).within(0s, 1'000'000s);
    case Quantity::long_time:
      return std::move(declared).within(1e-6, 1e6 * seconds_in_a_year);
    case Quantity::size:
      return std::move(declared).within(0, 65536 * GiB);
    case Quantity::rate:
      return std::move(declared).within(mbps(1), gbps(1e6));
    case Quantity::fraction:
      return std::move(declared).within(0.0, 1.0);
    case Quantity::number:
      return std::move(declared).within(0.0, 1e9);
    case Quantity::count:
      return std::move(declared).within(0, 1'000'000'000);
    default:
      return declared;
  }
}

Setting detail::spelled(Setting numbered, std::vector<std::string> words) {
  numbered.get = [get = numbered.get, words] {
    std::vector<Value> values = get();
    for (Value& value : values) value = words.at(static_cast<std::size_t>(std::get<std::int64_t>(value)));
    return values;
  };
  numbered.set = [set = numbered.set, words](const Value& word) {
    set(std::ranges::find(words, std::get<std::string>(word)) - words.begin());
  };
  numbered.words = std::move(words);
  return numbered;
}

Setting texts(const char* name, std::vector<std::string>& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::text, Setting::Form::values);
}

Setting counts(const char* name, std::vector<std::int64_t>& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::count, Setting::Form::values);
}

Setting group(const char* name, const char* meaning, std::function<Settings()> members) {
  Setting bound = detail::unbound(name, meaning, Setting::Form::group);
  bound.members = std::move(members);
  return bound;
}

Setting toggled(const char* name, std::optional<bool>& enabled, const char* meaning,
                std::function<Settings()> members) {
  Setting bound = detail::bind(name, enabled, meaning, Quantity::flag, Setting::Form::toggled);
  bound.members = std::move(members);
  return bound;
}

}  // namespace setting
}  // namespace fabricsim
