#include "tuner/workload/shapes_csv.hpp"

#include <set>

#include "database/csv/shape_columns.hpp"
#include "kernels/spec/error.hpp"

namespace gemmsmith {

std::vector<Shape> parse_shapes_csv(std::string_view text, const std::vector<DataType>& dtypes) {
  const ShapeTable table(text);
  std::vector<Shape> shapes;
  std::set<Problem> different;
  for (const CsvRow& row : table.rows()) {
    located(fmt::format("line {}", row.line), [&] {
      Shape shape = table.shape_in(row);
      different.insert(shape.problem);
      if (different.size() > kMaxShapes) throw InputError("more than the limit of {} different shapes", kMaxShapes);
      const std::optional<DataType> own = table.dtype_in(row);
      for (const DataType dtype : own ? std::vector{*own} : dtypes) {
        shape.problem.dtype = dtype;
        shapes.push_back(shape);
      }
    });
  }
  return shapes;
}

std::string shapes_csv(const std::vector<Shape>& shapes) {
  std::string text = "m,n,k,b,count,dtype,trans_a,trans_b,rhs_constant,label\n";
  for (const auto& [p, count, label] : shapes) {
    text += fmt::format("{},{},{},{},{},{},{:d},{:d},{:d},{}\n", p.m, p.n, p.k, p.b, count, name_of(p.dtype), p.trans_a,
                        p.trans_b, p.rhs_constant, csv_text(label));
  }
  return text;
}

}  // namespace gemmsmith
