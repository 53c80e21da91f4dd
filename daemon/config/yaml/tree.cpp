// yaml-cpp's own tree accepts repeated keys, ignores later documents and does not merge, so the tree is
// built here from its parser's events.
#include "config/yaml/tree.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tabular/decode.hpp"

namespace heapsoak::yaml {
namespace {

bool quote_is_closed(std::string_view from_quote) {
  const char quote = from_quote.front();
  for (std::size_t at = 1; at < from_quote.size(); ++at) {
    const bool escape = quote == '"' ? from_quote[at] == '\\' : from_quote.substr(at, 2) == "''";
    if (escape) {
      ++at;
    } else if (from_quote[at] == quote) {
      return true;
    }
  }
  return false;
}

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view source, const std::string& file) : source_(source), file_(file) {}

  NodePtr root() const { return root_; }
  // The line of the latest quoted text that ran over several lines, or 0.
  int long_quote_line() const { return long_quote_line_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On a stray comma the parser starts empty documents for ever, at the same place.
    if (mark.pos == document_start_) reject(mark.line + 1, "not valid YAML: a value cannot start here");
    document_start_ = mark.pos;
    document_line_ = mark.line + 1;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish({.line = mark.line + 1}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto known = anchors_.find(anchor);
    if (known == anchors_.end())
      reject(mark.line + 1, "this alias is inside its own anchor, which makes a cycle");
    attach(known->second, mark.line + 1);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (tag == "!") check_quote(mark);
    if (value.find(undecodable) != std::string::npos)
      reject(mark.line + 1, "this is not UTF-8; save the file as UTF-8");
    if (value.find('\0') != std::string::npos) reject(mark.line + 1, "a value cannot hold a NUL character");
    finish({.kind = Node::Kind::text, .line = mark.line + 1, .text = value, .text_bytes = value.size()},
           anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(Node::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(Node::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct OpenNode {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Entry> pending;  // a key that waits for its value
    std::map<std::string, int> key_lines;
    std::vector<NodePtr> merged;
  };

  [[noreturn]] void reject(int line, const std::string& cause) const {
    fail("{}:{}: {}", file_, line, cause);
  }

  [[noreturn]] void reject_depth(int line) const {
    reject(line, fmt::format("the nesting is deeper than the limit of {} levels", most_depth));
  }

  // The parser lets an unclosed quote swallow the rest of the file.
  void check_quote(const YAML::Mark& mark) {
    std::string_view rest = source_.substr(std::min<std::size_t>(mark.pos, source_.size()));
    rest.remove_prefix(std::min(rest.size(), rest.find_first_of("\"'|>")));
    if (!rest.starts_with('"') && !rest.starts_with('\'')) return;
    if (!quote_is_closed(rest)) reject(mark.line + 1, "this quote is never closed");
    if (!quote_is_closed(rest.substr(0, rest.find('\n')))) long_quote_line_ = mark.line + 1;
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == most_depth) reject_depth(mark.line + 1);
    open_.push_back({.node = {.kind = kind, .line = mark.line + 1, .depth = 1}, .anchor = anchor});
  }

  // A map's own keys win over merged ones, and an earlier merge over a later one.
  void close() {
    OpenNode done = std::move(open_.back());
    open_.pop_back();
    for (const NodePtr& source : done.merged) {
      for (const Entry& entry : source->entries) {
        if (done.key_lines.emplace(entry.key, entry.line).second) done.node.entries.push_back(entry);
      }
    }
    finish(std::move(done.node), done.anchor);
  }

  void finish(Node node, YAML::anchor_t anchor) {
    const NodePtr shared = std::make_shared<Node>(std::move(node));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = shared;
    attach(shared, shared->line);
  }

  void attach(const NodePtr& node, int line) {
    if (open_.empty()) return set_root(node);
    OpenNode& parent = open_.back();
    parent.node.values += node->values;
    parent.node.depth = std::max(parent.node.depth, node->depth + 1);
    if (parent.node.depth > most_depth) reject_depth(line);
    if (parent.node.values > most_values) {
      reject(line, fmt::format("with aliases expanded, the file holds more than the limit of {} values",
                               format_count(most_values)));
    }
    parent.node.text_bytes += node->text_bytes;
    if (parent.node.text_bytes > most_text_bytes) {
      reject(line, fmt::format("with aliases expanded, the file holds more than the limit of {} of text",
                               format_bytes(most_text_bytes)));
    }
    if (parent.node.kind == Node::Kind::list) return parent.node.items.push_back(node);
    if (!parent.pending) return start_entry(parent, *node, line);
    Entry entry = *std::exchange(parent.pending, std::nullopt);
    entry.value = node;
    if (entry.key == "<<") return merge(parent, entry);
    parent.node.entries.push_back(std::move(entry));
  }

  // Documents that hold nothing, as a closing "---" makes, do not count.
  void set_root(const NodePtr& node) {
    if (node->kind == Node::Kind::empty) return;
    if (root_) reject(document_line_, "a second document starts here, but a config is one document");
    root_ = node;
  }

  void start_entry(OpenNode& map, const Node& key, int line) const {
    if (key.kind != Node::Kind::text) reject(line, "a key must be plain text");
    const auto [first, is_new] = map.key_lines.emplace(key.text, line);
    if (!is_new)
      reject(line, fmt::format("the key '{}' is repeated; it is also on line {}", key.text, first->second));
    map.pending = Entry{key.text, line};
  }

  void merge(OpenNode& map, const Entry& entry) const {
    for (const NodePtr& source :
         entry.value->kind == Node::Kind::list ? entry.value->items : std::vector{entry.value}) {
      if (source->kind != Node::Kind::map) reject(entry.line, "'<<' merges a map, or a list of maps");
      map.merged.push_back(source);
    }
  }

  std::string_view source_;
  const std::string& file_;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, NodePtr> anchors_;
  NodePtr root_;
  int document_start_ = -1;
  int document_line_ = 1;
  int long_quote_line_ = 0;
};

std::string normalise(std::string_view content, const std::string& file) {
  std::string source;
  for (std::size_t at = 0; at < content.size(); ++at) {
    const auto byte = static_cast<unsigned char>(content[at]);
    if (byte < 0x20 && byte != '\t' && byte != '\n' && byte != '\r') {
      fail("{}:{}: the control byte {:#04x} cannot be in a YAML file", file,
           std::ranges::count(source, '\n') + 1, byte);
    }
    if (byte != '\r') source += content[at];
    if (byte == '\r' && content.substr(at + 1, 1) != "\n") source += '\n';
  }
  return source;
}

[[noreturn]] void explain(const YAML::Exception& error, const std::string& source, const std::string& file,
                          int long_quote_line) {
  const std::vector<std::string> lines = split(source, '\n');
  const std::size_t last = std::clamp(error.mark.line, 0, static_cast<int>(lines.size()) - 1);
  for (std::size_t index = 0; index <= last; ++index) {
    const std::size_t indent = lines[index].find_first_not_of(" \t");
    if (indent != std::string::npos && lines[index][indent] != '#' && lines[index].find('\t') < indent) {
      fail("{}:{}: this line is indented with a tab, and YAML allows only spaces", file, index + 1);
    }
  }
  const std::string hint =
      long_quote_line > 0 ? fmt::format("; is the quote on line {} closed?", long_quote_line) : "";
  fail("{}:{}: not valid YAML: {}{}", file, last + 1, error.msg, hint);
}

}  // namespace

NodePtr parse(std::string_view content, const std::string& file) {
  const std::string source = normalise(decode_text(content), file);
  std::istringstream stream(source);
  TreeBuilder builder(source, file);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) continue;
  } catch (const YAML::Exception& error) {
    explain(error, source, file, builder.long_quote_line());
  }
  if (!builder.root()) fail("{}:1: the file is empty; a config needs at least `workloads`", file);
  return builder.root();
}

}  // namespace heapsoak::yaml
