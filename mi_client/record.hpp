#pragma once

// One line of MI output, parsed. Order and duplicate names are kept, since cuda-gdb's tables rely on both.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::mi {

constexpr int max_nesting = 200;

// A string, a tuple or a list. A missing one is empty, so look-ups can be chained. It lives as long as its record.
class Value {
 public:
  // Nodes lie in one array, each followed by its descendants.
  struct Node {
    std::string_view name;
    const char* text = nullptr;  // Null for a tuple or a list.
    std::uint32_t text_size = 0;
    std::uint32_t descendants = 0;
  };

  class Iterator {
   public:
    explicit Iterator(const Node* node) : node_(node) {}
    Value operator*() const { return Value(node_); }
    Iterator& operator++() {
      node_ += 1 + node_->descendants;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Node* node_;
  };

  Value() = default;
  explicit Value(const Node* node) : node_(node) {}

  explicit operator bool() const { return node_ != nullptr; }
  std::string_view name() const { return node_ != nullptr ? node_->name : std::string_view(); }
  std::string_view text() const {
    return node_ != nullptr ? std::string_view(node_->text, node_->text_size) : std::string_view();
  }
  std::string string() const { return std::string(text()); }
  // Decimal or hexadecimal.
  std::optional<std::uint64_t> number() const;

  // The first member of that name.
  Value operator[](std::string_view name) const;
  Value first() const { return begin() == end() ? Value() : *begin(); }
  Iterator begin() const { return Iterator(node_ != nullptr ? node_ + 1 : nullptr); }
  Iterator end() const { return Iterator(node_ != nullptr ? node_ + 1 + node_->descendants : nullptr); }

 private:
  const Node* node_ = nullptr;
};

enum class RecordType {
  result,   // ^done
  exec,     // *stopped
  status,   // +download
  notify,   // =thread-created
  console,  // ~"text"
  target,   // @"text"
  log,      // &"text"
  prompt,   // (gdb)
  foreign,  // Not MI: a wrapper script's or a shell command's output.
};

// Copies share the parsed line.
class Record {
 public:
  // Never fails: what isn't MI is a foreign record, and a damaged record keeps the members that can be read.
  static Record parse(std::string_view line);

  RecordType type() const { return type_; }
  std::optional<std::uint64_t> token() const { return token_; }
  // "done", "stopped", "breakpoint-modified"
  std::string_view kind() const { return kind_; }
  // Of a stream record, unescaped, or a foreign line.
  std::string_view text() const { return text_; }
  Value results() const { return Value(storage_ && !storage_->nodes.empty() ? storage_->nodes.data() : nullptr); }
  Value operator[](std::string_view name) const { return results()[name]; }
  bool malformed() const { return malformed_; }
  // As it arrived, without its token.
  std::string_view line() const { return storage_ ? storage_->line : std::string_view(); }

 private:
  friend class Parser;
  struct Storage {
    std::string line;
    std::string unescaped;
    std::vector<Value::Node> nodes;
  };

  std::shared_ptr<const Storage> storage_;
  RecordType type_ = RecordType::foreign;
  std::optional<std::uint64_t> token_;
  std::string_view kind_;
  std::string_view text_;
  bool malformed_ = false;
};

// A command's result, with what it printed.
struct Reply {
  Record result;
  std::string output;  // Console text and foreign lines.
  std::string log;     // Warnings, and the error's text again.

  static Reply failure(std::string_view message);

  bool ok() const { return result.kind() != "error"; }
  std::string error() const;
  // Fails with gdb's message if it is an error.
  const Reply& checked() const;
  Value operator[](std::string_view name) const { return result[name]; }
};

}  // namespace warpsight::mi
