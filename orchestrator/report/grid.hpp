#pragma once

#include <map>
#include <string>
#include <vector>

#include "report/page.hpp"

namespace envmatrix::report {

// Cells laid out with environments down and GPUs across.
class Grid {
 public:
  struct Row {
    Values values;                              // without `gpu` and `driver`
    std::map<size_t, const CellResult*> cells;  // by column
  };
  struct Column {
    std::string name;
    std::string architecture;
  };

  explicit Grid(const std::vector<CellResult>& cells);

  const std::vector<Row>& rows() const { return rows_; }
  const std::vector<Column>& columns() const { return columns_; }

  const Strings& axis_names() const { return names_; }
  // "torch 1.7.1, cuda 10.2": enough to tell the row from the others.
  std::string label(const Row& row) const;

  // "torch 1.1.0, 1.7.1", where one value tells the rows apart.
  std::string label(const std::vector<const Row*>& rows) const;
  // In as many blocks of columns as the page's width calls for.
  void print(Page& page) const;

 private:
  bool tell_rows_apart(const Strings& names) const;

  std::vector<Row> rows_;
  std::vector<Column> columns_;
  Strings names_;
  Strings telling_names_;
  bool first_name_tells_ = false;
};

}  // namespace envmatrix::report
