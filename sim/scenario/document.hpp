#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/errors.hpp"

namespace fabricsim {

/// A place in a file, or a command-line argument.
struct Mark {
  std::shared_ptr<const std::string> source;
  int line = 0;  ///< From 1; 0 if the source has no lines.
  int column = 0;
};

/// A YAML value that remembers where it was written, so that overlays can mix sources and errors still point home.
struct Entry {
  enum class Type : std::uint8_t { null, scalar, list, map };

  Type type = Type::null;
  std::string key{};  ///< In the map that holds it.
  std::string text{};
  std::vector<Entry> children{};
  Mark mark{};
  Mark key_mark{};

  bool is_null() const { return type == Type::null; }
  bool is_scalar() const { return type == Type::scalar; }
  bool is_list() const { return type == Type::list; }
  bool is_map() const { return type == Type::map; }

  const Entry* find(const std::string& name) const;
  Entry* find(const std::string& name);
  /// The entry at a dotted key, or else the nearest one above it. Leaves in the key what it could not follow.
  const Entry& descend(std::string_view& dotted_key) const;
  /// Adds the child, or replaces the one with its key.
  void put(Entry child);
  /// Removes the child and returns it; a null entry if there is none.
  Entry take(const std::string& name);

  /// This value as the only member of a map.
  Entry under(const std::string& name) const;
  /// On one line, as YAML.
  std::string to_text() const;
};

/// Bad input, with its place in the message.
class LocatedError : public std::runtime_error {
 public:
  LocatedError(const Mark& mark, const std::string& key, const std::string& message);
  /// At the entry that the error's key leads to, or the nearest one above it.
  LocatedError(const Entry& root, const InputError& error);

  LocatedError in_design(const std::string& name) const {
    return LocatedError(what() + (" (in design '" + name + "')"));
  }

 private:
  explicit LocatedError(const std::string& whole) : std::runtime_error(whole) {}
};

Entry load_file(const std::filesystem::path& path);
Entry load_text(const std::string& text, const std::string& source, bool has_lines = true);

}  // namespace fabricsim
