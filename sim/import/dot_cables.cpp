// Cables as a Graphviz graph, as Cumulus's PTM has them: "leaf03":"swp49" -- "leaf04":"swp49".

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "import/cabling.hpp"

namespace fabricsim::importing {
namespace {

struct DotToken {
  Word word;
  bool is_sign = false;

  bool is(std::string_view sign) const { return is_sign && word.text == sign; }
};

class DotLexer {
 public:
  explicit DotLexer(std::string_view text) : text_(in_ascii_forms(text)), next_(scan()) {}

  bool at_end() const { return next_.is(""); }
  const DotToken& peek() const { return next_; }
  DotToken take() { return std::exchange(next_, scan()); }
  bool take_if(std::string_view sign) { return next_.is(sign) && take().is_sign; }

 private:
  bool is_at(std::string_view start) const { return std::string_view(text_).substr(at_).starts_with(start); }
  bool is_at_edge() const { return is_at("--") || is_at("->"); }
  bool is_at_sign() const { return std::string_view("{}[]=:;,").find(text_[at_]) != std::string_view::npos; }

  void advance(std::size_t to) {
    for (; at_ < std::min(to, text_.size()); ++at_) {
      if (text_[at_] != '\n') continue;
      ++line_;
      line_start_ = at_ + 1;
    }
  }

  void skip_blanks() {
    for (;;) {
      advance(text_.find_first_not_of(" \t\n", at_));
      if (is_at("/*")) {
        advance(text_.find("*/", at_));
        advance(at_ + 2);
      } else if (is_at("//") || is_at("#") || is_at("```")) {
        advance(text_.find('\n', at_));
      } else {
        return;
      }
    }
  }

  /// The end of the text is an empty sign.
  DotToken scan() {
    skip_blanks();
    const std::size_t start = at_;
    DotToken token{{"", line_, static_cast<int>(at_ - line_start_) + 1}, true};
    if (at_ == text_.size()) return token;
    if (is_at("\"")) {
      for (advance(at_ + 1); at_ < text_.size() && !is_at("\""); advance(at_ + 1)) {
        if (is_at("\\\"")) advance(at_ + 1);
        token.word.text += text_[at_];
      }
      advance(at_ + 1);
      return {token.word};
    }
    token.is_sign = is_at_edge() || is_at_sign();
    advance(at_ + (is_at_edge() ? 2 : 1));
    while (!token.is_sign && at_ < text_.size() && text_[at_] != ' ' && text_[at_] != '\t' && text_[at_] != '\n' &&
           !is_at_edge() && !is_at_sign()) {
      advance(at_ + 1);
    }
    token.word.text = text_.substr(start, at_ - start);
    return token;
  }

  std::string text_;
  std::size_t at_ = 0;
  int line_ = 1;
  std::size_t line_start_ = 0;
  DotToken next_;
};

class DotCables {
 public:
  DotCables(Source& source, ImportState& state) : source_(source), cabling_(source, state), lexer_(source.text()) {}

  void read() {
    std::vector<Attributes> outer;  // A subgraph's defaults end with it.
    while (!lexer_.at_end()) {
      if (lexer_.take_if("{")) {
        outer.push_back(usual_);
      } else if (outer.empty()) {
        lexer_.take();
      } else if (lexer_.take_if("}")) {
        usual_ = outer.back();
        outer.pop_back();
      } else if (!lexer_.take_if(";")) {
        read_statement();
      }
    }
    if (!outer.empty()) source_.abandon(lexer_.peek().word, "", "the braces do not match; the file may be cut short");
    cabling_.finish();
  }

 private:
  using Attributes = std::map<std::string, Word>;

  Word take_name() {
    const DotToken token = lexer_.take();
    if (!token.is_sign && !token.word.text.empty()) return token.word;
    source_.abandon(token.word, "", R"(a name must come here; write a cable like "leaf1":"swp1" -- "gpu1":"eth1")");
  }

  Attributes read_attributes() {
    Attributes attributes;
    while (lexer_.take_if("[")) {
      while (!lexer_.take_if("]")) {
        if (lexer_.take_if(",") || lexer_.take_if(";")) continue;
        const std::string key = lower_case(take_name().text);
        if (lexer_.take_if("=")) attributes[key] = lexer_.take().word;
      }
    }
    return attributes;
  }

  void read_statement() {
    const Word first = take_name();
    if (lexer_.take_if("=") || (first.text == "subgraph" && !lexer_.peek().is("{"))) {
      lexer_.take();
    } else if (first.text == "edge") {
      for (const auto& [key, value] : read_attributes()) usual_[key] = value;
    } else if (first.text == "node" || first.text == "graph" || first.text == "subgraph") {
      read_attributes();
    } else {
      read_nodes(first);
    }
  }

  /// One with its attributes, or a chain of them with a cable between each two.
  void read_nodes(const Word& first) {
    std::vector<Cabling::End> ends{read_end(first)};
    while (lexer_.take_if("--") || lexer_.take_if("->")) ends.push_back(read_end(take_name()));
    Attributes attributes = read_attributes();
    for (const char* key : {"function", "role", "type"}) {
      if (ends.size() > 1 || !attributes.contains(key)) continue;
      cabling_.device(first.text, first.text, first, role_named(attributes.at(key).text));
    }
    attributes.insert(usual_.begin(), usual_.end());
    for (std::size_t index = 1; index < ends.size(); ++index) {
      cabling_.connect({{ends[index - 1], ends[index]}, read_rate(attributes), {}, first});
    }
  }

  /// Our own drawings have a node for each NIC: "host3.nic1". Others have the port inside the quotes.
  Cabling::End read_end(const Word& node) {
    if (const std::size_t colon = node.text.find(':');
        std::ranges::count(node.text, ':') == 1 && !lexer_.peek().is(":")) {
      const std::string name = node.text.substr(0, colon);
      return {cabling_.device(name, name, node), node.text.substr(colon + 1)};
    }
    const std::size_t nic = std::min(node.text.rfind(".nic"), node.text.size());
    const std::string name = node.text.substr(0, nic);
    Cabling::End end{
        cabling_.device(name, name, node, name == node.text ? Cabling::Role::unknown : Cabling::Role::host), ""};
    if (name != node.text) end.nic = node.text.substr(nic + 1);
    if (lexer_.take_if(":")) end.port = take_name().text;
    if (lexer_.take_if(":")) lexer_.take();  // A compass point.
    return end;
  }

  std::optional<Rate> read_rate(const Attributes& attributes) {
    for (const char* key : {"speed", "rate", "bandwidth"}) {
      if (attributes.contains(key)) return read_link_rate(source_, attributes.at(key), "");
    }
    // These may say anything, so only a rate with its unit counts.
    for (const char* key : {"label", "tooltip"}) {
      const std::string text = attributes.contains(key) ? split(attributes.at(key).text, ",").front() : "";
      Source scratch("", "");
      const std::optional<Rate> rate = read_link_rate(scratch, {text}, "");
      if (rate >= gbps(1) && !is_digits(text)) return rate;
    }
    return std::nullopt;
  }

  Source& source_;
  Cabling cabling_;
  DotLexer lexer_;
  Attributes usual_;  ///< Of every cable.
};

}  // namespace

bool is_dot(Source& source) {
  DotLexer lexer(source.text().substr(0, 100'000));
  if (lower_case(lexer.peek().word.text) == "strict") lexer.take();
  const std::string kind = lower_case(lexer.take().word.text);
  return (kind == "graph" || kind == "digraph") && (lexer.take().is("{") || lexer.take().is("{"));
}

void read_dot_cables(Source& source, ImportState& state) { DotCables(source, state).read(); }

}  // namespace fabricsim::importing
