#include "cli/output.hpp"

#include <iostream>

#include "cli/results_folder.hpp"
#include "database/database.hpp"
#include "support/error.hpp"

namespace gemmsmith::cli {

void print_table(const std::vector<Row>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line +=
          alignment[i] == '<' ? fmt::format("{:<{}}  ", row[i], widths[i]) : fmt::format("{:>{}}  ", row[i], widths[i]);
    }
    std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

std::string time_text(const Outcome& outcome) {
  return outcome.status == Status::ok ? fmt::format("{:.1f}", outcome.time_us()) : std::string(name_of(outcome.status));
}

void print_json(const Json& json) { std::cout << json_text(json, 2) << '\n'; }

void warn(const std::string& text) { std::cerr << "warning: " << text << '\n'; }

void write_output(const std::filesystem::path& path, std::string_view content) {
  if (!is_standard_output(path)) return write_result(path, content);
  std::cout << content;
}

void check_output(const std::filesystem::path& path, const std::filesystem::path& input) {
  std::error_code ignored;
  if (std::filesystem::equivalent(path, input, ignored)) {
    throw InputError("{}: --out names the input file", path.string());
  }
  if (is_database_file(path)) throw InputError("{}: --out names a database, which would be lost", path.string());
}

}  // namespace gemmsmith::cli
