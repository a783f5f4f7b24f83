#include "support/json.hpp"

#include <nlohmann/json.hpp>

#include "support/error.hpp"

namespace gemmsmith {

namespace {

/// Copying and reading a document recurse, and finding a member takes time for each one before it.
class Limits : public nlohmann::json_sax<Json> {
 public:
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& /*name*/) override {
    constexpr std::size_t kMaxMembers = 1000;
    if (++members_.back() > kMaxMembers) throw InputError("an object has more than {} members", +kMaxMembers);
    return true;
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;  // `parse` will say it
  }

 private:
  bool open() {
    constexpr std::size_t kMaxDepth = 128;
    members_.push_back(0);
    if (members_.size() > kMaxDepth) throw InputError("nested more than {} levels deep", +kMaxDepth);
    return true;
  }
  bool close() {
    members_.pop_back();
    return true;
  }

  std::vector<std::size_t> members_;  ///< of each open object or list
};

}  // namespace

Json parse_json(std::string_view text) {
  try {
    // A pass of its own, since with a callback the library takes quadratic time over a long list of objects.
    Limits limits;
    Json::sax_parse(text, &limits);
    return Json::parse(text);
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
