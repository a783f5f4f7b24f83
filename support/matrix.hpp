// A dense table of numbers, row by row.
#pragma once

#include <span>
#include <vector>

namespace gemmsmith {

class Matrix {
 public:
  Matrix(std::size_t rows, std::size_t columns, float value = 0)
      : rows_(rows), columns_(columns), values_(rows * columns, value) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  std::span<float> operator[](std::size_t row) { return {values_.data() + row * columns_, columns_}; }
  std::span<const float> operator[](std::size_t row) const { return {values_.data() + row * columns_, columns_}; }

  /// Of zeros. The spans of earlier rows become invalid.
  std::span<float> add_row() {
    values_.resize(values_.size() + columns_);
    return (*this)[rows_++];
  }

  [[nodiscard]] Matrix with_columns(const std::vector<std::size_t>& columns) const {
    Matrix result(rows_, columns.size());
    for (std::size_t row = 0; row < rows_; ++row) {
      for (std::size_t i = 0; i < columns.size(); ++i) result[row][i] = (*this)[row][columns[i]];
    }
    return result;
  }

 private:
  std::size_t rows_, columns_;
  std::vector<float> values_;
};

}  // namespace gemmsmith
