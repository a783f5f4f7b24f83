#include "heuristics/selector/cost_formula.hpp"

#include <algorithm>

#include "core/bounds.hpp"
#include "core/variables.hpp"

namespace gemmsmith {
namespace {

/// An expression that can be written like a number.
struct Symbol {
  Expression expression;

  Symbol(std::int64_t constant) : expression(constant) {}
  explicit Symbol(Expression whole) : expression(std::move(whole)) {}
  explicit Symbol(std::string_view name) : expression(Expression::variable(std::string(name))) {}
  Symbol(Op op, const Symbol& x, const Symbol& y) : expression(Expression::apply(op, {x.expression, y.expression})) {}

  friend Symbol operator+(const Symbol& x, const Symbol& y) { return {Op::add, x, y}; }
  friend Symbol operator-(const Symbol& x, const Symbol& y) { return {Op::subtract, x, y}; }
  friend Symbol operator*(const Symbol& x, const Symbol& y) { return {Op::multiply, x, y}; }
  friend Symbol operator/(const Symbol& x, const Symbol& y) { return {Op::divide, x, y}; }
  friend Symbol operator%(const Symbol& x, const Symbol& y) { return {Op::remainder, x, y}; }
  friend Symbol operator<(const Symbol& x, const Symbol& y) { return {Op::less, x, y}; }
  friend Symbol operator>(const Symbol& x, const Symbol& y) { return {Op::greater, x, y}; }
};

Symbol pick(const Symbol& test, const Symbol& yes, const Symbol& no) {
  return Symbol(Expression::apply(Op::choose, {test.expression, yes.expression, no.expression}));
}
std::int64_t pick(std::int64_t test, std::int64_t yes, std::int64_t no) { return test != 0 ? yes : no; }

template <typename Number>
struct WorkInputs {
  Number m, n, k, b, rhs_constant, trans_a, trans_b;
  Number element_bytes, compute_units, tile_m, tile_n, step_k, occupancy, wanted_parts;
};

/// The one definition of the terms, for numbers and for symbols. `let` names a count, and `term` takes a name, a
/// condition and a count. A released model file holds weights by these names, so a term's meaning must never change.
template <typename Number>
void count_work(const WorkInputs<Number>& inputs, auto let, auto term) {
  const auto& [m, n, k, b, rhs_constant, trans_a, trans_b, element_bytes, compute_units, tile_m, tile_n, step_k,
               occupancy, wanted_parts] = inputs;
  const auto ceil_div = [](const Number& x, const Number& y) { return (x + y - 1) / y; };
  const auto lesser = [](const Number& x, const Number& y) { return pick(x < y, x, y); };
  const auto is_off = [&](const Number& row, std::int64_t bytes) { return row * inputs.element_bytes % bytes > 0; };

  const Number parts = let("parts", lesser(wanted_parts, k));
  const Number groups = let("groups", ceil_div(m, tile_m) * ceil_div(n, tile_n) * b * parts);
  const Number depth = let("depth", ceil_div(k, parts));
  const Number steps = let("steps", ceil_div(depth, step_k));
  const Number rows = let("rows", lesser(m, tile_m));
  // The busiest compute unit gets `load` work-groups, and runs them in `waves`.
  const Number load = let("load", ceil_div(groups, compute_units));
  const Number waves = let("waves", ceil_div(load, occupancy));
  const Number load_steps = let("load_steps", load * steps);
  const Number row_steps = let("row_steps", load_steps * rows);
  const Number wave_steps = let("wave_steps", waves * steps);
  const Number b_elements = let("b_elements", n * k * b);
  // A constant B is packed or copied once, and so is never read transposed.
  const Number b_changes = let("b_changes", 1 - rhs_constant);
  const Number b_is_turned = let("b_is_turned", b_changes * trans_b);
  const Number a_row = let("a_row", pick(trans_a, m, k));
  const Number b_row = let("b_row", pick(b_is_turned, k, n));
  const Number first_steps = let("first_steps", lesser(steps, 16));
  const Number first_rows = let("first_rows", lesser(rows, 8));
  const Number is_split = let("is_split", parts > 1);
  // Rows that do not start at a cache line, or at a multiple of 16 bytes.
  const Number a_off_line = let("a_off_line", is_off(a_row, kCacheLineBytes));
  const Number b_off_line = let("b_off_line", is_off(b_row, kCacheLineBytes));
  const Number ragged_a = let("ragged_a", is_off(a_row, kWidestLoadBytes));
  const Number ragged_b = let("ragged_b", is_off(b_row, kWidestLoadBytes));
  const Number ragged_changing_b = let("ragged_changing_b", ragged_b * b_changes);
  const Number ragged_c = let("ragged_c", is_off(n, kWidestLoadBytes));

  // Latency, which work-groups that run at once hide from each other.
  term("launch", 1, 1);
  term("steps", 1, steps);
  term("first_steps", 1, first_steps);
  term("first_rows", 1, first_rows * steps);
  term("waves", 1, waves);
  term("wave_steps", 1, wave_steps);
  term("wave_depth", 1, waves * depth);
  // Throughput, of the arithmetic and of the memory.
  term("tiles", 1, load);
  term("tile_rows", 1, load * rows);
  term("tile_steps", 1, load_steps);
  term("row_steps", 1, row_steps);
  term("all_steps", 1, groups * steps);
  term("read_a", 1, m * k * b);
  term("write_c", 1, m * n * b);
  // Adding up the parts of K.
  term("split", is_split, 1);
  term("split_parts", is_split, parts);
  term("split_groups", is_split, groups);
  // The kinds of B, and the transposes. A weight is never negative, so each way round has its terms.
  term("constant_b", rhs_constant, 1);
  term("read_constant_b", rhs_constant, b_elements);
  term("changing_b", b_changes, 1);
  term("read_changing_b", b_changes, b_elements);
  term("plain_changing_b", b_changes > b_is_turned, load_steps);
  term("read_plain_changing_b", b_changes > b_is_turned, b_elements);
  term("transposed_b", b_is_turned, load_steps);
  term("transposed_b_latency", b_is_turned, wave_steps);
  term("read_transposed_b", b_is_turned, b_elements);
  term("plain_a_rows", trans_a < 1, row_steps);
  term("transposed_a", trans_a, load_steps);
  term("transposed_a_rows", trans_a, row_steps);
  term("transposed_a_latency", trans_a, wave_steps);
  // Rows that are not aligned.
  term("a_off_line", a_off_line, load_steps);
  term("b_off_line", b_off_line, load_steps);
  term("ragged_a", ragged_a, load_steps);
  term("ragged_a_rows", ragged_a, row_steps);
  term("ragged_b", ragged_b, load_steps);
  term("ragged_b_latency", ragged_b, wave_steps);
  // A family may align them first, and a constant B may have been aligned beforehand.
  term("align_a", ragged_a, 1);
  term("read_ragged_a", ragged_a, m * k * b);
  term("align_b", ragged_changing_b, 1);
  term("read_ragged_b", ragged_changing_b, b_elements);
  term("ragged_changing_b", ragged_changing_b, load_steps);
  term("ragged_c", ragged_c, 1);
  term("ragged_c_rows", ragged_c, load * rows);
  term("odd_a_rows", a_row % 2 > 0, row_steps);
  term("odd_b", b_row % 2 > 0, load_steps);
  term("odd_c_rows", n % 2 > 0, load * rows);
}

}  // namespace

CountedProblem::CountedProblem(const Problem& whole) : problem(whole) {
  for (std::int64_t* size : {&problem.m, &problem.n, &problem.k}) {
    if (*size > kLargestCounted) *size = kLargestCounted - kCacheLineBytes + *size % kCacheLineBytes;
  }
  problem.b = std::min(problem.b, kMostBatchesCounted);
  scope = problem_scope(problem);
}

Work Work::of(const Cut& cut, const Device& device, DataType dtype) {
  const auto counted = [](const Expression& size) {
    return std::clamp<std::int64_t>(size.constant().value_or(1), 1, kLargestCounted);
  };
  return {.element_bytes = info(dtype).a.bytes_for(1),
          .compute_units = counted(Expression(device.compute_units)),
          .tile_m = counted(cut.tile_m),
          .tile_n = counted(cut.tile_n),
          .step_k = counted(cut.step_k),
          .parts = is_safe(cut.parts, kLargestCountedProblem) ? cut.parts : Expression(1)};
}

std::array<std::int64_t, kTermCount> Work::terms(const CountedProblem& counted) const {
  const Problem& p = counted.problem;
  std::array<std::int64_t, kTermCount> terms{};
  std::size_t next = 0;
  count_work<std::int64_t>(
      {p.m, p.n, p.k, p.b, p.rhs_constant, p.trans_a, p.trans_b, element_bytes, compute_units, tile_m, tile_n, step_k,
       occupancy, std::max<std::int64_t>(parts.evaluate(counted.scope).value_or(1), 1)},
      [](std::string_view /*name*/, std::int64_t count) { return count; },
      [&](std::string_view /*name*/, std::int64_t condition, std::int64_t count) {
        terms[next++] = condition * count;
      });
  return terms;
}

Femtoseconds CostFormula::time(const CountedProblem& counted) const {
  const std::array terms = work.terms(counted);
  Femtoseconds sum = 0;
  for (std::size_t i = 0; i < kTermCount; ++i) sum += weights[i] * static_cast<Femtoseconds>(terms[i]);
  return sum;
}

const WorkInSymbols& work_in_symbols() {
  static const WorkInSymbols all = [] {
    const auto inputs = [](auto... names) { return WorkInputs<Symbol>{Symbol(std::string_view(names))...}; };
    WorkInSymbols symbols;
    count_work(
        inputs("m", "n", "k", "b", "rhs_constant", "trans_a", "trans_b", "element_bytes", "compute_units", "tile_m",
               "tile_n", "step_k", "occupancy", "wanted_parts"),
        [&](std::string_view name, const Symbol& count) {
          symbols.counts.push_back({name, count.expression});
          return Symbol(name);
        },
        [&](std::string_view name, const Symbol& condition, const Symbol& count) {
          symbols.terms.push_back({name, condition.expression, count.expression});
        });
    return symbols;
  }();
  return all;
}

}  // namespace gemmsmith
