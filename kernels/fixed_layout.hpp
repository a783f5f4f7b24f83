// A kernel that takes an operand in one layout only gets a copy of it in that layout, wherever the caller's differs.
#pragma once

#include "core/expression_text.hpp"
#include "core/family.hpp"

namespace gemmsmith {

/// What a manifest's expressions call the sizes and the layout of A, B or C.
struct OperandNames {
  Operand operand;
  const char *name, *rows, *columns, *is_transposed, *offset, *ld, *stride;
};

inline constexpr std::array<OperandNames, 3> kOperandNames{{
    {Operand::a, "A", "m", "k", "trans_a", "a_offset", "lda", "a_stride"},
    {Operand::b, "B", "k", "n", "trans_b", "b_offset", "ldb", "b_stride"},
    {Operand::c, "C", "m", "n", "0", "c_offset", "ldc", "c_stride"},
}};

/// The names of a layout, in terms of the sizes of dense matrices.
const Definitions& dense_layout();

inline constexpr const char* kCopySource = "@internal/copy_matrix.cl";

struct FixedLayout {
  Temporary copy;
  Stage stage;        ///< that fills the copy of A or B, or empties that of C; it lacks its source
  Definitions names;  ///< of the operand's layout, as the family's own stages see it
};

/// `rows` and `columns` are with the padding, before any transposing. The copy will be the temporary `place`.
FixedLayout fixed_layout(const OperandNames& operand, bool is_transposed, const Expression& rows,
                         const Expression& columns, TemporaryIndex place);

}  // namespace gemmsmith
