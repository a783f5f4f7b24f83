// The GEMMs of a transformer's layers, over the lengths that it is run with.
#pragma once

#include <string>
#include <vector>

#include "workloads/models/options.hpp"
#include "workloads/shape_list.hpp"

namespace gemmsmith {

/// Of a width, a length or a number of layers, so that their products cannot overflow.
inline constexpr std::int64_t kMaxModelSize = 1 << 24;
inline constexpr std::int64_t kMaxLayers = 10'000;

/// The lengths from `first` to `last`.
struct Span {
  std::int64_t first = 1, last = 1;
};

struct Heads {
  std::int64_t count;
  std::int64_t shared;  ///< those with keys and values of their own
  std::int64_t key_depth, value_depth;
  DataType dtype;
  std::int64_t window = 0;  ///< the most keys that a new token sees; 0 for all
};

struct Experts {
  std::int64_t count;
  std::int64_t used;  ///< by each token
};

class Transformer {
 public:
  /// Takes the dimensions `tokens`, `context` and `batch`. Their defaults stop at the model's `positions`.
  Transformer(const ModelOptions& options, std::int64_t positions);

  [[nodiscard]] Span tokens() const { return tokens_; }

  /// Weights on a row for each position. The m of `weights` is ignored.
  void add_linear(const std::string& label, Problem weights, std::int64_t layers, Span positions);
  /// If both are ranges, they are the same one.
  void add_attention(const std::string& label, const Heads& heads, std::int64_t layers, Span queries, Span keys);
  /// That of the tokens on themselves, and in a model that `generates` also that of one new token on the context.
  void add_self_attention(const std::string& label, const Heads& heads, std::int64_t layers, bool generates);
  /// The weights of one expert. The tokens are taken to spread evenly over as many experts as they can.
  void add_experts(const std::string& label, Problem weights, std::int64_t layers, const Experts& experts);
  /// Only the last token needs them.
  void add_logits(Problem weights);

  [[nodiscard]] const std::vector<Shape>& shapes() const { return list_.shapes(); }

 private:
  void add(Shape shape, const Varying& varying, std::int64_t shortest);

  Span tokens_, context_;
  std::int64_t batch_ = 1;
  ShapeList list_;
};

}  // namespace gemmsmith
