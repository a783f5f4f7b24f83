#include "workloads/models/transformer.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/range.hpp"
#include "support/error.hpp"
#include "workloads/ranges.hpp"

namespace gemmsmith {

Transformer::Transformer(const ModelOptions& options, std::int64_t positions)
    : tokens_{1, std::min<std::int64_t>(256, positions)}, context_{1, std::min<std::int64_t>(1024, positions)} {
  if (options.has_onnx_options()) throw InputError("--input, --value and --profile are for ONNX models");
  Span batch;
  std::map<std::string, Span*> open{{"batch", &batch}, {"context", &context_}, {"tokens", &tokens_}};
  for (const std::string& dim : options.dims) {
    const std::size_t equals = std::min(dim.find('='), dim.size());
    auto entry = open.extract(dim.substr(0, equals));
    if (!entry) throw InputError("--dim {:.40}: give each of tokens, context and batch at most once", dim);
    located(fmt::format("--dim {:.40}", dim), [&] {
      std::tie(entry.mapped()->first, entry.mapped()->last) =
          parse_range(std::string_view(dim).substr(std::min(equals + 1, dim.size())), kMaxModelSize);
    });
  }
  if (batch.first != batch.last) throw InputError("--dim batch takes one number");
  batch_ = batch.last;
}

void Transformer::add(Shape shape, const Varying& varying, std::int64_t shortest) {
  if (shape.count == 0) return;
  located(shape.label, [&] { check_problem(shape.problem); });
  if (!letters_of(varying).empty()) shape.lengths = {varying, shortest};
  list_.add(shape);
}

void Transformer::add_linear(const std::string& label, Problem weights, std::int64_t layers, Span positions) {
  if (positions.last > kMaxDimension) throw InputError("{}: too many rows", label);
  weights.m = batch_ * positions.last;
  add({weights, layers, label}, {.m = positions.first != positions.last}, batch_ * positions.first);
}

void Transformer::add_attention(const std::string& label, const Heads& heads, std::int64_t layers, Span queries,
                                Span keys) {
  if (heads.count % heads.shared != 0) throw InputError("{} heads cannot share {} keys", heads.count, heads.shared);
  // The heads that share their keys and values are rows of one product.
  const std::int64_t group = heads.count / heads.shared;
  const Varying in_scores{.m = queries.first != queries.last, .n = keys.first != keys.last};
  const std::int64_t shortest = in_scores.n ? keys.first : group * queries.first;
  Problem product{group * queries.last, keys.last, heads.key_depth, batch_ * heads.shared, heads.dtype};
  product.rhs_constant = false;
  product.trans_b = true;
  add({product, layers, label + " scores"}, in_scores, shortest);
  product.k = std::exchange(product.n, heads.value_depth);
  product.trans_b = false;
  add({product, layers, label + " values"}, {.m = in_scores.m, .k = in_scores.n}, shortest);
}

void Transformer::add_self_attention(const std::string& label, const Heads& heads, std::int64_t layers,
                                     bool generates) {
  if (!generates) return add_attention(label, heads, layers, tokens_, tokens_);
  const Span prompts{std::max<std::int64_t>(tokens_.first, 2), tokens_.last};
  if (tokens_.last > 1) add_attention(label, heads, layers, prompts, prompts);
  const std::int64_t seen = heads.window > 0 ? heads.window : context_.last;
  if (tokens_.first == 1) {
    add_attention("cached " + label, heads, layers, {},
                  {std::min(context_.first, seen), std::min(context_.last, seen)});
  }
}

void Transformer::add_experts(const std::string& label, Problem weights, std::int64_t layers, const Experts& experts) {
  if (batch_ * tokens_.last > kMaxDimension) throw InputError("{}: too many rows", label);
  const auto visits = [&](std::int64_t tokens) { return batch_ * tokens * std::min(experts.used, experts.count); };
  const auto rows = [&](std::int64_t tokens) { return (visits(tokens) + experts.count - 1) / experts.count; };
  weights.m = rows(tokens_.last);
  add({weights, layers * std::min(experts.count, visits(tokens_.last)), label}, {.m = rows(tokens_.first) != weights.m},
      rows(tokens_.first));
}

void Transformer::add_logits(Problem weights) {
  weights.trans_b = true;
  add_linear("logits", weights, 1, {});
}

}  // namespace gemmsmith
