#pragma once

#include <map>

#include "scenario/document.hpp"

namespace fabricsim::importing {

/// A scenario while it is being put together. Its entries' marks point into the imported files.
class ScenarioBuilder {
 public:
  /// Something that was left out, changed or made up.
  struct Warning {
    Mark mark;
    std::string text;
    std::string key;  ///< The warning is dropped if --set replaces this key.
  };

  /// `key` is `topology`, `jobs.NAME` or the like.
  void add(const std::string& key, Entry value, const std::string& comment = "");
  /// Adds the value under `section` with a name like this one that is still free, and returns its dotted key.
  std::string add_named(const std::string& section, std::string name, Entry value, const std::string& comment = "");
  void comment(const std::string& key, const std::string& text) { comments_[key] = text; }
  /// A repeated warning is kept once for each file, with its first place.
  void warn(const Mark& mark, const std::string& text, const std::string& key = "");
  /// Applies an argument of --set.
  void assign(const std::string& argument);

  bool has(const std::string& key) const { return document_.find(key) != nullptr; }
  const Entry& document() const { return document_; }
  Entry take_document() { return std::move(document_); }
  const std::map<std::string, std::string>& comments() const { return comments_; }
  const std::vector<Warning>& warnings() const { return warnings_; }

 private:
  Entry document_{.type = Entry::Type::map, .mark = {std::make_shared<std::string>("the imported scenario")}};
  std::map<std::string, std::string> comments_;
  std::vector<Warning> warnings_;
};

/// From YAML text that the importer has made.
Entry from_yaml(const Mark& mark, const std::string& text);
Entry text_entry(const Mark& mark, std::string text, std::string key = "");
Entry list_entry(const Mark& mark, std::vector<Entry> items, std::string key = "");
Entry map_entry(const Mark& mark, std::vector<Entry> members, std::string key = "");

}  // namespace fabricsim::importing
