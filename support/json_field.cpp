#include "support/json_field.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace gemmsmith {

JsonField::JsonField(const Json& value, std::string path, std::string key)
    : value_(&value), path_(std::move(path)), key_(std::move(key)) {}

std::string JsonField::path_to(const std::string& key) const { return path_.empty() ? key : path_ + "." + key; }

void JsonField::fail(std::string_view cause) const {
  throw path_.empty() ? InputError("{}", cause) : InputError("{}: {}", path_, cause);
}

std::optional<JsonField> JsonField::find(const std::string& key) const {
  if (!value_->is_object()) fail("expected an object");
  const auto found = value_->find(key);
  if (found == value_->end()) return std::nullopt;
  return JsonField(*found, path_to(key), key);
}

JsonField JsonField::operator[](const std::string& key) const {
  if (auto found = find(key)) return *found;
  throw InputError("{}: this field is required", path_to(key));
}

std::vector<JsonField> JsonField::items_of(const std::string& key) const {
  const auto found = find(key);
  return found ? found->items() : std::vector<JsonField>();
}

std::vector<JsonField> JsonField::members_of(const std::string& key) const {
  const auto found = find(key);
  return found ? found->members() : std::vector<JsonField>();
}

bool JsonField::flag(const std::string& key, bool otherwise) const {
  const auto found = find(key);
  if (found && !found->json().is_boolean()) found->fail("expected true or false");
  return found ? found->json().get<bool>() : otherwise;
}

std::vector<JsonField> JsonField::items() const {
  if (!value_->is_array()) fail("expected a list");
  std::vector<JsonField> all;
  for (const Json& item : *value_) all.push_back(JsonField(item, fmt::format("{}[{}]", path_, all.size()), ""));
  return all;
}

std::vector<JsonField> JsonField::members() const {
  if (!value_->is_object()) fail("expected an object");
  std::vector<JsonField> all;
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) {
    all.push_back(JsonField(value, path_to(key), key));
  }
  return all;
}

std::string JsonField::string() const {
  if (!value_->is_string()) fail("expected text in quotes");
  return *value_;
}

std::int64_t JsonField::integer(std::int64_t min, std::int64_t max) const {
  // The first comparison is made in floating point, which also holds the unsigned values that would wrap.
  const bool is_whole = value_->is_number_integer() && number() <= static_cast<double>(max);
  if (!is_whole || value_->get<std::int64_t>() < min) {
    fail(fmt::format("expected a whole number from {} to {}", min, max));
  }
  return *value_;
}

double JsonField::number() const {
  if (!value_->is_number()) fail("expected a number");
  return *value_;
}

void JsonField::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const JsonField& member : members()) {
    if (std::find(keys.begin(), keys.end(), member.key()) != keys.end()) continue;
    member.fail(fmt::format("unknown field; expected one of {}", fmt::join(keys, ", ")));
  }
}

}  // namespace gemmsmith
