#pragma once

#include <filesystem>
#include <memory>
#include <span>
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

struct Problem {
  Mark mark;
  std::string key{};
  std::string message;
  bool is_warning = false;

  /// "file:line:column: key: message".
  std::string to_text() const;
};

/// A YAML value that remembers where it was written, so that an error names the right file after overlays.
struct Entry {
  enum class Type : std::uint8_t { null, scalar, list, map };

  Type type = Type::null;
  bool is_merged = false;  ///< It came from a `<<` merge key.
  std::string key{};       ///< In the map that holds it.
  std::string text{};
  std::vector<Entry> children{};
  Mark mark{};
  Mark key_mark{};
  std::vector<Problem> remarks{};  ///< Errors and warnings from parsing, reported later with all the others.
  std::shared_ptr<const std::vector<Entry>> shared_items{};  ///< In place of `children`: see `share_long_lists`.

  bool is_null() const { return type == Type::null; }
  bool is_scalar() const { return type == Type::scalar; }
  bool is_list() const { return type == Type::list; }
  bool is_map() const { return type == Type::map; }

  /// Its children, shared or not.
  std::span<const Entry> items() const { return shared_items ? *shared_items : children; }
  /// Makes copies cheap, since each point of a study has its own copy of a scenario that may list many flows.
  void share_long_lists();
  /// Adds a duplicate-key error to `remarks`.
  void note_duplicate(const Entry& again);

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
  /// A scalar's text as it is; anything else as YAML on one line.
  std::string to_text() const;
};

/// Bad input: one problem or several, a line each.
class LocatedError : public std::runtime_error {
 public:
  explicit LocatedError(std::vector<Problem> problems);
  LocatedError(const Mark& mark, const std::string& key, const std::string& message);
  /// At the entry that the error's key leads to, or the nearest one above it.
  LocatedError(const Entry& root, const InputError& error);

  const std::vector<Problem>& problems() const { return problems_; }
  LocatedError in_design(const std::string& name) const;

 private:
  std::vector<Problem> problems_;
};

/// A scenario or topology file, with its keys spelt as they are declared. These throw LocatedError for what cannot be
/// read at all, and leave other problems in `remarks`.
Entry load_file(const std::filesystem::path& path);
Entry load_text(const std::string& text, const std::string& source, bool has_lines = true);

}  // namespace fabricsim
