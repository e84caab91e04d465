// htsim's connection matrix, .cm (ultraethernet/uet-htsim): flows, the triggers that start them, and failed links.

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "import/flow_list.hpp"
#include "scenario/reader.hpp"

namespace fabricsim::importing {
namespace {

constexpr std::int64_t highest_id = 4'294'967'295;

class HtsimMatrix {
 public:
  HtsimMatrix(Source& source, ImportState& state) : source_(source), state_(state), list_(source, state) {}

  void read() {
    for (Words words; !(words = source_.next_words(":=")).empty();) read_line(words);
    check_counts();
    link_triggers();
    list_.finish();
    state_.needs.raise(source_.mark(declared_.at("Nodes").word), declared_.at("Nodes").count,
                       FabricNeeds::Shape::fat_tree);
    use_htsim_transport(source_, state_.builder);
  }

 private:
  using Values = std::map<std::string, Word>;

  struct Declared {
    Word word;
    std::int64_t count;
  };

  struct Trigger {
    bool is_multishot;
    std::uint32_t count;  ///< Its flows start at this firing. For a multishot trigger, it grows with each flow.
  };

  struct Connection {
    std::uint32_t last_flow;
    std::uint32_t messages = 0;
  };

  void read_line(const Words& words) {
    static const std::vector<std::string> known{"Nodes", "Connections", "Triggers", "Failures", "trigger", "failure"};
    if (looks_numeric(words[0].text)) return read_flow(with_units_attached(split_ends(words)));
    const std::optional<std::string> kind = match_word(words[0].text, known);
    if (kind == "trigger") return read_trigger(words);
    if (kind == "failure") return read_failure(words);
    if (!kind) {
      return source_.error(words[0], "",
                           fmt::format("{} begins neither a flow, such as 0->1, nor another line; {}",
                                       cite(words[0].text), suggest(words[0].text, known)));
    }
    if (!source_.has_fields(words, "key count")) return;
    const auto count = kind == "Nodes" ? source_.count(words[1], *kind, 2, most_nodes)
                                       : source_.count(words[1], *kind, 0, FlowList::most_flows);
    if (!count) throw Source::Abandoned();
    if (!declared_.emplace(*kind, Declared{words[1], *count}).second) {
      source_.error(words[0], *kind, "duplicate key; give it once");
    }
  }

  /// `0->1`, `0 -> 1` and `0→1` each become the words 0, -> and 1.
  static Words split_ends(const Words& words) {
    Words parts;
    for (const Word& word : words) {
      const std::string_view arrow = word.text.find("→") == std::string::npos ? "->" : "→";
      const std::size_t at = word.text.find(arrow);
      if (at > 0) parts.push_back({word.text.substr(0, at), word.line, word.column});
      if (at == std::string::npos) continue;
      const int column = word.column + static_cast<int>(at);
      parts.push_back({"->", word.line, column});
      if (at + arrow.size() < word.text.size()) {
        parts.push_back({word.text.substr(at + arrow.size()), word.line, column + 2});
      }
    }
    return parts;
  }

  /// Each of `keys` takes a value, which `flags` may go without.
  Values read_values(const Words& words, std::size_t first, std::vector<std::string> keys,
                     const std::vector<std::string>& flags = {}) {
    keys.insert(keys.end(), flags.begin(), flags.end());
    Values values;
    for (std::size_t at = first; at < words.size();) {
      const Word& word = words[at++];
      const bool has_value = at < words.size() && !match_word(words[at].text, keys);
      const Word& value = has_value ? words[at++] : word;
      const std::optional<std::string> key = match_word(word.text, keys);
      if (!key) {
        source_.error(word, "", fmt::format("unknown word {}; {}", cite(word.text), suggest(word.text, keys)));
      } else if (!has_value && std::ranges::count(flags, *key) == 0) {
        source_.error(word, *key, "a value must follow");
      } else if (!values.emplace(*key, value).second) {
        source_.error(word, *key, "duplicate key; give it once");
      }
    }
    return values;
  }

  /// 0 if it is absent or bad.
  std::uint32_t id(const Values& values, const std::string& key) {
    return values.contains(key) ? source_.count(values.at(key), key, 1, highest_id).value_or(0) : 0;
  }

  Flow::Signal trigger_id(const Values& values, const std::string& key) {
    const std::uint32_t number = id(values, key);
    if (number != 0) mentions_.try_emplace(number, values.at(key));
    return number;
  }

  std::optional<std::string> endpoint(const Word& word, const std::string& key) {
    const bool is_in_range =
        !declared_.contains("Nodes") || source_.count(word, key, 0, declared_.at("Nodes").count - 1);
    return is_in_range ? list_.endpoint(word, key) : std::nullopt;
  }

  void read_flow(const Words& words) {
    ++found_["Connections"];
    if (words.size() < 3 || words[1].text != "->") {
      return source_.error(words[0], "", "a flow begins with its two ends, as in 0->1 start 0 size 2000000");
    }
    const auto from = endpoint(words[0], "source");
    const auto to = endpoint(words[2], "destination");
    const std::size_t earlier_errors = source_.errors().size();
    const Values values = read_values(
        words, 3, {"id", "start", "size", "trigger", "send_done_trigger", "recv_done_trigger", "prio"}, {"msg"});
    if (source_.errors().size() == earlier_errors) check_keys(words[0], values);

    Flow flow{.from = 0,
              .to = 0,
              .size = values.contains("size") ? source_.size(values.at("size"), "size", 1).value_or(0) : 0,
              .start = values.contains("start") ? read_start(values.at("start")) : Time{},
              .on_end = trigger_id(values, "send_done_trigger"),
              .on_arrival = trigger_id(values, "recv_done_trigger"),
              .awaits = trigger_id(values, "trigger")};
    const std::uint32_t connection = id(values, "id");
    if (!from || !to) return;
    if (connection != 0) name_flow(flow, connection, values);
    list_.add({words[0], *from, *to}, std::move(flow));
  }

  void check_keys(const Word& line, const Values& values) {
    if (!values.contains("size")) source_.error(line, "size", "this is missing; add it, as in size 2000000");
    if (values.contains("start") == values.contains("trigger")) {
      source_.error(line, "start", "a flow needs either `start TIME` or `trigger ID`, and not both");
    }
    if (values.contains("prio") && source_.count(values.at("prio"), "prio", 0, highest_id)) {
      state_.builder.warn(source_.mark(values.at("prio")), "`prio` is left out, as in htsim_uec and htsim_roce");
    }
  }

  Time read_start(const Word& word) {
    const Time start = source_.time(word, "start", latest_start, "us").value_or(Time{});
    if (start > 0s) {
      state_.builder.warn(source_.mark(word),
                          "`start` is read in microseconds, as by htsim_uec and htsim_roce; for "
                          "htsim_ndp and some of htsim's generators it is picoseconds");
    }
    return start;
  }

  /// Lines with `msg` that share an id are successive messages of one connection.
  void name_flow(Flow& flow, std::uint32_t id, const Values& values) {
    const auto index = static_cast<std::uint32_t>(list_.flows().size());
    Connection& connection = connections_.try_emplace(id, Connection{index}).first->second;
    flow.name = std::to_string(id);
    if (++connection.messages == 1) return;
    if (!values.contains("msg")) {
      return source_.error(values.at("id"), "id", "another flow has this id; give each its own");
    }
    flow.name += fmt::format("-{}", connection.messages);
    flow.after = {std::exchange(connection.last_flow, index)};
    state_.builder.warn(source_.mark(values.at("msg")),
                        "connections are not reused: each `msg` is a flow that starts once the one before has ended");
  }

  void read_trigger(const Words& words) {
    ++found_["Triggers"];
    const Values values = read_values(words, 1, {"id", "count"}, {"oneshot", "multishot", "barrier"});
    const bool is_barrier = values.contains("barrier");
    if (!values.contains("id") || values.size() != (is_barrier ? 3 : 2) || values.contains("count") != is_barrier) {
      source_.error(words[0], "trigger", "write `trigger id N`, and then oneshot, multishot or `barrier count N`");
    }
    const Trigger trigger{values.contains("multishot"), is_barrier ? id(values, "count") : 1};
    if (const std::uint32_t number = id(values, "id"); number != 0 && !triggers_.emplace(number, trigger).second) {
      source_.error(values.at("id"), "id", "another trigger has this id; give each its own");
    }
    if (found_["Triggers"] > FlowList::most_flows) {
      source_.abandon(words[0], "", fmt::format("this is past the limit of {} triggers", FlowList::most_flows));
    }
  }

  void read_failure(const Words& words) {
    constexpr std::int64_t most_failures = 10'000;
    if (++found_["Failures"] > most_failures) {
      source_.abandon(words[0], "", fmt::format("this is past the limit of {} failures", most_failures));
    }
    const Values values = read_values(words, 1, {"switch_type", "switch_id", "link_id"});
    const auto type =
        values.size() == 3 ? match_word(values.at("switch_type").text, {"TOR", "AGG", "CORE"}) : std::nullopt;
    if (!type) return source_.error(words[0], "failure", "write `failure switch_type AGG switch_id N link_id N`");
    const auto spine = source_.count(values.at("switch_id"), "switch_id", 0, most_nodes);
    const auto link = source_.count(values.at("link_id"), "link_id", 0, most_switch_ports);
    if (type != "AGG") {
      state_.builder.warn(source_.mark(words[0]), "failures at a TOR or a CORE are left out; htsim has only AGG's");
    } else if (spine && link) {
      state_.failures.push_back({source_.mark(words[0]), *spine, *link});
    }
  }

  void check_counts() {
    if (!declared_.contains("Nodes")) source_.error({"", 1, 1}, "Nodes", "this is missing; begin with `Nodes N`");
    for (const char* key : {"Connections", "Triggers", "Failures"}) {
      const Declared declared = declared_.contains(key) ? declared_.at(key) : Declared{{"", 1, 1}, 0};
      if (declared.count == found_[key]) continue;
      source_.error(declared.word, key,
                    fmt::format("the header declares {0}, but the file has {1}; write `{2} {1}`", declared.count,
                                found_[key], key));
    }
  }

  void link_triggers() {
    for (const auto& [number, word] : mentions_) {
      if (triggers_.contains(number)) continue;
      source_.error(word, "trigger",
                    fmt::format("{0} is not defined; add a line such as `trigger id {0} oneshot`", number));
    }
    source_.abandon_if_wrong();
    for (Flow& flow : list_.flows()) {
      if (flow.awaits == Flow::no_signal) continue;
      Trigger& trigger = triggers_.at(flow.awaits);
      flow.times = trigger.is_multishot ? trigger.count++ : trigger.count;
    }
  }

  Source& source_;
  ImportState& state_;
  FlowList list_;
  std::map<std::string, Declared> declared_;
  std::map<std::string, std::int64_t> found_;
  std::map<std::uint32_t, Trigger> triggers_;
  std::map<std::uint32_t, Word> mentions_;  ///< Where a flow refers to each trigger.
  std::map<std::uint32_t, Connection> connections_;
};

}  // namespace

void read_htsim_matrix(Source& source, ImportState& state) { HtsimMatrix(source, state).read(); }

}  // namespace fabricsim::importing
