#include "scenario/yaml_tree.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <sstream>
#include <utility>

#include "core/text.hpp"
#include "scenario/limits.hpp"

namespace fabricsim {
namespace {

/// yaml-cpp's nodes in the order written, with aliases not yet expanded, so that limits are checked before memory is
/// spent.
class YamlNodeList : public YAML::EventHandler {
 public:
  struct Node {
    Entry::Type type;
    YAML::Mark at;
    std::string text{};
    std::uint32_t target = 0;  ///< Its own index, or for an alias its anchor's.
    std::uint32_t end = 0;     ///< The index after all that it holds; 0 while it is open.
    std::uint32_t values = 0;  ///< With aliases expanded.
    std::uint32_t children = 0;
  };

  YamlNodeList(const NormalizedYaml& yaml, const Mark& file) : yaml_(yaml), file_(file) {}

  /// Throws YAML::Exception.
  void parse() {
    std::istringstream stream(yaml_.text);
    for (YAML::Parser parser(stream); parser.HandleNextDocument(*this);) continue;
  }

  const Node& operator[](std::size_t index) const { return nodes_[index]; }
  /// The index of the root of the one document that is not empty.
  std::optional<std::size_t> root() const { return root_; }

  Mark mark(const YAML::Mark& at) const {
    if (file_.line == 0 || at.is_null()) return file_;
    return {file_.source, at.line + 1, yaml_.typed_column(at.pos, at.column) + 1};
  }

  void OnDocumentStart(const YAML::Mark& at) override {
    // Faced with a stray comma, yaml-cpp starts empty documents for ever.
    if (document_start_ == at.pos) throw YAML::ParserException(at, "this sign is out of place");
    document_start_ = at.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& at, YAML::anchor_t anchor) override {
    open({Entry::Type::null, at}, anchor);
    close();
  }
  void OnScalar(const YAML::Mark& at, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    open({Entry::Type::scalar, at, text}, anchor);
    count(text.size() / 64, at);  // Aliases of a long text multiply its memory too.
    close();
  }
  void OnAlias(const YAML::Mark& at, YAML::anchor_t anchor) override {
    const Node& original = nodes_[anchors_.at(anchor)];
    if (original.end == 0) throw LocatedError(mark(at), "", "this alias is inside its own anchor, so it has no end");
    open({original.type, at}, YAML::NullAnchor);
    nodes_.back().target = original.target;
    count(std::max(original.values, 1U) - 1, at);
    close();
  }
  void OnSequenceStart(const YAML::Mark& at, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open({Entry::Type::list, at}, anchor);
  }
  void OnMapStart(const YAML::Mark& at, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({Entry::Type::map, at}, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  void open(Node node, YAML::anchor_t anchor) {
    const auto index = static_cast<std::uint32_t>(nodes_.size());
    if (open_.size() > deepest_nesting) refuse_depth(mark(node.at));
    if (open_.empty() && node.type != Entry::Type::null) {
      if (root_) throw LocatedError(mark(node.at), "", "a second YAML document starts here; give only one");
      root_ = index;
    }
    if (anchor != YAML::NullAnchor) anchors_[anchor] = index;
    Node* const holder = open_.empty() ? nullptr : &nodes_[open_.back()];
    const bool is_key = holder != nullptr && holder->children++ % 2 == 0 && holder->type == Entry::Type::map;
    node.target = index;
    node.values = static_cast<std::uint32_t>(values_);
    count(is_key ? 0 : 1, node.at);
    nodes_.push_back(std::move(node));
    open_.push_back(index);
  }

  void close() {
    Node& node = nodes_[open_.back()];
    node.end = static_cast<std::uint32_t>(nodes_.size());
    node.values = static_cast<std::uint32_t>(values_) - node.values;
    open_.pop_back();
  }

  void count(std::size_t values, const YAML::Mark& at) {
    values_ += values;
    if (values_ > most_values) refuse_size(mark(at));
  }

  const NormalizedYaml& yaml_;
  const Mark& file_;
  std::deque<Node> nodes_;
  std::vector<std::uint32_t> open_;
  std::map<YAML::anchor_t, std::uint32_t> anchors_;
  std::optional<std::size_t> root_;
  std::optional<int> document_start_;
  std::size_t values_ = 0;
};

/// Whether a comma between these could be inside one number, as in 1,5 or 1,000.
bool could_be_one_number(const YamlNodeList::Node& left, const YamlNodeList::Node& right) {
  return !left.text.empty() && left.text.find_first_not_of("0123456789,") == std::string::npos &&
         is_digits(right.text.substr(0, 1));
}

/// What would most likely put a syntax error right.
std::string_view remedy_for(const std::string& complaint, std::string_view text) {
  if (text.find("```") != std::string_view::npos) return "remove Markdown's ``` lines";
  if (complaint.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR)) {
    return "define it with & first, or put text that starts with * in quotes";
  }
  if (complaint == YAML::ErrorMsg::END_OF_MAP_FLOW) return "a } or a comma is missing before here";
  if (complaint == YAML::ErrorMsg::END_OF_SEQ_FLOW) return "a ] or a comma is missing before here";
  return "indent the keys of a map alike, put a space after each colon, and put text that has a colon in quotes";
}

class TreeBuilder {
 public:
  explicit TreeBuilder(const YamlNodeList& nodes) : nodes_(nodes) {}

  Entry build(std::size_t index, std::size_t depth = 0) const {
    index = nodes_[index].target;
    const YamlNodeList::Node& node = nodes_[index];
    Entry entry{.type = node.type, .text = node.text, .mark = nodes_.mark(node.at)};
    if (depth > deepest_nesting) refuse_depth(entry.mark);
    if (entry.is_list()) add_items(index, entry, depth + 1);
    if (entry.is_map()) add_members(index, entry, depth + 1);
    return entry;
  }

 private:
  void add_items(std::size_t index, Entry& list, std::size_t depth) const {
    list.children.reserve(nodes_[index].children);
    std::optional<std::size_t> doubtful;
    std::size_t tight_commas = 0;
    for (std::size_t item = index + 1; item < nodes_[index].end; item = nodes_[item].end) {
      list.children.push_back(build(item, depth));
      if (nodes_[item].end == nodes_[index].end) break;
      const YamlNodeList::Node& left = nodes_[item];
      const YamlNodeList::Node& right = nodes_[left.end];
      if (right.at.pos != left.at.pos + std::ssize(left.text) + 1) continue;
      ++tight_commas;
      if (!doubtful && could_be_one_number(left, right)) doubtful = item;
    }
    // [1,2,4] is clearly a list, but [1,5] and [1,5, 2] could hold the decimal 1,5.
    if (!doubtful || (tight_commas > 1 && tight_commas + 1 == list.children.size())) return;
    list.remarks.push_back({.mark = nodes_.mark(nodes_[*doubtful].at),
                            .message = fmt::format("the comma in '{0},{1}' separates two values; write {0}, {1} if so, "
                                                   "or else one number with no comma",
                                                   nodes_[*doubtful].text, nodes_[*doubtful + 1].text),
                            .is_warning = true});
  }

  void add_members(std::size_t index, Entry& map, std::size_t depth) const {
    map.children.reserve(nodes_[index].children / 2);
    std::map<std::string, std::size_t> places;
    for (std::size_t at = index + 1, previous = index; at < nodes_[index].end; at = nodes_[nodes_[at].end].end) {
      const YamlNodeList::Node& key = nodes_[nodes_[at].target];
      Entry child = build(nodes_[at].end, depth);
      child.key = key.text;
      child.key_mark = nodes_.mark(key.at);
      if (key.type != Entry::Type::scalar) throw LocatedError(child.key_mark, "", "a key must be plain text");
      if (child.is_null()) child.mark = child.key_mark;
      if (child.is_null() && !map.children.empty() && could_be_one_number(nodes_[previous], key)) {
        // To YAML, {size: 1,5MB} has a key 5MB. Rejoin the value, so that the error is about its comma.
        map.children.back().text += "," + child.key;
        continue;
      }
      previous = nodes_[at].end;
      if (const auto [first, is_new] = places.emplace(child.key, map.children.size()); is_new) {
        map.children.push_back(std::move(child));
      } else {
        map.children[first->second].note_duplicate(child);
      }
    }
    if (places.contains("<<")) merge_into(map);
  }

  static void merge_into(Entry& map) {
    Entry merged = map.take("<<");
    map.remarks = merged.remarks;
    std::set<std::string> keys;
    for (const Entry& child : map.children) keys.insert(child.key);
    if (merged.is_null()) return;
    for (Entry& base : merged.is_list() ? std::span(merged.children) : std::span(&merged, 1)) {
      if (!base.is_map()) throw LocatedError(merged.key_mark, "<<", "only maps can be merged");
      for (Entry& child : base.children) {
        child.is_merged = true;
        if (keys.insert(child.key).second) map.children.push_back(std::move(child));
      }
    }
  }

  const YamlNodeList& nodes_;
};

}  // namespace

Entry parse_yaml(const NormalizedYaml& yaml, const Mark& file) {
  YamlNodeList nodes(yaml, file);
  try {
    nodes.parse();
  } catch (const YAML::Exception& error) {
    throw LocatedError(nodes.mark(error.mark), "",
                       fmt::format("this is not valid YAML: {}; {}", error.msg, remedy_for(error.msg, yaml.text)));
  }
  return nodes.root() ? TreeBuilder(nodes).build(*nodes.root()) : Entry{.mark = file};
}

}  // namespace fabricsim
