// The config.json of a Hugging Face model.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/data_type.hpp"
#include "support/json_field.hpp"

namespace gemmsmith {

/// The settings of its text model, with the defaults of its architecture. Architectures have different names for one
/// setting, so each question takes several.
class ModelConfig {
 public:
  using Keys = std::initializer_list<const char*>;

  explicit ModelConfig(std::string_view text);

  [[nodiscard]] std::string type() const { return text({"model_type"}); }
  [[nodiscard]] DataType dtype() const;
  /// The longest text that it takes.
  [[nodiscard]] std::int64_t positions() const;
  /// Whether its text model is a part of a larger one.
  [[nodiscard]] bool is_nested() const { return is_nested_; }
  /// Whether one of its `architectures` has the text in its name.
  [[nodiscard]] bool has_class(std::string_view part) const;
  /// Whether it writes text, and so has logits and a cache.
  [[nodiscard]] bool generates() const;

  /// Throws an InputError if it is missing, unless there is a `usual` one.
  [[nodiscard]] std::int64_t size(Keys keys, std::optional<std::int64_t> usual = {}) const;
  /// From 0, which it is if it is missing.
  [[nodiscard]] std::int64_t count(Keys keys) const;
  [[nodiscard]] std::string text(Keys keys, const std::string& usual = "") const;
  [[nodiscard]] bool flag(const char* key, bool usual = false) const;
  /// Null counts as missing.
  [[nodiscard]] std::optional<JsonField> find(Keys keys) const;

 private:
  std::shared_ptr<Json> settings_;
  bool is_nested_ = false;
};

}  // namespace gemmsmith
