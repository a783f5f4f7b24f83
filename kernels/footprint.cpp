#include "kernels/footprint.hpp"

#include <algorithm>

namespace gemmsmith {

Footprint::Footprint(const MatrixLayout& layout, std::int64_t batches, StoredShape shape)
    : layout_(layout), batches_(batches), shape_(shape), end_(layout.offset) {
  // A step that is never taken may be of any size, which must not overflow in bytes.
  if (batches == 1) layout_.stride = 0;
  if (shape.rows == 1) layout_.ld = shape.columns;
  for (const auto& [count, step] :
       {std::pair(batches - 1, layout_.stride), {shape.rows - 1, layout_.ld}, {shape.columns, 1}}) {
    end_ = count > 0 && step > (INT64_MAX - end_) / count ? INT64_MAX : end_ + count * step;
  }
}

Footprint Footprint::moved(std::int64_t elements) const {
  const std::int64_t offset = elements > INT64_MAX - layout_.offset ? INT64_MAX : layout_.offset + elements;
  return {{offset, layout_.ld, layout_.stride}, batches_, shape_};
}

Footprint Footprint::in_bytes(const Format& format, std::int64_t origin) const {
  return {{origin + format.bytes_for(layout_.offset), format.bytes_for(layout_.ld), format.bytes_for(layout_.stride)},
          batches_,
          {shape_.rows, format.bytes_for(shape_.columns)}};
}

bool Footprint::batch_touches(std::int64_t from, std::int64_t length) const {
  const std::int64_t next_row = from < shape_.columns ? 0 : (from - shape_.columns) / layout_.ld + 1;
  return next_row < shape_.rows && next_row * layout_.ld < from + length;
}

bool Footprint::touches(std::int64_t first, std::int64_t length) const {
  const std::int64_t from = first - layout_.offset;
  if (layout_.stride == 0) return batch_touches(from, length);
  const std::int64_t last = std::min(batches_ - 1, (from + length - 1) / layout_.stride);
  for (std::int64_t batch = std::max<std::int64_t>((from - batch_span()) / layout_.stride, 0); batch <= last; ++batch) {
    if (batch_touches(from - batch * layout_.stride, length)) return true;
  }
  return false;
}

bool Footprint::overlaps(const Footprint& other) const {
  if (end_ <= other.layout_.offset || other.end_ <= layout_.offset) return false;
  for (std::int64_t batch = 0; batch < batches_; ++batch) {
    for (std::int64_t row = 0; row < shape_.rows; ++row) {
      if (other.touches(layout_.offset + batch * layout_.stride + row * layout_.ld, shape_.columns)) return true;
    }
  }
  return false;
}

/// If any two rows overlap, then so do the first of some batch and a row of batch 0.
bool Footprint::has_overlapping_batches() const {
  for (std::int64_t batch = 1; batch < batches_ && batch * layout_.stride < batch_span(); ++batch) {
    if (batch_touches(batch * layout_.stride, shape_.columns)) return true;
  }
  return false;
}

}  // namespace gemmsmith
