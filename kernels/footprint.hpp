// The part of a buffer that a batched matrix takes. Matrices may lie in each other's gaps, as the blocks of a larger
// one do.
#pragma once

#include "core/problem.hpp"

namespace gemmsmith {

/// In elements, or in bytes after `in_bytes`.
class Footprint {
 public:
  /// The layout has nothing negative, and rows that do not overlap.
  Footprint(const MatrixLayout& layout, std::int64_t batches, StoredShape shape);

  /// Just past the last element, or INT64_MAX if it lies further still.
  [[nodiscard]] std::int64_t end() const { return end_; }
  /// So many elements further on, which must leave its start within the buffer.
  [[nodiscard]] Footprint moved(std::int64_t elements) const;
  [[nodiscard]] std::int64_t start() const { return layout_.offset; }
  /// In a buffer that starts at the byte `origin`, and has room for it.
  [[nodiscard]] Footprint in_bytes(const Format& format, std::int64_t origin) const;

  [[nodiscard]] bool overlaps(const Footprint& other) const;
  [[nodiscard]] bool has_overlapping_batches() const;

 private:
  /// `from` counts from the start of a batch, and `first` from that of the buffer.
  [[nodiscard]] bool batch_touches(std::int64_t from, std::int64_t length) const;
  [[nodiscard]] bool touches(std::int64_t first, std::int64_t length) const;
  [[nodiscard]] std::int64_t batch_span() const { return (shape_.rows - 1) * layout_.ld + shape_.columns; }

  MatrixLayout layout_;
  std::int64_t batches_;
  StoredShape shape_;
  std::int64_t end_;
};

}  // namespace gemmsmith
