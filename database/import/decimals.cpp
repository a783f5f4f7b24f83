#include "database/import/decimals.hpp"

#include <charconv>
#include <cmath>

#include "support/error.hpp"

namespace gemmsmith {

std::optional<double> DecimalReader::read(const CsvRow& row, std::size_t position) {
  const std::string_view text = row.field(position);
  if (text.empty() || text == "-" || text == "NA" || text == "N/A" || text == "n/a" || text == "#N/A") {
    return std::nullopt;
  }
  std::string number(text.substr(text.starts_with('+') ? 1 : 0));
  const std::size_t mark = number.find_first_of(".,");
  if (mark != std::string::npos) {
    if (mark_ == 0) mark_ = number[mark];
    if (std::exchange(number[mark], '.') != mark_ || number.find_first_of(".,", mark + 1) != std::string::npos) {
      throw InputError("'{:.40}': the times have both points and commas, or two of them, so one may separate thousands",
                       text);
    }
  }
  double value = NAN;  // stays so if it is out of range
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  if (error == std::errc::invalid_argument || *end != '\0') {
    throw InputError("'{:.40}' is not a time; write a number, or inf for a failure", text);
  }

  const bool has_only_digits = number.find_first_not_of("0123456789.") == std::string::npos;
  if (mark == std::string::npos) {
    has_whole_number_ = has_whole_number_ || (has_only_digits && value > 0);
  } else if (!has_only_digits || value < 1 || mark > 3 || number.size() != mark + 4) {
    is_mark_decimal_ = true;
  } else if (first_in_doubt_.empty()) {
    first_in_doubt_ = fmt::format("line {}: '{}'", row.line, text);
  }
  return value;
}

void DecimalReader::require_certainty() const {
  if (mark_ == 0 || is_mark_decimal_ || (delimiter_ == ',' && mark_ == '.')) return;
  // A program that prints three decimals prints them on every number.
  if (!has_whole_number_ && mark_ == (delimiter_ == ';' ? ',' : '.')) return;
  throw InputError(
      "{} may have decimals or a thousands separator, and no other time tells which. Take separators out, or give "
      "one time a fourth decimal",
      first_in_doubt_);
}

}  // namespace gemmsmith
