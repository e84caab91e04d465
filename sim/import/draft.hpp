#pragma once

#include <map>

#include "scenario/document.hpp"

namespace fabricsim::importing {

/// A scenario while it is being put together. Its entries' marks point into the imported files.
class Draft {
 public:
  /// Something that was left out, changed or made up.
  struct Caveat {
    Mark mark;
    std::string text;
    std::string key;  ///< It no longer holds once --set has replaced this.
  };

  /// `key` is `topology`, `jobs.NAME` or the like.
  void add(const std::string& key, Entry value, const std::string& comment = "");
  /// Adds the value under `section` with a name like this one that is still free, and returns its dotted key.
  std::string add_named(const std::string& section, std::string name, Entry value, const std::string& comment = "");
  void comment(const std::string& key, const std::string& text) { comments_[key] = text; }
  /// A text is kept once, with the first place that gave rise to it.
  void warn(const Mark& mark, const std::string& text, const std::string& key = "");
  /// Applies an argument of --set.
  void assign(const std::string& argument);

  bool has(const std::string& key) const { return document_.find(key) != nullptr; }
  const Entry& document() const { return document_; }
  Entry take_document() { return std::move(document_); }
  const std::map<std::string, std::string>& comments() const { return comments_; }
  const std::vector<Caveat>& caveats() const { return caveats_; }

 private:
  Entry document_{.type = Entry::Type::map, .mark = {std::make_shared<std::string>("the imported scenario")}};
  std::map<std::string, std::string> comments_;
  std::vector<Caveat> caveats_;
};

/// From YAML text that the importer has made.
Entry from_yaml(const Mark& mark, const std::string& text);
Entry text_entry(const Mark& mark, std::string text, std::string key = "");
Entry list_entry(const Mark& mark, std::vector<Entry> items, std::string key = "");
Entry map_entry(const Mark& mark, std::vector<Entry> members, std::string key = "");

}  // namespace fabricsim::importing
