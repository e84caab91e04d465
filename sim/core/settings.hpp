#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/quantity.hpp"

namespace fabricsim {

struct Setting;
using Settings = std::vector<Setting>;

/// A key of the scenario format, bound to the field that holds its value. Parsing, overlays, `check` and the reference
/// page all work from these declarations. A field's initial value is the key's default.
struct Setting {
  enum class Form : std::uint8_t {
    value,    ///< One value.
    values,   ///< One value or a list of them; `set` appends.
    group,    ///< A map of `members`.
    kinded,   ///< A map whose `kind`, passed to `set`, decides its `members`.
    toggled,  ///< `on`, `off`, or a map of `members`, which means on.
    list,     ///< A list of `items`.
    named,    ///< A map from names that the user chooses to `items`.
  };

  std::string name;
  std::string_view meaning;  ///< A literal.
  Form form = Form::value;
  Quantity quantity = Quantity::text;
  std::optional<Value> least{};
  std::optional<Value> most{};
  std::vector<std::string> words{};  ///< The choices of a word, or the kinds.
  std::string unset_means{};
  std::string shorthand{};    ///< The member that a group written as one value stands for.
  std::string alternative{};  ///< A key that may be given in place of this required one.
  std::string preset_file{};  ///< If its kinds are presets: the member that names a file in place of one.
  bool is_required = false;
  bool is_protocol_specific = false;
  bool has_dotted_names = false;

  std::function<std::vector<Value>()> get{};  ///< Empty while unset.
  std::function<void(const Value&)> set{};
  std::function<void()> set_auto{};  ///< If it also takes the word `auto`.
  std::function<Settings()> members{};
  std::function<Setting(const std::string& name)> add_item{};
  std::function<Settings()> items{};

  Setting required() &&;
  /// Exactly one of this key and the other must be given.
  Setting required_unless(std::string other) &&;
  Setting at_least(Value bound) &&;
  Setting within(Value low, Value high) &&;
  /// Describes the behaviour when an optional field is unset.
  Setting otherwise(std::string description) &&;
  /// An overlay that changes the kind drops this key.
  Setting protocol_specific() &&;
  /// Its names are places or keys, and so may contain dots.
  Setting dotted_names() &&;
  Setting short_for(std::string member) &&;
  /// Its members amend a preset, or the file that `member` names. Without either, they stand alone.
  Setting presets_or_file(std::string member) &&;
  /// It also takes `auto`, which sets this flag.
  Setting or_auto(bool& is_auto) &&;
  /// Runs after the value is set, for example to apply a preset's defaults.
  Setting then(std::function<void()> action) &&;
};

Settings operator+(Settings first, const Settings& second);

/// The dotted keys whose values differ between two declarations of the same settings.
std::vector<std::string> changed_keys(const Settings& given, const Settings& usual);

/// The base of settings that come in kinds: topologies, transports, jobs and so on.
struct Kinded {
  std::string kind;

  Kinded() = default;
  Kinded(const Kinded&) = default;
  Kinded& operator=(const Kinded&) = default;
  virtual ~Kinded() = default;
  virtual Settings declare() = 0;
};

template <class Base>
struct Kind {
  std::string name;
  std::shared_ptr<Base> (*make)();
};

template <class Base>
using Kinds = std::vector<Kind<Base>>;

template <class Base, class Derived>
std::shared_ptr<Base> make_as() {
  return std::make_shared<Derived>();
}

template <class Base>
std::shared_ptr<Base> make_kind(const Kinds<Base>& kinds, const std::string& name) {
  for (const auto& kind : kinds) {
    if (kind.name != name) continue;
    auto made = kind.make();
    made->kind = name;
    return made;
  }
  return nullptr;
}

template <class T>
void default_to(std::optional<T>& setting, const std::type_identity_t<T>& value) {
  if (!setting) setting = value;
}

template <class T>
struct Named {
  std::string name;
  T value{};
};

namespace setting {
namespace detail {

template <class T>
struct Field {
  using Stored =
      std::conditional_t<(std::is_integral_v<T> && !std::is_same_v<T, bool>) || std::is_enum_v<T>, std::int64_t, T>;
  static std::vector<Value> get(const T& field) { return {Value(static_cast<Stored>(field))}; }
  static T from(const Value& value) { return static_cast<T>(std::get<Stored>(value)); }
  static void set(T& field, const Value& value) { field = from(value); }
};

template <class T>
struct Field<std::optional<T>> {
  static std::vector<Value> get(const std::optional<T>& field) {
    return field ? Field<T>::get(*field) : std::vector<Value>{};
  }
  static void set(std::optional<T>& field, const Value& value) { field = Field<T>::from(value); }
};

template <class T>
struct Field<std::vector<T>> {
  static std::vector<Value> get(const std::vector<T>& field) { return {field.begin(), field.end()}; }
  static void set(std::vector<T>& field, const Value& value) { field.push_back(Field<T>::from(value)); }
};

/// With the widest range that the quantity can safely take.
Setting unbound(const char* name, const char* meaning, Setting::Form form, Quantity quantity = Quantity::text);

/// Turns a setting that holds an enumerator's number into one that takes the enumerator's word.
Setting spelled(Setting numbered, std::vector<std::string> words);

template <class T>
Setting bind(const char* name, T& field, const char* meaning, Quantity quantity,
             Setting::Form form = Setting::Form::value) {
  Setting bound = unbound(name, meaning, form, quantity);
  bound.get = [&field] { return Field<T>::get(field); };
  bound.set = [&field](const Value& value) { Field<T>::set(field, value); };
  return bound;
}

}  // namespace detail

// Each takes a field of the natural type, or an optional of it.
Setting time(const char* name, auto& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::time);
}
Setting long_time(const char* name, auto& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::long_time);
}
Setting size(const char* name, auto& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::size);
}
Setting rate(const char* name, auto& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::rate);
}
Setting fraction(const char* name, auto& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::fraction);
}
Setting number(const char* name, auto& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::number);
}
Setting count(const char* name, auto& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::count);
}
Setting flag(const char* name, auto& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::flag);
}
Setting text(const char* name, auto& field, const char* meaning) {
  return detail::bind(name, field, meaning, Quantity::text);
}

/// An enumeration; `words` are in the order of its enumerators.
Setting word(const char* name, auto& field, std::vector<std::string> words, const char* meaning) {
  return detail::spelled(detail::bind(name, field, meaning, Quantity::word), std::move(words));
}

Setting texts(const char* name, std::vector<std::string>& field, const char* meaning);
Setting counts(const char* name, std::vector<std::int64_t>& field, const char* meaning);
Setting group(const char* name, const char* meaning, std::function<Settings()> members);
Setting toggled(const char* name, std::optional<bool>& enabled, const char* meaning, std::function<Settings()> members);

template <class Base>
Setting kinded(const char* name, std::shared_ptr<Base>& field, const Kinds<Base>& kinds, const char* meaning) {
  Setting bound = detail::unbound(name, meaning, Setting::Form::kinded, Quantity::word);
  for (const auto& kind : kinds) bound.words.push_back(kind.name);
  bound.get = [&field] { return field ? std::vector<Value>{field->kind} : std::vector<Value>{}; };
  bound.set = [&field, &kinds](const Value& kind) { field = make_kind(kinds, std::get<std::string>(kind)); };
  bound.members = [&field] { return field ? field->declare() : Settings{}; };
  return bound;
}

/// `item` declares one element. Its Setting is valid until the next element is added.
template <class T, class Declare>
Setting list(const char* name, std::vector<T>& field, const char* meaning, Declare item) {
  Setting bound = detail::unbound(name, meaning, Setting::Form::list);
  bound.add_item = [&field, item](const std::string&) { return item(field.emplace_back()); };
  bound.items = [&field, item] {
    Settings all;
    for (T& element : field) all.push_back(item(element));
    return all;
  };
  return bound;
}

template <class T, class Declare>
Setting named(const char* name, std::vector<Named<T>>& field, const char* meaning, Declare item) {
  const auto named_item = [item](Named<T>& element) {
    Setting declared = item(element.value);
    declared.name = element.name;
    return declared;
  };
  Setting bound = list(name, field, meaning, named_item);
  bound.form = Setting::Form::named;
  bound.add_item = [&field, named_item](const std::string& key) {
    return named_item(field.emplace_back(Named<T>{key}));
  };
  return bound;
}

}  // namespace setting
}  // namespace fabricsim
