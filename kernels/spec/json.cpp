#include "kernels/spec/json.hpp"

#include <nlohmann/json.hpp>

#include "kernels/spec/error.hpp"

namespace gemmsmith {

Json parse_json(std::string_view text) {
  // Copying and reading a document recurse, so its depth must be bounded.
  constexpr int kMaxDepth = 128;
  const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > kMaxDepth) throw InputError("nested more than {} levels deep", +kMaxDepth);
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::exception& error) {
    throw InputError("not valid JSON: {}", json_problem(error));
  }
}

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string json_problem(const std::exception& error) {
  const std::string message = error.what();
  return message.substr(message.find("] ") + 2);
}

}  // namespace gemmsmith
