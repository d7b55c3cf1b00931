#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "util/error.hpp"
#include "util/text.hpp"

namespace envmatrix::yaml {

struct Position {
  int line = 0;  // both from 0, the column in bytes
  int column = 0;
};

// YAML as it was typed: every scalar is text, and every node knows its place.
struct Node {
  enum class Kind : uint8_t { null, scalar, list, map };
  struct Entry {
    const Node* key;
    const Node* value;
  };

  Kind kind = Kind::null;
  Position position;
  std::string text = {};
  std::vector<const Node*> items = {};
  std::vector<Entry> entries = {};
  size_t weight = 0;  // about the bytes that it takes with every alias written out

  // Null if the key is absent or has no value.
  const Node* find(std::string_view key) const;
};

// A parsed YAML file. Every error is an InputError with file, line, column and a caret.
class Document {
 public:
  // `if_empty` says what such a file has to hold.
  Document(std::filesystem::path path, std::string_view bytes, std::string_view if_empty);

  const Node& root() const { return *root_; }
  const std::filesystem::path& path() const { return path_; }
  std::string place(Position position) const;

  [[noreturn]] void fail(Position position, std::string_view message) const;
  [[noreturn]] void fail(const Node& node, std::string_view message) const {
    fail(node.position, message);
  }

  // With the caret on the first `text` from the node on.
  [[noreturn]] void fail_at_text(const Node& node, std::string_view text,
                                 std::string_view message) const;

  // Runs `parse`, and places any InputError that it throws at the node.
  template <typename Parse>
  auto at(const Node& node, Parse parse) const {
    try {
      return parse();
    } catch (const InputError& error) {
      fail(node, error.what());
    }
  }

  // `what` names the node in an error message.
  const std::string& text(const Node& node, std::string_view what) const;
  bool flag(const Node& node, std::string_view what) const;
  const std::vector<Node::Entry>& map(const Node& node, std::string_view what) const;
  void allow_only(const Node& node, std::string_view what, const Strings& keys) const;

  // A single value counts as a list of one, and none as an empty list.
  static std::vector<const Node*> list(const Node* node);

 private:
  class Builder;

  void refuse_tabs() const;
  void refuse_open_brackets() const;
  [[noreturn]] void fail_syntax(Position position, const std::string& error_message) const;

  std::filesystem::path path_;
  Strings lines_;
  std::vector<std::unique_ptr<Node>> nodes_;
  const Node* root_ = nullptr;
};

// Throws InputError, also for a file beyond the size limit. `what` is as "a matrix".
std::string read_yaml_file(const std::filesystem::path& path, std::string_view what);

// A path as written in the file, made absolute.
std::filesystem::path path_from(const Document& document, const std::string& typed);

// ' Did you mean "x"?', or else the choices.
std::string suggestion(std::string_view word, const Strings& choices);

}  // namespace envmatrix::yaml
