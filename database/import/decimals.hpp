// The numbers of one table, whose points or commas may mark decimals or thousands.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/csv.hpp"

namespace gemmsmith {

class DecimalReader {
 public:
  explicit DecimalReader(char delimiter) : delimiter_(delimiter) {}

  /// Nothing for a field that is empty or says so. Throws an InputError.
  std::optional<double> read(const CsvRow& row, std::size_t position);

  /// Throws an InputError that names a line if all marks so far could as well separate thousands.
  void require_certainty() const;

 private:
  char delimiter_;
  char mark_ = 0;
  bool is_mark_decimal_ = false;  ///< as a number such as 0,5 or 1234,567 has shown
  bool has_whole_number_ = false;
  std::string first_in_doubt_;  ///< with its line
};

}  // namespace gemmsmith
