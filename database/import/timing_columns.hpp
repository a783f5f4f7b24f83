// What the columns of a timing table mean, apart from those of the shape. docs/import.md lists them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "database/import/decimals.hpp"
#include "kernels/catalog.hpp"
#include "workloads/table/shape_table.hpp"

namespace gemmsmith {

/// A long table has a row for each measurement, and a wide one a column for each configuration.
class TimingColumns {
 public:
  /// Throws an InputError if the table is neither. `known` lends its spelling and order of parameters.
  TimingColumns(const ShapeTable& table, const Catalog& known);

  /// For every row. Throws an InputError for a field that has no heading.
  void check(const CsvRow& row);
  /// After the last row: notes on what was ignored. Throws an InputError if the numbers are ambiguous.
  [[nodiscard]] std::vector<std::string> finish() const;

  /// The field under a heading with a fixed meaning, as `heading_key` spells it; empty if there is none.
  [[nodiscard]] std::string field(const CsvRow& row, const std::string& key) const;
  [[nodiscard]] std::optional<std::size_t> position_of(const std::string& key) const;

  [[nodiscard]] bool is_wide() const { return !time_; }
  /// In a wide table: the position and the configuration of each column of times.
  [[nodiscard]] std::vector<std::pair<std::size_t, Config>> wide_configs() const;

  /// In a long table.
  [[nodiscard]] Config config_in(const CsvRow& row) const;
  [[nodiscard]] std::size_t time_position() const { return *time_; }

  /// Nothing for an empty field. Throws an InputError that names the column.
  std::optional<double> time_us_in(const CsvRow& row, std::size_t position);
  /// The same without a unit.
  std::optional<double> number_in(const CsvRow& row, std::size_t position);

 private:
  void take_columns(const ShapeTable& table);
  void take_column(std::size_t position, const TableStart& start);
  void adopt_usual_names(const TableStart& start);
  [[nodiscard]] ParameterValues parameters_in(const CsvRow& row) const;
  [[nodiscard]] Config config_with(std::string family, ParameterValues parameters) const;

  const CsvRow& header_;
  const Catalog& known_;
  std::map<std::string, std::size_t> fixed_;
  std::vector<std::size_t> others_;  ///< configurations in a wide table, and parameters in a long one
  std::optional<std::size_t> time_;
  double unit_us_ = 1000;
  std::vector<std::size_t> without_heading_;
  std::set<std::size_t> ignored_;
  DecimalReader decimals_;
};

}  // namespace gemmsmith
