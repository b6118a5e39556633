#include "lib/spec/yaml.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/limits.h"
#include "lib/spec/yaml_text.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/exceptions.h"
#include "yaml-cpp/node/node.h"  // Or clang-tidy takes its forward declaration for our Node.
#include "yaml-cpp/parser.h"

namespace benchlane::spec {
namespace {

// Throwing is the only way to stop yaml-cpp's parser. ParseYaml catches it.
struct YamlRefusal {
  absl::Status status;
};

// Builds nodes from the parser's events.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(absl::string_view file, absl::string_view text) : file_(file), text_(text) {
    root_.where = {file, 1};
  }

  const Node& root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(started_, true)) {
      Refuse(mark, "a second YAML document starts here; remove the \"---\", or check the ",
             "indentation and brackets above");
    }
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (StartsWithNull(NodeText(text_, mark.pos))) {
      Refuse(mark, R"(YAML reads null and ~ as no value; put the word in quotes, or write "")");
    }
    Add(mark, anchor, {{.where = At(mark)}});
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    RefuseTag(mark, tag);
    if (tag == "?" && HasFalseSpace(value)) Refuse(mark, kFalseSpace);
    if (StartsUnclosedQuote(NodeText(text_, mark.pos))) {
      Refuse(mark, "a quote is never closed; add the closing quote, or indent the lines it spans");
    }
    if (absl::StrContains(value, '\0') || !IsUtf8(value)) {
      Refuse(mark, "an escape gives a NUL byte or text that is not UTF-8; remove it, or use ",
             "single quotes");
    }
    Add(mark, anchor, {{Node::Kind::kScalar, "", value, At(mark)}, 1, value.size()});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Refuse(mark, "an alias is inside its own anchor; move it out");
    Add(mark, YAML::NullAnchor, found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(mark, tag, anchor, Node::Kind::kList);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(mark, tag, anchor, Node::Kind::kMap);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  // A node, and its size with every alias expanded.
  struct Sized {
    Node node;
    size_t nodes = 1;
    size_t bytes = 0;
    size_t depth = 0;
  };

  // A list or map that is still being read.
  struct Frame {
    YAML::Mark mark;
    YAML::anchor_t anchor;
    Sized sized;
    std::vector<Node> children;
    // The last child is a map's key that waits for its value.
    bool has_key = false;
  };

  Where At(const YAML::Mark& mark) const { return {file_, mark.line + 1}; }

  template <typename... Parts>
  [[noreturn]] void Refuse(const YAML::Mark& mark, const Parts&... parts) const {
    throw YamlRefusal{At(mark).Error(parts...)};
  }

  // A lone `!` reaches us as the tag that quoted text has, so the file's text decides.
  void RefuseTag(const YAML::Mark& mark, const std::string& tag) const {
    if (tag.size() > 1 || absl::StartsWith(NodeText(text_, mark.pos), "!")) {
      Refuse(mark, R"(YAML reads a leading "!" as a tag and drops it; put the value in quotes)");
    }
  }

  void CheckDepth(const YAML::Mark& mark, size_t below) const {
    if (open_.size() + below > kMaxYamlDepth) {
      Refuse(mark, "lists and maps nest deeper than the limit of ", kMaxYamlDepth,
             "; check the brackets");
    }
  }

  void Open(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
            Node::Kind kind) {
    RefuseTag(mark, tag);
    CheckDepth(mark, 1);
    Node node{.kind = kind, .where = At(mark)};
    if (!open_.empty()) {
      const Frame& parent = open_.back();
      node.key = Shorten((parent.has_key ? parent.children.back() : parent.sized.node).key, 64);
    }
    open_.push_back({mark, anchor, {std::move(node), 1, 0, 1}});
  }

  void Close() {
    Frame frame = std::move(open_.back());
    open_.pop_back();
    Node& node = frame.sized.node;
    node = node.WithChildren(node.kind, std::move(frame.children));
    Add(frame.mark, frame.anchor, std::move(frame.sized));
  }

  void Add(const YAML::Mark& mark, YAML::anchor_t anchor, Sized child) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = child;
    if (open_.empty()) {
      root_ = std::move(child.node);
      return;
    }
    Frame& parent = open_.back();
    CheckDepth(mark, child.depth);
    parent.sized.nodes += child.nodes;
    parent.sized.bytes += child.bytes;
    parent.sized.depth = std::max(parent.sized.depth, child.depth + 1);
    if (parent.sized.nodes > kMaxYamlNodes || parent.sized.bytes > kMaxYamlTextBytes) {
      Refuse(mark, "with its aliases expanded the file passes the limit of ", kMaxYamlNodes,
             " values or ", FormatBytes(kMaxYamlTextBytes), "; use a matrix in place of copies");
    }
    if (parent.sized.node.kind == Node::Kind::kList) {
      child.node.key = parent.sized.node.key;
      parent.children.push_back(std::move(child.node));
    } else if (std::exchange(parent.has_key, !parent.has_key)) {
      Node& slot = parent.children.back();
      child.node.key = std::move(slot.key);
      child.node.where = slot.where;
      slot = std::move(child.node);
    } else {
      AddKey(mark, child.node, parent.children);
    }
  }

  void AddKey(const YAML::Mark& mark, const Node& key, std::vector<Node>& map) const {
    if (key.kind != Node::Kind::kScalar) {
      Refuse(mark, R"(a key must be plain text; put a value that holds "{" or "[" in quotes)");
    }
    if (key.text == "<<") {
      Refuse(mark, R"(the merge key "<<" is not supported; write the keys out, or use --with)");
    }
    if (map.size() == kMaxYamlKeys) {
      Refuse(mark, "a map has more keys than the limit of ", kMaxYamlKeys, "; use fewer");
    }
    for (const Node& earlier : map) {
      if (earlier.key != key.text) continue;
      Refuse(mark, "duplicate key ", Quoted(key.text), ", first given on line ", earlier.where.line,
             "; keep one");
    }
    map.push_back({.key = key.text, .where = At(mark)});
  }

  absl::string_view file_;
  absl::string_view text_;
  bool started_ = false;
  Node root_;
  std::vector<Frame> open_;
  std::map<YAML::anchor_t, Sized> anchors_;
};

}  // namespace

absl::StatusOr<Node> ParseYaml(absl::string_view file, absl::string_view bytes) {
  ASSIGN_OR_RETURN(const std::string text, CleanYamlText(file, bytes));
  TreeBuilder builder(file, text);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) continue;
  } catch (const YamlRefusal& refusal) {
    return refusal.status;
  } catch (const YAML::Exception& error) {
    // An error at the very end belongs to the last line that has text.
    const auto last = text.begin() + (text.find_last_not_of('\n') + 1);
    const int lines = 1 + static_cast<int>(std::count(text.begin(), last, '\n'));
    const int line = std::clamp(error.mark.line + 1, 1, lines);
    Where earlier{file, 0};
    for (const absl::string_view source : absl::StrSplit(text, '\n')) {
      if (++earlier.line <= line && HasFalseSpace(source)) return earlier.Error(kFalseSpace);
    }
    return Where{file, line}.Error(ExplainSyntaxError(text, line, error.msg));
  }
  return builder.root();
}

}  // namespace benchlane::spec
