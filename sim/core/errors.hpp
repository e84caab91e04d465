#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace fabricsim {

/// Something the user can put right. It names the dotted key at fault; the scenario layer finds that key in the file.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  InputError(std::string key, const std::string& message) : std::runtime_error(message), key_(std::move(key)) {}

  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

inline std::string join_keys(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + "." + inner;
}

/// Runs `action`, and places the key of any InputError it throws under `key`.
template <class Action>
auto under_key(const std::string& key, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const InputError& error) {
    throw InputError(join_keys(key, error.key()), error.what());
  }
}

/// An invariant of the simulator itself, checked in every build.
inline void ensure(bool holds, const char* rule) {
  if (!holds) [[unlikely]] {
    throw std::logic_error(rule);
  }
}

}  // namespace fabricsim
