// Typed access to a JSON document that people write by hand: every error names the field.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"
#include "support/json.hpp"

namespace gemmsmith {

/// A value and its path, such as `stages[0].global`. The document must outlive it.
class JsonField {
 public:
  explicit JsonField(const Json& document) : value_(&document) {}

  [[nodiscard]] JsonField operator[](const std::string& key) const;
  [[nodiscard]] std::optional<JsonField> find(const std::string& key) const;
  /// The entries of the list under `key`; none if it is absent.
  [[nodiscard]] std::vector<JsonField> items_of(const std::string& key) const;
  /// The members of the object under `key`; none if it is absent.
  [[nodiscard]] std::vector<JsonField> members_of(const std::string& key) const;
  [[nodiscard]] bool flag(const std::string& key, bool otherwise) const;

  [[nodiscard]] std::vector<JsonField> items() const;
  [[nodiscard]] std::vector<JsonField> members() const;
  [[nodiscard]] std::string string() const;
  [[nodiscard]] std::int64_t integer(std::int64_t min, std::int64_t max) const;
  [[nodiscard]] double number() const;

  [[nodiscard]] const Json& json() const { return *value_; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Refuses other members, since a misspelt optional field would be ignored without a word.
  void allow_only(std::initializer_list<std::string_view> keys) const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  JsonField(const Json& value, std::string path, std::string key);
  [[nodiscard]] std::string path_to(const std::string& key) const;

  const Json* value_;
  std::string path_;
  std::string key_;
};

}  // namespace gemmsmith
