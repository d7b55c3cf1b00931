#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/names.hpp"
#include "model/target.hpp"
#include "model/version.hpp"

namespace envmatrix::facts {

// A row of a table in data/: fields between tabs, below a line that names the columns. "-" is an
// empty field, and a line that starts with "#" a comment. A field that is not of its column's kind
// throws std::invalid_argument, which a test rules out for every table.
class Row {
 public:
  using Fields = std::vector<std::string_view>;

  Row(std::shared_ptr<const Fields> columns, Fields fields);

  // Lasts as long as the program.
  std::string_view operator[](std::string_view column) const;
  std::string text(std::string_view column) const { return std::string((*this)[column]); }
  Strings list(std::string_view column) const { return split((*this)[column], ' '); }
  bool flag(std::string_view column) const;
  std::optional<int> number(std::string_view column) const;
  std::optional<Version> version(std::string_view column) const;
  ComputeCapability capability(std::string_view column) const {
    return {number(column).value_or(0)};
  }

  template <typename Word>
  std::vector<Word> words(std::string_view column) const {
    std::vector<Word> all;
    for (const std::string& name : list(column)) {
      const std::optional<Word> word = parse_word<Word>(name);
      if (!word) refuse(column);
      all.push_back(*word);
    }
    return all;
  }

  template <typename Word>
  Word word(std::string_view column, std::optional<Word> otherwise = {}) const {
    const std::vector<Word> all = words<Word>(column);
    if (all.size() != 1 && !(all.empty() && otherwise)) refuse(column);
    return all.empty() ? *otherwise : all.front();
  }

 private:
  [[noreturn]] void refuse(std::string_view column) const;

  std::shared_ptr<const Fields> columns_;
  Fields fields_;
};

std::vector<Row> parse_table(std::string_view text);
// `name` is that of a file in data/.
std::vector<Row> read_table(const std::string& name);

template <typename Convert>
auto read_table(const std::string& name, Convert convert) {
  std::vector<std::invoke_result_t<Convert, const Row&>> items;
  for (const Row& row : read_table(name)) items.push_back(convert(row));
  return items;
}

}  // namespace envmatrix::facts
